"""How much results move from seed to seed."""

from collections.abc import Iterator

import polars as pl

from parc.datasets.languages import canonical_code
from parc.report.results import Results
from parc.report.table import Entry, Number, Table
from parc.tasks.classification import RIGHT


def over_seeds(results: Results) -> Iterator[Table]:
    rows = results.rows.drop_nulls("seed").group_by("series", "language", "seed").agg(accuracy=RIGHT.mean())
    cells = rows.drop_nulls("accuracy").join(results.series, on="series").sort("series", "seed")
    header = ["method", "seeds", "source", "its s.d.", "targets", "their mean's s.d.", "a target's s.d."]
    note = (
        "Mean accuracy and standard deviation over seeds, in percent, for the pool's language and for the target "
        "languages apart. The last column is each target's own standard deviation, averaged."
    )
    for (task,), own in cells.group_by("task", maintain_order=True):
        if own["seed"].n_unique() > 1:
            targets = results.targets(str(task))
            lines = [_line(one, targets) for one in own.partition_by("series", maintain_order=True)]
            yield Table(f"{task}-seeds", f"{task}, over seeds", note, header, lines)


def _line(cells: pl.DataFrame, targets: list[str]) -> list[Entry]:
    accuracy, code = pl.col("accuracy"), canonical_code(cells["source"][0])
    source = cells.filter(pl.Series([canonical_code(language) == code for language in cells["language"]]))
    target = cells.filter(pl.col("language").is_in(targets))
    spreads = [
        figure
        for part in (source, target.group_by("seed").agg(accuracy.mean()))
        for figure in part.select(accuracy.mean(), deviation=accuracy.std()).row(0)
    ]
    each = target.group_by("language").agg(accuracy.std()).select(accuracy.mean()).item()
    return [cells["name"][0], cells["seed"].n_unique(), *map(Number.percent, [*spreads, each])]
