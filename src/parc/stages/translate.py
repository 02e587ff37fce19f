"""An English set, to the same rows in another language."""

import logging
import re
from functools import partial
from pathlib import Path

from parc.data.files import digest
from parc.data.rows import joined, make_rows, read_table, usable, write_table
from parc.errors import ParcError
from parc.stages.job import Work
from parc.translation.local import translate_locally
from parc.translation.services import OnlineTranslator
from parc.translation.store import Translate, translations

log = logging.getLogger(__name__)


def translate(work: Work) -> None:
    rows, settings = read_table(work["rows"]), work["translator"]
    name = settings["service"] or re.sub(r"[^\w-]+", "_", Path(settings["model"]).name)
    folder = Path(work["store"], f"{name}-{digest(where)[:6]}" if (where := settings["model"]) else name)
    translator: Translate = (
        OnlineTranslator(settings, work["codes"], folder)
        if settings["service"]
        else partial(translate_locally, settings["model"], work["codes"], work["precision"])
    )
    fields = ["text", "text_b"] if rows["text_b"].count() else ["text"]
    ids = {text: name for field in fields for text, name in usable(rows).select(field, "id").rows()}
    store = folder / (re.sub(r"[^\w-]+", "_", "-".join(work["codes"])) + ".jsonl")
    outcomes = translations(store, work["task"], ids, translator)
    failed = [outcome for outcome in outcomes.values() if outcome.error]
    if failed and len(failed) == len(outcomes):
        raise ParcError(f"No text was translated into {work['language']} ({failed[0].error}). Check the `translator`.")
    if failed:
        log.warning(
            "%d texts of %s were not translated into %s (the first: row %s, %s). Their rows are kept, with no text. "
            "`--forcerun translate` tries them again.",
            *(len(failed), work["task"], work["language"], ids[failed[0].source], failed[0].error),
        )
    texts = {
        field: [outcomes[text].translation if text in outcomes else None for text in rows[field]] for field in fields
    }
    write_table(
        make_rows(texts.pop("text"), id=rows["id"], label=rows["label"], origin=joined(rows), **texts), work.output
    )
