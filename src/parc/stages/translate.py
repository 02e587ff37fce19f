"""An English set, to the same rows in another language."""

import logging
from functools import partial
from pathlib import Path

from parc.datasets.rows import as_typed, joined, make_rows, read_table, usable, write_table
from parc.errors import ParcError
from parc.stages.job import Work
from parc.translation.checks import text_fields
from parc.translation.folders import claim_folder
from parc.translation.local import translate_locally
from parc.translation.online import OnlineTranslator
from parc.translation.settings import TranslatorSettings
from parc.translation.store import Outcome, Translate, translations

log = logging.getLogger(__name__)


def translate(work: Work) -> None:
    english = read_table(work["rows"])
    rows = as_typed(english)  # the store knows a text by how the user wrote it
    fields = text_fields(rows)
    ids = {text: row_id for field in fields for text, row_id in usable(rows).select(field, "id").rows()}

    settings = TranslatorSettings(**work["translator"])
    folder = claim_folder(Path(work["store"]), settings)
    translator: Translate
    if settings.model:
        translator = partial(translate_locally, settings.model, work["codes"], work["precision"], work["device"])
    else:
        translator = OnlineTranslator(settings, work["codes"], folder.path)
    outcomes = translations(folder.store(work["codes"]), work["task"], ids, translator)
    _report_failures(work, outcomes, ids)

    translated = {text: outcome.translation for text, outcome in outcomes.items()}
    columns = {field: [translated.get(text) for text in rows[field]] for field in fields}
    write_table(make_rows(**columns, id=rows["id"], label=rows["label"], origin=joined(english)), work.output)


def _report_failures(work: Work, outcomes: dict[str, Outcome], ids: dict[str, str]) -> None:
    failed = [outcome for outcome in outcomes.values() if outcome.error]
    if not failed:
        return
    first = failed[0]
    if len(failed) == len(outcomes):
        raise ParcError(f"No text was translated into {work['language']} ({first.error}). Check the `translator`.")
    log.warning(
        f"{len(failed)} texts of {work['task']} were not translated into {work['language']} "
        f"(the first: row {ids[first.source]}, {first.error}). Their rows are kept, with no text. "
        "`--forcerun translate` tries them again."
    )
