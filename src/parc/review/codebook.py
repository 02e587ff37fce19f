"""The labels of a labelled file, and how its cells and a speaker's answers spell them."""

import logging
import re
from collections.abc import Iterable, Mapping

import polars as pl

from parc.datasets.label_cells import list_items
from parc.datasets.label_sets import SEPARATOR, mentions_in, with_label_sets
from parc.datasets.labels import with_labels
from parc.errors import ParcError
from parc.text import MAX_LABELS, label_key, tidy

BEFORE_A_FORMULA = re.compile(r"^'(?=[=+\-@])")

log = logging.getLogger(__name__)


class Codebook:
    """It starts from the labels that were named, if any, and takes in those that the file turns out to have."""

    def __init__(self, descriptions: Mapping[str, str], multi_label: bool = False, other: str | None = None) -> None:
        self.multi_label = multi_label
        self.other = other
        self.is_named = bool(descriptions)
        self._named = {label: text for label, text in descriptions.items() if not self._is_empty_set(label)}
        if other and not multi_label and label_key(other) not in map(label_key, descriptions):
            self._named[other] = other
        self._spellings = {label_key(label): label for label in self._named}

    @property
    def classes(self) -> list[str]:
        """Unless they were named, they are complete only when the whole file has been read."""
        return [*self._named, *sorted(set(self._spellings.values()) - set(self._named))]

    def description(self, label: str) -> str | None:
        """None if it says no more than the name."""
        description = self._named.get(label, label)
        return None if label_key(description) == label_key(label) else description

    def spell(self, cells: pl.Series, source: str) -> pl.Series:
        """Each cell's label as `classes` has it. Several are sorted and joined, and none of them is "".

        A label that is not yet a class becomes one.
        """
        spelt = {cell: self._spelt(cell, source) for cell in cells.drop_nulls().unique(maintain_order=True)}
        return cells.replace(spelt)

    def spell_answers(self, rows: pl.DataFrame, source: str) -> pl.Series:
        """A person's labels, read as `parc classify --checked` reads them. The rows have a `line`."""
        named = self.classes if self.is_named else None
        if self.multi_label:
            cells = with_label_sets(rows, named, source, self.other, skip_empty=True)["label"]
        else:
            cells = with_labels(rows, named, source)["label"]
        for label in (mentions_in(cells) if self.multi_label else cells.drop_nulls()).unique(maintain_order=True):
            if label_key(label) not in self._spellings:
                log.warning("%s: no row was given the label %r. It counts as a label of its own.", source, label[:80])
        return self.spell(cells, source)

    def _spelt(self, cell: str, source: str) -> str | None:
        labels = sorted({self._class_of(label, source) for label in self._labels_in(cell)})
        if labels or self.multi_label:
            return SEPARATOR.join(labels)
        return None

    def _labels_in(self, cell: str) -> list[str]:
        if label_key(cell) in self._spellings:
            return [cell]
        cell = BEFORE_A_FORMULA.sub("", cell)
        labels = filter(None, map(tidy, _items(cell) if self.multi_label else [cell]))
        return [label for label in labels if not self._is_empty_set(label)]

    def _class_of(self, label: str, source: str) -> str:
        key = label_key(label)
        if key not in self._spellings:
            if len(self._spellings) >= MAX_LABELS:
                raise ParcError(f"{source} has over {MAX_LABELS:,} different labels. Is it an output of parc classify?")
            if not self.multi_label and are_joined([label], self._spellings):
                raise ParcError(
                    f"{source}: {label[:80]!r} looks like several labels. "
                    "Add --multi-label, or list it with --labels if it is one."
                )
            self._spellings[key] = label
        return self._spellings[key]

    def _is_empty_set(self, label: str) -> bool:
        return self.multi_label and self.other is not None and label_key(label) == label_key(self.other)


def are_joined(cells: Iterable[str], labels: Iterable[str]) -> bool:
    """Whether a cell holds one of the `labels` beside another."""
    known = set(map(label_key, labels))
    lists = (_items(cell) for cell in cells)
    return any(len(items) > 1 and not known.isdisjoint(map(label_key, items)) for items in lists)


def _items(cell: str) -> list[str]:
    items = list_items(cell)
    return cell.split(SEPARATOR) if items is None else items
