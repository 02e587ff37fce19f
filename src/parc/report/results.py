"""An experiment's results, arranged by series: a cell's settings, over its languages and seeds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from parc.analysis.metrics import CELL, metrics
from parc.analysis.statistics import mean_accuracy
from parc.datasets.languages import canonical_code
from parc.report.paths import short_names
from parc.storage.places import RESOURCES

SERIES = [axis for axis in CELL if axis not in ("language", "seed")]
SETTINGS = [axis for axis in SERIES if axis not in ("task", "method")]
MODELS = ("model", "retriever")  # the axes that may hold a path
PUBLISHED = ["task", "method", "model", "retriever", "pattern", "k", "source", "weights"]
PAPER_LANGUAGES = {"af", "jv", "mn", "my", "sw", "ta", "te", "tl", "ur", "uz"}
USUAL = 0.7  # a setting that this share of a task's series have is left out of their names
WORDING = {"k": "k={}", "source": "{} pool", "layout": "{} layout", "bor": "BoR by {}", "silver": "with {}"}
WORDING |= {
    "examples": "{} examples",
    "freeze": "freeze {}",
    "epochs": "{} epochs",
    "batch": "batch {}",
    "rate": "rate {}",
}
PLAIN = {"alignment": "none", "weights": "pretrained"}  # what goes without saying


class Results:
    def __init__(self, predictions: pl.DataFrame, models: Iterable[str] = ()) -> None:
        """`models` are any others that the report names, and that these have to be told from."""
        series = predictions.select(SERIES).unique(maintain_order=True).with_row_index("series")
        used = [model for axis in MODELS for model in series[axis].drop_nulls()]
        self.model_names = short_names([*used, *models])
        self.rows = predictions.join(series, on=SERIES, nulls_equal=True, maintain_order="left")
        self.tasks: list[str] = series["task"].unique(maintain_order=True).to_list()
        self.usual = {task: _usual(series.filter(task=task)) for task in self.tasks}
        self.series = series.with_columns(
            name=pl.Series([self.name(one) for one in series.to_dicts()], dtype=pl.String)
        )

    def name(self, series: dict[str, Any], without: Sequence[str] = ()) -> str:
        usual = self.usual[series["task"]]
        own = {axis: series[axis] for axis in SETTINGS if axis not in without and series[axis] != usual.get(axis)}
        whole = ["whole pool"] * (own.get("examples", 0) is None and series["freeze"] is not None)
        return ", ".join([series["method"], *self.describe(own), *whole])

    def describe(self, settings: dict[str, Any]) -> list[str]:
        shown = self.with_short_names(settings)
        stated = {axis: value for axis, value in shown.items() if value not in (None, PLAIN.get(axis))}
        return [WORDING.get(axis, "{}").format(value) for axis, value in stated.items()]

    def with_short_names(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {axis: self.model_names[settings[axis]] for axis in MODELS if settings.get(axis)}

    def languages(self, task: str) -> list[str]:
        return self.rows.filter(task=task)["language"].unique(maintain_order=True).to_list()

    def targets(self, task: str) -> list[str]:
        """The languages that means are taken over, as far as any are left by each condition.

        They are not English or the pool's, and every series has them, so that the series' means compare.
        """
        series = self.series.filter(task=task)
        sources = series["source"].drop_nulls().unique().to_list()
        left_out = {"en", *map(canonical_code, sources if len(sources) == 1 else [])}
        covered = self.rows.filter(task=task).group_by("language", maintain_order=True).agg(pl.col("series").n_unique())
        counts = dict(covered.rows())
        foreign = [one for one in counts if canonical_code(one) not in left_out] or list(counts)
        return [one for one in foreign if counts[one] == len(series)] or foreign

    @cached_property
    def target_rows(self) -> pl.DataFrame:
        pairs = [(task, language) for task in self.tasks for language in self.targets(task)]
        targets = pl.DataFrame(pairs, {"task": pl.String, "language": pl.String}, orient="row")
        return self.rows.join(targets, on=["task", "language"], how="semi", maintain_order="left")

    @cached_property
    def cells(self) -> pl.DataFrame:
        """For each series and language, the mean of its seeds' metrics, with the paper's accuracy where it has one."""
        each_seed = metrics(self.rows, ["series", "language", "seed"])
        cells = each_seed.group_by("series", "language", maintain_order=True).agg(
            pl.col("accuracy", "macro_f1", "copied", "calibration_error").mean()
        )
        cells = cells.join(self.series, on="series", maintain_order="left")
        on = [*PUBLISHED, "alignment", "language"]
        return cells.join(published(), on=on, how="left", nulls_equal=True, maintain_order="left")

    @cached_property
    def means(self) -> pl.DataFrame:
        """For each series, its means over the target languages."""
        paper = pl.col("published")
        cells = self.cells.join(self.target_rows.select("series", "language").unique(), on=["series", "language"])
        others = cells.group_by("series").agg(
            pl.col("macro_f1", "copied", "calibration_error").mean(),
            languages=pl.len(),
            the_ten=(pl.len() == len(PAPER_LANGUAGES)) & pl.col("language").is_in(PAPER_LANGUAGES).all(),
            of_cells=pl.when(paper.is_not_null().all()).then(paper.mean()),
        )
        stated = published().filter(language="mean").drop("language")
        return (
            self.series.join(mean_accuracy(self.target_rows, ["series"]), on="series")
            .join(others, on="series")
            .join(stated, on=[*PUBLISHED, "alignment"], how="left", nulls_equal=True)
            .with_columns(published=pl.coalesce(pl.when("the_ten").then(paper), "of_cells"))
            .sort("series")
        )

    def best(self, task: str) -> pl.DataFrame:
        """Each method's most accurate series, the best first."""
        ranked = self.means.filter(task=task).sort(pl.col("accuracy").round(9), descending=True, maintain_order=True)
        return ranked.unique("method", keep="first", maintain_order=True)

    def rows_of(self, series: int) -> pl.DataFrame:
        return self.target_rows.filter(series=series)


def published() -> pl.DataFrame:
    types = {**{axis: CELL[axis] for axis in PUBLISHED}, "published": pl.Float64()}
    table = pl.read_csv(RESOURCES / "published.tsv", separator="\t", schema_overrides=types, glob=False)
    unaligned = pl.when(pl.col("retriever").is_not_null()).then(pl.lit("none")).alias("alignment")
    return table.select(*PUBLISHED, unaligned, "language", pl.col("published") / 100)


def published_analyses() -> dict[str, float]:
    return dict(pl.read_csv(RESOURCES / "published-analyses.tsv", separator="\t", glob=False)[:, :2].rows())


def _usual(series: pl.DataFrame) -> dict[str, Any]:
    usual = {}
    for axis in (axis for axis in SETTINGS if axis != "silver"):  # said of a whole table, that one would mislead
        counts = Counter(series[axis] if axis == "examples" else series[axis].drop_nulls())  # none is the whole pool
        if counts and counts.most_common(1)[0][1] >= USUAL * counts.total():
            usual[axis] = counts.most_common(1)[0][0]
    return usual | {axis: value for axis, value in PLAIN.items() if value in series[axis].to_list()}
