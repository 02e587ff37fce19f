"""An experiment's tables, to metrics.tsv and predictions.parquet."""

import polars as pl

from parc.analysis.metrics import CELL, PREDICTIONS, ROW, metrics_with_intervals
from parc.datasets.rows import read_table, write_table, write_tsv
from parc.tasks.kinds import task_from
from parc.workflow.settings import Aggregate
from parc.workflow.stages.job import Job


def run(settings: Aggregate, job: Job) -> None:
    table = pl.concat([pl.DataFrame(schema=PREDICTIONS), *map(read_table, settings.tables)], how="diagonal_relaxed")
    axes = dict.fromkeys([*CELL, *(axis for cell in settings.cells for axis in cell)])
    cells = pl.DataFrame(settings.cells, schema={axis: table.schema[axis] for axis in axes}, strict=False)
    table = cells.join(table, on=list(axes), nulls_equal=True, maintain_order="left_right")  # in the grid's order
    table = table.select(*axes, *ROW, pl.exclude(*axes, *ROW))
    metrics_path, predictions_path = job.outputs
    write_table(table, predictions_path)
    tasks = {name: task_from(task) for name, task in settings.tasks.items()}
    write_tsv(metrics_with_intervals(table, tasks), metrics_path)
