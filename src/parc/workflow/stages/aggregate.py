"""An experiment's tables, to metrics.tsv and predictions.parquet. Only the cells with labels are held in memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from parc.analysis.metrics import CELL, PREDICTIONS, ROW, metrics_with_intervals
from parc.datasets.rows import read_table, write_tsv
from parc.storage.files import atomic
from parc.tasks.kinds import task_from
from parc.workflow.settings.results import Aggregate
from parc.workflow.stages.job import Job

OPEN_TABLES = 8  # the grid's order goes to and fro between a few
TEXTS = ["text", "text_b", "nearest_text"]  # which no metric reads
GROUP_ROWS = 100_000  # that are written at a time


@dataclass(frozen=True)
class Stretch:
    """The rows that one cell has in one table."""

    table: str
    start: int
    length: int
    has_labels: bool


def run(settings: Aggregate, job: Job) -> None:
    axes = list(dict.fromkeys([*CELL, *(axis for cell in settings.cells for axis in cell)]))
    schemas = [PREDICTIONS, *(pl.scan_parquet(path, glob=False).collect_schema() for path in settings.tables)]
    empty = pl.concat([pl.DataFrame(schema=schema) for schema in schemas], how="diagonal_relaxed")
    empty = empty.select(*axes, *ROW, pl.exclude(*axes, *ROW))
    cells = pl.DataFrame(settings.cells, schema=empty.select(axes).schema, strict=False).rows()
    stretches = _stretches_by_cell(settings.tables, empty.select(axes))
    labelled = [empty.drop(TEXTS, strict=False)]

    @lru_cache(OPEN_TABLES)
    def table(path: str) -> pl.DataFrame:
        return _like(empty, read_table(path))

    def in_the_grids_order() -> Iterator[pl.DataFrame]:
        for cell in cells:
            is_scored = any(stretch.has_labels for stretch in stretches[cell])
            for stretch in stretches[cell]:
                rows = table(stretch.table).slice(stretch.start, stretch.length)
                if is_scored:
                    labelled.append(rows.drop(TEXTS, strict=False))
                yield rows

    metrics_path, predictions_path = job.outputs
    _write(in_the_grids_order(), empty, predictions_path)
    tasks = {name: task_from(task) for name, task in settings.tasks.items()}
    write_tsv(metrics_with_intervals(pl.concat(labelled, rechunk=True), tasks), metrics_path)


def _stretches_by_cell(tables: list[str], axes: pl.DataFrame) -> dict[tuple[object, ...], list[Stretch]]:
    """A table has a cell's rows together. `axes` is an empty table."""
    stretches = defaultdict(list)
    for path in tables:
        present = [axis for axis in axes.columns if axis in pl.scan_parquet(path, glob=False).collect_schema()]
        rows = _like(axes, read_table(path, [*present, "label"])).with_row_index("_row")
        found = rows.group_by(axes.columns).agg(
            _start=pl.col("_row").min(), _length=pl.len(), _has_labels=pl.col("label").count() > 0
        )
        for *cell, start, length, has_labels in found.rows():
            stretches[tuple(cell)].append(Stretch(path, start, length, has_labels))
    return stretches


def _like(empty: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """With all of `empty`'s columns, in its order and types."""
    return pl.concat([empty, table], how="diagonal_relaxed")


def _write(parts: Iterable[pl.DataFrame], empty: pl.DataFrame, path: Path) -> None:
    with atomic(path) as temporary, pq.ParquetWriter(temporary, empty.to_arrow().schema, compression="zstd") as writer:
        group = []
        size = 0
        for part in parts:
            group.append(part)
            size += len(part)
            if size >= GROUP_ROWS:
                writer.write_table(pl.concat(group).to_arrow())
                group = []
                size = 0
        writer.write_table(pl.concat([empty, *group]).to_arrow())
