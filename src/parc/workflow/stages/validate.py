"""Check a translated set against its English rows and its references."""

import json
from functools import partial
from typing import Any

import polars as pl

from parc.datasets import languages
from parc.datasets.rows import read_table
from parc.errors import ParcError
from parc.storage.files import write_text
from parc.translation.alignment import find_source_rows
from parc.translation.checks import FLAGS, flags, reference_scores
from parc.workflow.settings.sets import Validate
from parc.workflow.stages.job import Job


def run(settings: Validate, job: Job) -> None:
    rows = read_table(settings.rows)
    found: dict[str, Any] = {"task": settings.task, "language": settings.language, "split": settings.split}
    found["rows"] = len(rows)
    originals = None
    if settings.originals:
        english = read_table(settings.originals.path)
        originals = _originals(rows, english, settings.originals.by_id)
        found["missing"] = max(0, len(english) - len(rows)) if settings.originals.whole else 0
    language = languages.find(settings.language)
    raised = flags(rows, originals, language.script if language else None)
    found["ids"] = {flag: raised.filter(flag)["id"].to_list() for flag in FLAGS}
    found |= {flag: len(ids) for flag, ids in found["ids"].items()}
    found["flagged"] = len(raised.filter(pl.any_horizontal(FLAGS)))
    if references := settings.references:
        embed = partial(job.engine.embed, references.retriever)
        found |= reference_scores(read_table(references.machine), read_table(references.human), embed)
        if not found["segments"]:
            raise ParcError(f"The {settings.language} references of {settings.task} share no id with its test set.")
    write_text(job.output, json.dumps(found, indent=1))


def _originals(rows: pl.DataFrame, english: pl.DataFrame, by_id: bool) -> pl.DataFrame:
    if by_id:
        return rows.select("id").join(english, on="id", how="left", maintain_order="left")
    return english[find_source_rows(rows, english)]
