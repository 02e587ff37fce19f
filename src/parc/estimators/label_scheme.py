"""Which labels a user's rows may have, and how many each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from parc.datasets.label_sets import check_names, classes_in, mentions_in, with_label_sets, without_other
from parc.datasets.labels import warn_of_misspelt_labels, with_labels
from parc.datasets.reader import RowReader
from parc.tasks.base import Task
from parc.tasks.classification import Classification
from parc.tasks.multi_label import MultiLabel
from parc.text import label_key


@dataclass(frozen=True)
class LabelScheme:
    classes: Sequence[str] | None  # None until the pool has told
    multi_label: bool = False
    other: str | None = None  # the name for "none of these": a class or, with `multi_label`, the empty set

    @classmethod
    def of(cls, task: Task, other: str | None) -> Self:
        return cls(task.classes, task.kind == MultiLabel.kind, other)

    @property
    def other_class(self) -> str | None:
        return None if self.multi_label else self.other

    def task(self, pair: bool) -> Task:
        kind = MultiLabel if self.multi_label else Classification
        return kind(list(self.classes or []), pair)

    def with_labels(self, labels: Iterable[str]) -> Self:
        """`other` joins them, or leaves them, as the kind of task has it. It takes their spelling if they have it."""
        classes = list(labels)
        if self.other is None:
            return replace(self, classes=classes)
        key = label_key(self.other)
        other = next((label for label in classes if label_key(label) == key), self.other)
        if self.multi_label:
            check_names([other])
            classes = without_other(classes, other)
        elif other not in classes:
            classes.append(other)
        return replace(self, classes=classes, other=other)

    def labels_in(self, pool: pl.DataFrame) -> list[str]:
        if self.multi_label:
            return classes_in(pool["label"])
        return sorted(pool["label"].drop_nulls().unique())

    def descriptions_in(self, codebook: dict[str, str]) -> dict[str, str]:
        """A name such as "none" says nothing of the rows that get it, so `other` counts only if it is described."""
        descriptions = dict(codebook)
        if self.other in codebook and (self.multi_label or codebook[self.other] == self.other):
            del descriptions[self.other]
        return descriptions

    def reader(self, reader: RowReader, skip_empty: bool = False) -> RowReader:
        """`skip_empty` takes an empty cell for a row that nobody labelled, and not for one that no label applies to."""
        return reader.multi_label(self.classes, self.other, skip_empty) if self.multi_label else reader

    def spelt(self, rows: pl.DataFrame, source: str, option: str, skip_empty: bool = False) -> pl.DataFrame:
        """Rows that have a `line`, without it, and with their labels as the task has them.

        `option` is how the user would allow several labels a row.
        """
        if not rows["label"].count():
            return rows.drop("line")
        if self.multi_label:
            return with_label_sets(rows, self.classes, source, self.other, skip_empty).drop("line")
        return with_labels(rows, self.classes, source, option).drop("line")

    def warn_of_misspelt(self, pool: pl.DataFrame, source: str) -> None:
        warn_of_misspelt_labels(mentions_in(pool["label"]) if self.multi_label else pool["label"], source)
