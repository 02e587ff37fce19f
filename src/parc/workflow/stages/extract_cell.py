"""One cell's predictions, out of the tables that hold them."""

import polars as pl

from parc.datasets.rows import read_table, write_table
from parc.workflow.settings.predictions import ExtractCell
from parc.workflow.stages.job import Job


def run(settings: ExtractCell, job: Job) -> None:
    table = pl.concat(map(read_table, settings.tables), how="diagonal_relaxed")
    pattern = pl.col("pattern")
    k = pl.col("k")
    in_cell = table.filter(
        pl.col("language") == settings.language,
        pattern.is_null() | (pattern == settings.pattern),
        k.is_null() | (k == settings.k),
        pattern.is_not_null() | k.is_not_null(),
    )
    write_table(in_cell, job.output)
