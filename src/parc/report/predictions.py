"""predictions.parquet, read a batch at a time. Only the scored rows stay in memory, without their texts or settings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl

from parc.analysis.metrics import CELL, ROW, axes_of
from parc.tasks.whole_text import RIGHT

# Goes before the column of an axis that is not in CELL. A user names it, so it could be `name`, `n` or `accuracy`.
EXTRA = "axis:"
BATCH = 100_000  # rows
RUN = ["task", "series", "language", "seed"]
# The columns that only a method that ranks its own pool adds.
OWN_NEIGHBOUR = {"nearest_text": pl.String(), "nearest_label": pl.String(), "nearest_similarity": pl.Float32()}
OF_SCORED_ROWS = [name for name in ROW if name not in ("text", "text_b")]


class Predictions:
    """A series is a cell's settings, over its languages and seeds. A run is one of those languages, at one seed."""

    def __init__(self, path: str) -> None:
        file = pl.scan_parquet(path, glob=False)
        schema = file.collect_schema()
        axes = {axis: axis if axis in CELL else EXTRA + axis for axis in axes_of(pl.DataFrame(schema=schema))}
        lacking = [pl.lit(None, kind).alias(name) for name, kind in OWN_NEIGHBOUR.items() if name not in schema]
        self.labels = [name.removeprefix("p_") for name in schema if name.startswith("p_")]
        self._file = file.rename(axes).with_columns(lacking)
        self._length: int = file.select(pl.len()).collect().item()

        stretches = self._find_stretches(list(axes.values()))
        settings = [axis for axis in axes.values() if axis not in ("language", "seed")]
        self.series = stretches.select(settings).unique(maintain_order=True).with_row_index("series")
        stretches = stretches.join(self.series, on=settings, nulls_equal=True, maintain_order="left")
        self._runs = stretches.select(RUN).unique(maintain_order=True).with_row_index("run")
        self._stretches = stretches.join(self._runs, on=RUN, nulls_equal=True, maintain_order="left")["start", "run"]

    @cached_property
    def runs(self) -> pl.DataFrame:
        """Each run, with its counts of rows. A row is answered if it has a prediction, and scored if a label too."""
        counts = {
            "rows": pl.len(),
            "answered": pl.col("prediction").count(),
            "scored": RIGHT.count(),
            "right": RIGHT.sum(),
            "in_pool": pl.col("in_pool").sum(),
            "shortened": pl.col("shortened").sum(),
        }
        unknown = pl.col("unknown_rate").max()
        batches = self.batches(["label", "prediction", "in_pool", "shortened", "unknown_rate"], self._runs)
        parts = pl.concat(batch.group_by("run").agg(unknown, **counts) for batch in batches)
        totals = parts.group_by("run").agg(unknown, pl.col(list(counts)).sum())
        return self._runs.join(totals, on="run", maintain_order="left")

    @property
    def first_runs(self) -> pl.DataFrame:
        """Those at the lowest seed of their series and language."""
        seed = pl.col("seed")
        return self.runs.filter(seed.eq_missing(seed.min().over("series", "language")))

    @property
    def scored_runs(self) -> pl.DataFrame:
        return self.runs.filter(pl.col("scored") > 0)

    def scored(self, *series: int) -> pl.DataFrame:
        """The rows of these series that have a label and a prediction."""
        empty, parts = self._scored_parts
        rows = pl.concat([empty, *(part for number in series for part in parts[number])], rechunk=True)
        return rows.cast({pl.Categorical: pl.String})

    def batches(self, columns: Sequence[str], runs: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """The rows of some runs, with their `run` and the RUN columns. The first batch is empty, so there is one."""
        file = self._file.select(columns)
        yield self._runs.clear().hstack(pl.DataFrame(schema=file.collect_schema()))
        for start in range(0, self._length, BATCH):
            positions = pl.int_range(start, min(start + BATCH, self._length), dtype=pl.UInt32, eager=True)
            run = self._stretches["run"].gather(self._stretches["start"].search_sorted(positions, "right") - 1)
            is_wanted = run.is_in(runs["run"].implode())
            if is_wanted.any():
                yield self._runs[run].hstack(file.slice(start, BATCH).collect()).filter(is_wanted)

    @cached_property
    def _scored_parts(self) -> tuple[pl.DataFrame, dict[int, list[pl.DataFrame]]]:
        """A table with no rows, and each series' rows. Strings are categories, which take a quarter of the room."""
        parts = defaultdict(list)
        for batch in self.batches(OF_SCORED_ROWS, self.scored_runs):
            rows = batch.drop_nulls(["label", "prediction"]).cast({pl.String: pl.Categorical})
            for part in rows.partition_by("series"):
                parts[part["series"][0]].append(part)
        return rows.clear(), parts

    def _find_stretches(self, axes: list[str]) -> pl.DataFrame:
        """The `start` and the axes of each stretch of rows that agree on all of them."""
        file = self._file.select(axes)
        # The first row counts too, as its task differs from the null before it.
        is_new = pl.any_horizontal(pl.col(axis).ne_missing(pl.col(axis).shift()) for axis in axes)
        starts = range(0, max(1, self._length), BATCH)
        batches = (file.slice(start, BATCH).collect().with_row_index("start", start) for start in starts)
        return pl.concat(batch.filter(is_new) for batch in batches)
