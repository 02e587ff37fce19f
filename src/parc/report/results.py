"""An experiment's results, arranged by series: a cell's settings, over its languages and seeds."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from parc.analysis.measures import Measure, measure_of
from parc.analysis.metrics import CELL, F1_SCORES, metrics, multi_label_tasks, word_tasks
from parc.analysis.statistics import PairedTest
from parc.datasets.languages import canonical_code
from parc.report.inputs import SeriesNeeds
from parc.report.paths import is_absolute, short_names
from parc.report.predictions import EXTRA, RUN, Predictions
from parc.storage.places import RESOURCES
from parc.tasks.base import Task

CODEBOOK = f"{EXTRA}codebook"
MODELS = ("model", "retriever")  # the axes whose values are shown by their short names
PUBLISHED = ["task", "method", "model", "retriever", "pattern", "k", "source", "weights"]
PAPER_LANGUAGES = {"af", "jv", "mn", "my", "sw", "ta", "te", "tl", "ur", "uz"}
USUAL = 0.7  # a setting that this share of a task's series have is left out of their names
WORDING = {
    "k": "k={}",
    "source": "{} pool",
    "layout": "{} layout",
    "bor": "BoR by {}",
    "silver": "with {}",
    "examples": "{} examples",
    "freeze": "freeze {}",
    "epochs": "{} epochs",
    "batch": "batch {}",
    "rate": "rate {}",
    "pairs": "{:,} pairs",
    "shots": "{:,} checked rows",
}
ADAPT_WORDING = {"dictionary": "with a dictionary", "bitext": "with a bitext", "both": "with a dictionary and a bitext"}
HELP_AXES = ("adapt", "pairs", "shots")  # what a method was given in the target language
PLAIN = {"alignment": "none", "weights": "pretrained", "adapt": "none", "shots": 0}  # what goes without saying
YES_TO_ALL = "yes to all"  # the baseline that gives every row every label
NO_LABEL = "(none)"  # what is shown for a multi-label row to which none applies
AVERAGED = ["accuracy", "macro_f1", *F1_SCORES, "precision", "recall", "uas", "copied", "calibration_error"]
SCORED = {"series": pl.UInt32(), "n": pl.Int64(), **dict.fromkeys(["score", "ci_low", "ci_high"], pl.Float64())}


class ExperimentResults:
    """Methods are compared by `score`, which is the measure of each task's kind."""

    def __init__(
        self,
        predictions: Predictions,
        models: Iterable[str] = (),
        tasks: Mapping[str, Task] | None = None,
        needs: Sequence[SeriesNeeds] = (),
    ) -> None:
        """`models` are any others that the report names, and that these have to be told from.

        A task that is not in `tasks` is a classification.
        """
        self._tasks = tasks or {}
        self.multi_label = multi_label_tasks(self._tasks)
        self.on_words = word_tasks(self._tasks)
        self.predictions = predictions
        series = predictions.series
        self.settings = [axis for axis in series.columns if axis not in ("series", "task", "method")]
        self.extra_axes = [axis for axis in self.settings if axis.startswith(EXTRA)]
        paths = [value for axis in self.settings for value in series[axis] if _has_short_name(axis, value)]
        self.needs = _by_series(series, needs)
        used = [model for one in self.needs.values() for model in one.models]
        self.short_names = short_names([*paths, *used, *models])
        self._tests: dict[tuple[int, int], PairedTest | None] = {}
        self.tasks: list[str] = series["task"].unique(maintain_order=True).to_list()
        self.usual = {task: _usual(series.filter(task=task), self.settings) for task in self.tasks}
        names = [self.name(one) for one in series.to_dicts()]
        self.series = series.with_columns(name=pl.Series(names, dtype=pl.String))

    def measure(self, task: object) -> Measure:
        return measure_of(self._tasks.get(str(task)))

    def models_of(self, series: int) -> list[str]:
        return [self.short_names[model] for model in self.needs[series].models]

    def measure_name(self, tasks: Iterable[str]) -> str:
        """For a table of several tasks, which may be of several kinds."""
        return " or ".join(sorted({self.measure(task).name for task in tasks})) or "accuracy"

    def name(self, series: dict[str, Any], without: Sequence[str] = ()) -> str:
        usual = self.usual[series["task"]]
        shown = [axis for axis in self.settings if axis not in without]
        unusual = {axis: series[axis] for axis in shown if series[axis] != usual.get(axis)}
        words = [series["method"], *self.describe(unusual)]
        is_trained = series["freeze"] is not None
        if is_trained and "examples" in unusual and unusual["examples"] is None:
            words.append("whole pool")
        return ", ".join(words)

    def describe(self, settings: dict[str, Any]) -> list[str]:
        shown = self.with_short_names(settings)
        return [_wording(axis, value) for axis, value in shown.items() if value not in (None, PLAIN.get(axis))]

    def with_short_names(self, settings: dict[str, Any]) -> dict[str, Any]:
        short = {axis: self.short_names[value] for axis, value in settings.items() if _has_short_name(axis, value)}
        return settings | short

    def targets(self, task: str) -> list[str]:
        """The languages that means are taken over, as far as any are left by each condition.

        They have labels, are not English or the pool's, and every series has them, so that the series' means compare.
        """
        sources = self.series.filter(task=task)["source"].drop_nulls().unique().to_list()
        left_out = {"en"}
        if len(sources) == 1:
            left_out.add(canonical_code(sources[0]))
        runs = self.predictions.scored_runs.filter(task=task)
        counts = dict(runs.group_by("language", maintain_order=True).agg(pl.col("series").n_unique()).rows())
        foreign = [one for one in counts if canonical_code(one) not in left_out] or list(counts)
        all_series = runs["series"].n_unique()
        return [one for one in foreign if counts[one] == all_series] or foreign

    def scored_series(self, task: str) -> list[int]:
        return self.predictions.scored_runs.filter(task=task)["series"].unique(maintain_order=True).to_list()

    @cached_property
    def _target_runs(self) -> pl.DataFrame:
        pairs = [(task, language) for task in self.tasks for language in self.targets(task)]
        targets = pl.DataFrame(pairs, {"task": pl.String, "language": pl.String}, orient="row")
        return self.predictions.scored_runs.join(targets, on=["task", "language"], how="semi", maintain_order="left")

    @cached_property
    def each_seed(self) -> pl.DataFrame:
        """The metrics of each series, language and seed."""
        parts = [metrics(self.predictions.scored(), RUN, self._tasks)]  # no rows, but every task's columns
        for task in self.tasks:
            own = {name: one for name, one in self._tasks.items() if name == task}
            parts += [metrics(self.predictions.scored(series), RUN, own) for series in self.scored_series(task)]
        found = pl.concat(parts, how="diagonal_relaxed")
        found = self.predictions.runs[RUN].join(found, on=RUN, nulls_equal=True, maintain_order="left")
        lacking = [pl.lit(None, pl.Float64).alias(name) for name in AVERAGED if name not in found.columns]
        scores = [pl.when(task=task).then(self.measure(task).column) for task in self.tasks]
        return found.with_columns(*lacking, score=pl.coalesce(*scores, pl.lit(None, pl.Float64))).drop("task")

    @cached_property
    def cells(self) -> pl.DataFrame:
        """For each series and language, the mean of its seeds' metrics, with the paper's accuracy where it has one."""
        cells = self.each_seed.group_by("series", "language", maintain_order=True).agg(
            pl.col("score", *AVERAGED).mean()
        )
        cells = cells.join(self.series, on="series", maintain_order="left")
        on = [*PUBLISHED, "alignment", "language"]
        return cells.join(published(), on=on, how="left", nulls_equal=True, maintain_order="left")

    @cached_property
    def means(self) -> pl.DataFrame:
        """For each series, its means over the target languages."""
        paper = pl.col("published")
        cells = self.cells.join(self._target_runs, on=["series", "language"], how="semi")
        plain_means = cells.group_by("series").agg(
            pl.col(AVERAGED).mean(),
            languages=pl.len(),
            the_ten=(pl.len() == len(PAPER_LANGUAGES)) & pl.col("language").is_in(PAPER_LANGUAGES).all(),
            of_cells=pl.when(paper.is_not_null().all()).then(paper.mean()),
        )
        stated = published().filter(language="mean").drop("language")
        scored = self._target_runs["task", "series"].unique(maintain_order=True).rows()
        scores = [self.measure(task).mean(self.rows_of(series), ["series"]) for task, series in scored]
        return (
            self.series.join(pl.concat([pl.DataFrame(schema=SCORED), *scores], how="vertical_relaxed"), on="series")
            .join(plain_means, on="series")
            .join(stated, on=[*PUBLISHED, "alignment"], how="left", nulls_equal=True)
            .with_columns(published=pl.coalesce(pl.when("the_ten").then(paper), "of_cells"))
            .sort("series")
        )

    def ranked(self, task: str) -> pl.DataFrame:
        """The means of its series, the best first."""
        return self.means.filter(task=task).sort(pl.col("score").round(9), descending=True, maintain_order=True)

    def best(self, task: str) -> pl.DataFrame:
        """Each method's series with the highest score, the best first."""
        return self.ranked(task).unique("method", keep="first", maintain_order=True)

    def rows_of(self, *series: int) -> pl.DataFrame:
        """Their scored rows in the target languages."""
        return self.predictions.scored(*series).filter(pl.col("run").is_in(self._target_runs["run"].implode()))

    def paired_test(self, task: str, first: int, second: int) -> PairedTest | None:
        """Of two series, over the target languages."""
        if (first, second) not in self._tests:
            self._tests[first, second] = self.measure(task).paired_test(self.rows_of(first), self.rows_of(second))
        return self._tests[first, second]


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, this leaves "F1" as it is."""
    return words[:1].upper() + words[1:]


def published() -> pl.DataFrame:
    types = {**{axis: CELL[axis] for axis in PUBLISHED}, "published": pl.Float64()}
    table = pl.read_csv(RESOURCES / "published.tsv", separator="\t", schema_overrides=types, glob=False)
    unaligned = pl.when(pl.col("retriever").is_not_null()).then(pl.lit("none")).alias("alignment")
    return table.select(*PUBLISHED, unaligned, "language", pl.col("published") / 100)


def published_analyses() -> dict[str, float]:
    return dict(pl.read_csv(RESOURCES / "published-analyses.tsv", separator="\t", glob=False)[:, :2].rows())


def _by_series(series: pl.DataFrame, needs: Sequence[SeriesNeeds]) -> dict[int, SeriesNeeds]:
    """A series that is not in `needs` used the models in its columns."""
    found = {}
    for one in series.to_dicts():
        models = [one[axis] for axis in MODELS if one[axis] not in (None, "pooling")]
        found[one["series"]] = SeriesNeeds(one, models, sees_labels=True)
    schema = series.drop("series").schema
    values = {axis: [one.axes.get(axis.removeprefix(EXTRA)) for one in needs] for axis in schema}
    planned = pl.DataFrame(values, schema, strict=False).with_row_index("position")
    matches = series.join(planned, on=schema.names(), nulls_equal=True)
    return found | {number: needs[position] for number, position in matches["series", "position"].rows()}


def _has_short_name(axis: str, value: Any) -> bool:
    if not isinstance(value, str):
        return False
    return axis in MODELS or axis.startswith(EXTRA) and is_absolute(value)


def _wording(axis: str, value: Any) -> str:
    if axis == CODEBOOK:
        return "with the codebook" if value else "without the codebook"
    if axis.startswith(EXTRA):
        return f"{axis.removeprefix(EXTRA)}={value}"
    if axis == "adapt":
        return ADAPT_WORDING.get(value, str(value))
    if axis == "shots" and value == 1:
        return "1 checked row"
    return WORDING.get(axis, "{}").format(value)


def _usual(series: pl.DataFrame, settings: Sequence[str]) -> dict[str, Any]:
    """The values that most of one task's series have."""
    usual = {}
    for axis in settings:
        if axis in ("silver", CODEBOOK, *HELP_AXES):  # said of a whole table, it would mislead
            continue
        may_be_none = axis == "retriever" or axis.startswith(EXTRA)
        if may_be_none and _is_optional(series, axis):  # unsaid, a value would read the same as none
            continue
        values = series[axis]
        if axis != "examples":  # where none is the whole pool
            values = values.drop_nulls()
        if values.is_empty():
            continue
        commonest, count = Counter(values).most_common(1)[0]
        if count >= USUAL * len(values):
            usual[axis] = commonest
    return usual | {axis: value for axis, value in PLAIN.items() if value in series[axis].to_list()}


def _is_optional(series: pl.DataFrame, axis: str) -> bool:
    """Whether some method runs both with a value on this axis and with none."""
    is_mixed = pl.col(axis).is_null().n_unique().over("method") > 1
    return bool(series.select(is_mixed.any()).item())
