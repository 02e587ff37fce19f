"""One cell's predictions, out of the tables that hold them."""

import polars as pl

from parc.datasets.rows import read_table, write_table
from parc.stages.job import Work


def predict(work: Work) -> None:
    table = pl.concat(map(read_table, work["tables"]), how="diagonal")
    pattern, k = pl.col("pattern"), pl.col("k")
    in_cell = pattern.eq(work["pattern"]).fill_null(True) & k.eq(work["k"]).fill_null(True)
    write_table(table.filter(in_cell, pattern.is_not_null() | k.is_not_null()), work.output)
