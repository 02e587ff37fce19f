"""An English set, to the same rows in another language."""

import logging
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from parc.datasets.rows import as_typed, joined, make_rows, read_table, usable, write_table
from parc.errors import ParcError
from parc.translation.checks import text_fields
from parc.translation.folders import claim_folder, find_folder
from parc.translation.local import translate_locally
from parc.translation.online import OnlineTranslator
from parc.translation.settings import URL_VARIABLE
from parc.translation.store import Outcome, translations
from parc.workflow.settings.sets import Translate
from parc.workflow.stages.job import Job
from parc.workflow.used_translations import record_used

log = logging.getLogger(__name__)


def run(settings: Translate, job: Job) -> None:
    english = read_table(settings.english)
    rows = as_typed(english)  # the store knows a text by how the user wrote it
    fields = text_fields(rows)
    ids = {text: row_id for field in fields for text, row_id in usable(rows).select(field, "id").rows()}
    outcomes = _translate(settings, job, ids)
    _report_failures(settings, outcomes, ids)
    translated = {text: outcome.translation for text, outcome in outcomes.items()}
    columns = {field: [translated.get(text) for text in rows[field]] for field in fields}
    translated_rows = make_rows(**columns, id=rows["id"], origin=joined(english))
    write_table(translated_rows.with_columns(rows["label"]), job.output)  # as it is: "" says that no label applies
    record_used(job.output, settings.revision, outcomes)


def _translate(settings: Translate, job: Job, ids: dict[str, str]) -> dict[str, Outcome]:
    translator = replace(settings.translator, url=os.environ.get(URL_VARIABLE))
    root = Path(settings.translations)
    if find_folder(root, translator).identity != settings.identity:
        raise ParcError("The translator has changed since this run was planned. Run again.")
    folder = claim_folder(root, translator)
    store = folder.store(settings.codes)
    if translator.model:
        local = partial(translate_locally, translator.model, settings.codes, job.runtime.precision, job.runtime.device)
        return translations(store, settings.task, ids, local)
    return translations(store, settings.task, ids, OnlineTranslator(translator, settings.codes, folder.path))


def _report_failures(settings: Translate, outcomes: dict[str, Outcome], ids: dict[str, str]) -> None:
    failed = [outcome for outcome in outcomes.values() if outcome.error]
    if not failed:
        return
    first = failed[0]
    if len(failed) == len(outcomes):
        raise ParcError(f"No text was translated into {settings.language} ({first.error}). Check the `translator`.")
    log.warning(
        f"{len(failed)} texts of {settings.task} were not translated into {settings.language} "
        f"(the first: row {ids[first.source]}, {first.error}). Their rows are kept, with no text. "
        "`--forcerun translate` tries them again."
    )
