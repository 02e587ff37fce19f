"""The one figure by which methods are compared on a kind of task, with its interval and its paired test."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
import polars as pl

from parc.analysis.f1 import SWAPS, CountsF1, mean_f1, paired_f1_test
from parc.analysis.statistics import PairedTest, mean_accuracy, paired_test
from parc.tasks.base import Task
from parc.tasks.multi_label import MultiLabel
from parc.tasks.whole_text import RIGHT
from parc.tasks.words.base import WordTask


class Measure(Protocol):
    @property
    def column(self) -> str:
        """Of the metrics."""

    @property
    def name(self) -> str: ...

    @property
    def unit(self) -> str:
        """What its rows are called."""

    @property
    def best(self) -> str:
        """What is said of the method that leads."""

    @property
    def test(self) -> str:
        """How p is found."""

    def counts(self, rows: pl.DataFrame) -> np.ndarray:
        """[rows, 2 * classes]: each class's numerator, and then its denominator. A score is their sums' mean ratio."""

    def mean(self, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        """For each value of `keys`: `n` rows, the mean `score` of its languages, and `ci_low` and `ci_high`."""

    def paired_test(
        self, first: pl.DataFrame, second: pl.DataFrame, across_languages: bool = False
    ) -> PairedTest | None: ...


class Accuracy:
    column: ClassVar[str] = "accuracy"
    name: ClassVar[str] = "accuracy"
    unit: ClassVar[str] = "rows"
    best: ClassVar[str] = "is the most accurate"
    test: ClassVar[str] = (
        "a two-sided sign-flip test of the difference, in which a row and its translations flip together (for one "
        "language and seed, McNemar's exact test)"
    )

    def counts(self, rows: pl.DataFrame) -> np.ndarray:
        return rows.select(right=RIGHT, rows=1).cast(pl.Int8).to_numpy()

    def mean(self, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        return mean_accuracy(predictions, keys).rename({"accuracy": "score"})

    def paired_test(
        self, first: pl.DataFrame, second: pl.DataFrame, across_languages: bool = False
    ) -> PairedTest | None:
        return paired_test(first, second, across_languages)


@dataclass(frozen=True)
class ResampledF1:
    """Macro F1 over labels, or the F1 of words' answers."""

    task: CountsF1
    column: str
    name: str
    unit: str

    @property
    def best(self) -> str:
        return f"has the highest {self.name}"

    @property
    def test(self) -> str:
        return (
            f"a two-sided randomisation test of the difference in {self.name}, with {SWAPS:,} draws, in which a row "
            "and its translations change sides together"
        )

    def counts(self, rows: pl.DataFrame) -> np.ndarray:
        return self.task.f1_counts(rows)

    def mean(self, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        found = mean_f1(self.task, predictions, keys)
        return found.select(*keys, "n", score="macro_f1", ci_low="macro_f1_low", ci_high="macro_f1_high")

    def paired_test(
        self, first: pl.DataFrame, second: pl.DataFrame, across_languages: bool = False
    ) -> PairedTest | None:
        return paired_f1_test(self.task, first, second, across_languages)


def measure_of(task: Task | None) -> Measure:
    if isinstance(task, MultiLabel):  # how often the whole set is right would favour a method that gives no label
        return ResampledF1(task, "macro_f1", "macro F1", "rows")
    if isinstance(task, WordTask):
        return ResampledF1(task, task.measure, task.measure_name, "sentences")
    return Accuracy()
