"""The checks of an experiment's translated sets, to validation.tsv."""

from pathlib import Path

import polars as pl

from parc.datasets.rows import write_tsv
from parc.storage.files import read_json
from parc.translation.checks import FLAGS
from parc.workflow.settings.results import ValidationTable
from parc.workflow.stages.job import Job

COLUMNS = pl.Schema(
    {
        **dict.fromkeys(["task", "language", "split"], pl.String()),
        **dict.fromkeys(["bleu", "chrf", "similarity"], pl.Float64()),
        **dict.fromkeys(["segments", "rows", "missing", "flagged", *FLAGS], pl.Int64()),
        **dict.fromkeys(["bleu_signature", "chrf_signature"], pl.String()),
    }
)


def run(settings: ValidationTable, job: Job) -> None:
    checks = [read_json(Path(path)) for path in settings.checks]
    rows = [[check.get(name) for name in COLUMNS] for check in checks]
    write_tsv(pl.DataFrame(rows, COLUMNS, orient="row"), job.output)
