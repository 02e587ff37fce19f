"""From a table of predictions to one row of metrics a cell."""

from collections.abc import Mapping

import polars as pl

from parc.tasks.base import Task
from parc.tasks.classification import Classification
from parc.tasks.multi_label import MultiLabel
from parc.tasks.words.base import WordTask
lazy from parc.analysis.f1 import mean_f1

# The columns that say which cell a row belongs to. An axis that is not listed here follows them, before `id`.
CELL = pl.Schema(
    {
        "task": pl.String(),
        "language": pl.String(),
        "method": pl.String(),
        "model": pl.String(),
        "retriever": pl.String(),
        "pattern": pl.String(),
        "k": pl.Int64(),
        "source": pl.String(),
        "layout": pl.String(),
        "bor": pl.String(),
        "alignment": pl.String(),
        "weights": pl.String(),
        "silver": pl.String(),
        "examples": pl.Int64(),
        "freeze": pl.Int64(),
        "epochs": pl.Int64(),
        "batch": pl.Int64(),
        "rate": pl.Float64(),
        "adapt": pl.String(),
        "pairs": pl.Int64(),
        "shots": pl.Int64(),
        "seed": pl.Int64(),
    }
)
ROW = pl.Schema(
    {
        "id": pl.String(),
        "text": pl.String(),
        "text_b": pl.String(),
        "label": pl.String(),
        "prediction": pl.String(),
        "confidence": pl.Float32(),
        "copied": pl.Boolean(),
        "shortened": pl.Boolean(),
        "in_pool": pl.Boolean(),
        "unknown_rate": pl.Float64(),
        "observation": pl.String(),  # the same for a row and its translations, and for no other row of the task
    }
)
PREDICTIONS = pl.Schema({**CELL, **ROW})
# Only in an experiment that has a multi-label task.
F1_SCORES = ["micro_f1", "yes_to_all_macro_f1", "yes_to_all_micro_f1"]
F1_INTERVALS = ["macro_f1_low", "macro_f1_high", "micro_f1_low", "micro_f1_high"]
WORD_SCORES = ["f1", "precision", "recall", "uas", "las"]  # only in one that has such a task on words
SCORES = [
    "n",
    "accuracy",
    "macro_f1",
    *F1_SCORES,
    *F1_INTERVALS,
    *WORD_SCORES,
    "ci_low",
    "ci_high",
    "calibration_error",
]
METRICS = [*SCORES, "copied", "empty", "shortened", "in_pool", "unknown_rate"]  # the columns that follow a cell's


def axes_of(predictions: pl.DataFrame) -> list[str]:
    return predictions.columns[: predictions.columns.index("id")]


def multi_label_tasks(tasks: Mapping[str, Task]) -> dict[str, MultiLabel]:
    return {name: task for name, task in tasks.items() if isinstance(task, MultiLabel)}


def word_tasks(tasks: Mapping[str, Task]) -> dict[str, WordTask]:
    return {name: task for name, task in tasks.items() if isinstance(task, WordTask)}


def metrics(
    predictions: pl.DataFrame, keys: list[str] | None = None, tasks: Mapping[str, Task] | None = None
) -> pl.DataFrame:
    """Cells whose test set has no labels get no row. A task that is not in `tasks` is a classification."""
    tasks = tasks or {}
    keys = keys or axes_of(predictions)
    facts = predictions.group_by(keys, maintain_order=True).agg(
        copied=pl.col("copied").mean(),
        empty=pl.col("prediction").null_count(),
        shortened=pl.when(pl.col("shortened").count() > 0).then(pl.col("shortened").sum()),
        in_pool=pl.col("in_pool").sum(),
        unknown_rate=pl.col("unknown_rate").mean(),
    )
    unlisted = predictions.filter(~pl.col("task").is_in(list(tasks)))
    scores = [Classification.metrics(Classification.counts(unlisted, keys), keys)]
    scores += [task.metrics(task.counts(predictions.filter(task=name), keys), keys) for name, task in tasks.items()]
    found = pl.concat(scores, how="diagonal").join(facts, on=keys, nulls_equal=True, maintain_order="right")
    return _in_order(found, keys)


def metrics_with_intervals(predictions: pl.DataFrame, tasks: Mapping[str, Task]) -> pl.DataFrame:
    """Each cell's metrics, with the intervals that need resampling, and so take longer."""
    keys = axes_of(predictions)
    found = metrics(predictions, keys, tasks)

    def joined(intervals: list[pl.DataFrame]) -> pl.DataFrame:
        return found.join(pl.concat(intervals), on=keys, how="left", nulls_equal=True, maintain_order="left")

    if label_sets := multi_label_tasks(tasks):
        each_task = [mean_f1(task, predictions.filter(task=name), keys) for name, task in label_sets.items()]
        found = joined([one.select(*keys, *F1_INTERVALS) for one in each_task])
    if on_words := word_tasks(tasks):
        each_task = [mean_f1(task, predictions.filter(task=name), keys) for name, task in on_words.items()]
        found = joined([one.select(*keys, low="micro_f1_low", high="micro_f1_high") for one in each_task])
        found = found.with_columns(ci_low=pl.coalesce("low", "ci_low"), ci_high=pl.coalesce("high", "ci_high"))
    return _in_order(found, keys)


def _in_order(found: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return found.select(*keys, *(name for name in METRICS if name in found.columns))
