"""An experiment's tables, to metrics.tsv and predictions.parquet."""

import polars as pl

from parc.analysis.metrics import CELL, PREDICTIONS, metrics
from parc.datasets.rows import read_table, write_table, write_tsv
from parc.stages.job import Work

ID_SPACES = pl.Schema(dict.fromkeys(["task", "language", "id_space"], pl.String()))


def aggregate(work: Work) -> None:
    table = pl.concat([pl.DataFrame(schema=PREDICTIONS), *map(read_table, work["tables"])], how="diagonal")
    cells = pl.DataFrame(work["cells"], schema=CELL, orient="row")
    table = cells.join(table, on=list(CELL), nulls_equal=True, maintain_order="left_right")  # in the grid's order
    id_spaces = pl.DataFrame(work["id_spaces"], schema=ID_SPACES, orient="row")
    table = table.update(id_spaces, on=["task", "language"])
    write_table(table, work.output.with_name("predictions.parquet"))
    write_tsv(metrics(table), work.output)
