"""How much results move from seed to seed."""

from collections.abc import Iterator

import polars as pl

from parc.datasets.languages import canonical_code
from parc.report.results import ExperimentResults
from parc.report.table import Entry, Number, ReportTable


def over_seeds(results: ExperimentResults) -> Iterator[ReportTable]:
    scores = results.each_seed.drop_nulls("seed").select("series", "language", "seed", "score")
    cells = scores.join(results.series, on="series").sort("series", "seed")
    header = ["method", "seeds", "source", "its s.d.", "targets", "their mean's s.d.", "a target's s.d."]
    for (task,), task_cells in cells.group_by("task", maintain_order=True):
        if task_cells["seed"].n_unique() > 1:
            note = (
                f"Mean {results.measure(task).name} and standard deviation over seeds, in percent, for the pool's "
                "language and for the target languages apart. The last column is each target's own standard "
                "deviation, averaged."
            )
            targets = results.targets(str(task))
            lines = [_line(series, targets) for series in task_cells.partition_by("series", maintain_order=True)]
            yield ReportTable(f"{task}-seeds", f"{task}, over seeds", note, header, lines)


def _line(cells: pl.DataFrame, targets: list[str]) -> list[Entry]:
    score = pl.col("score")
    sources = {canonical_code(source) for source in cells["source"].drop_nulls()}
    source = cells.filter(pl.Series([canonical_code(language) in sources for language in cells["language"]]))
    target = cells.filter(pl.col("language").is_in(targets))
    target_means = target.group_by("seed").agg(score.mean())
    target_deviations = target.group_by("language").agg(score.std())
    shares = [
        source.select(score.mean()).item(),
        source.select(score.std()).item(),
        target_means.select(score.mean()).item(),
        target_means.select(score.std()).item(),
        target_deviations.select(score.mean()).item(),
    ]
    return [cells["name"][0], cells["seed"].n_unique(), *map(Number.percent, shares)]
