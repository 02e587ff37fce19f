"""The one figure by which methods are compared on a kind of task, with its interval and its paired test."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import polars as pl

from parc.analysis.f1 import RESAMPLES, SWAPS, mean_f1, paired_f1_test
from parc.analysis.statistics import PairedTest, mean_accuracy, paired_test
from parc.tasks.base import Task
from parc.tasks.multi_label import MultiLabel


class Measure(Protocol):
    column: ClassVar[str]  # of the metrics
    name: ClassVar[str]
    best: ClassVar[str]  # what is said of the method that leads
    test: ClassVar[str]  # how p is found

    def mean(self, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        """For each value of `keys`: `n` rows, the mean `score` of its languages, and `ci_low` and `ci_high`."""

    def paired_test(
        self, first: pl.DataFrame, second: pl.DataFrame, across_languages: bool = False
    ) -> PairedTest | None: ...


class Accuracy:
    column: ClassVar[str] = "accuracy"
    name: ClassVar[str] = "accuracy"
    best: ClassVar[str] = "is the most accurate"
    test: ClassVar[str] = (
        "a two-sided sign-flip test of the difference, in which a row and its translations flip together (for one "
        "language and seed, McNemar's exact test)"
    )

    def mean(self, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        return mean_accuracy(predictions, keys).rename({"accuracy": "score"})

    def paired_test(
        self, first: pl.DataFrame, second: pl.DataFrame, across_languages: bool = False
    ) -> PairedTest | None:
        return paired_test(first, second, across_languages)


@dataclass(frozen=True)
class MacroF1:
    """How often the whole set is right would favour a method that gives no label at all."""

    task: MultiLabel
    column: ClassVar[str] = "macro_f1"
    name: ClassVar[str] = "macro F1"
    best: ClassVar[str] = "has the highest macro F1"
    test: ClassVar[str] = (
        f"a two-sided randomisation test of the difference in macro F1, with {SWAPS:,} draws, in which a row and its "
        "translations change sides together"
    )
    interval: ClassVar[str] = f"The interval is from {RESAMPLES:,} bootstrap samples of the rows."

    def mean(self, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        found = mean_f1(self.task, predictions, keys)
        return found.select(*keys, "n", score="macro_f1", ci_low="macro_f1_low", ci_high="macro_f1_high")

    def paired_test(
        self, first: pl.DataFrame, second: pl.DataFrame, across_languages: bool = False
    ) -> PairedTest | None:
        return paired_f1_test(self.task, first, second, across_languages)


def measure_of(task: Task | None) -> Measure:
    return MacroF1(task) if isinstance(task, MultiLabel) else Accuracy()
