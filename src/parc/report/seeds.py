"""How much results move from seed to seed."""

from collections.abc import Iterator

import polars as pl

from parc.datasets.languages import canonical_code
from parc.report.results import ExperimentResults
from parc.report.table import Entry, Number, ReportTable
from parc.tasks.whole_text import RIGHT


def over_seeds(results: ExperimentResults) -> Iterator[ReportTable]:
    rows = results.rows.drop_nulls("seed").group_by("series", "language", "seed").agg(accuracy=RIGHT.mean())
    cells = rows.drop_nulls("accuracy").join(results.series, on="series").sort("series", "seed")
    header = ["method", "seeds", "source", "its s.d.", "targets", "their mean's s.d.", "a target's s.d."]
    note = (
        "Mean accuracy and standard deviation over seeds, in percent, for the pool's language and for the target "
        "languages apart. The last column is each target's own standard deviation, averaged."
    )
    for (task,), task_cells in cells.group_by("task", maintain_order=True):
        if task_cells["seed"].n_unique() > 1:
            targets = results.targets(str(task))
            lines = [_line(series, targets) for series in task_cells.partition_by("series", maintain_order=True)]
            yield ReportTable(f"{task}-seeds", f"{task}, over seeds", note, header, lines)


def _line(cells: pl.DataFrame, targets: list[str]) -> list[Entry]:
    accuracy = pl.col("accuracy")
    sources = {canonical_code(source) for source in cells["source"].drop_nulls()}
    source = cells.filter(pl.Series([canonical_code(language) in sources for language in cells["language"]]))
    target = cells.filter(pl.col("language").is_in(targets))
    target_means = target.group_by("seed").agg(accuracy.mean())
    target_deviations = target.group_by("language").agg(accuracy.std())
    shares = [
        source.select(accuracy.mean()).item(),
        source.select(accuracy.std()).item(),
        target_means.select(accuracy.mean()).item(),
        target_means.select(accuracy.std()).item(),
        target_deviations.select(accuracy.mean()).item(),
    ]
    return [cells["name"][0], cells["seed"].n_unique(), *map(Number.percent, shares)]
