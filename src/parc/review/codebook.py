"""The labels of a labelled file, and how its cells and a speaker's answers spell them."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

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
        return [*self._named, *self.unnamed]

    @property
    def unnamed(self) -> list[str]:
        """The classes that only the file has."""
        return sorted(set(self._spellings.values()) - set(self._named))

    def description(self, label: str) -> str | None:
        """None if it says no more than the name."""
        description = self._named.get(label, label)
        return None if label_key(description) == label_key(label) else description

    def spell(self, cells: pl.Series, source: str) -> pl.Series:
        """Each cell's label as `classes` has it. Several are sorted and joined, and none of them is "".

        A label that is not yet a class becomes one.
        """
        distinct = cells.drop_nulls().unique(maintain_order=True)
        if not self.multi_label:
            # A copy even if none changes: a label that is kept would hold on to all of its batch.
            return cells.replace({cell: self._class_of(cell, source) for cell in distinct})
        lists = {cell: SEPARATOR.join(_items(cell)) for cell in distinct.filter(distinct.str.starts_with("["))}
        labels = distinct.replace(lists).str.split(SEPARATOR)
        mentions = pl.DataFrame({"cell": distinct, "label": labels}).explode("label")
        classes = {label: self._class_of(label, source) for label in mentions["label"].unique(maintain_order=True)}
        ordered = mentions.with_columns(pl.col("label").replace(classes)).unique().sort("label")
        sets = ordered.group_by("cell").agg("label")
        return cells.replace(sets["cell"], sets["label"].list.join(SEPARATOR))

    def spell_answers(self, rows: pl.DataFrame, source: str) -> pl.Series:
        """A person's labels, read as `parc classify --checked` reads them. The rows have a `line`."""
        named = self.classes if self.is_named else None
        if self.multi_label:
            cells = with_label_sets(rows, named, source, self.other, skip_empty=True)["label"]
            mentions = mentions_in(cells)
        else:
            cells = with_labels(rows, named, source)["label"]
            mentions = cells.drop_nulls()
        for label in mentions.unique(maintain_order=True):
            if label_key(label) not in self._spellings:
                log.warning("%s: no row was given the label %r. It counts as a label of its own.", source, label[:80])
        return self.spell(cells, source)

    def _class_of(self, cell: str, source: str) -> str | None:
        label = cell if label_key(cell) in self._spellings else tidy(BEFORE_A_FORMULA.sub("", cell))
        if label is None or self._is_empty_set(label):
            return None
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
    """Whether one of these distinct cells holds several labels, of which one is in another cell or among `labels`."""
    lists = [set(map(label_key, _items(cell))) for cell in cells]
    mentions = Counter(chain(map(label_key, labels), *lists))
    return any(len(keys) > 1 and any(mentions[key] > 1 for key in keys) for keys in lists)


def _items(cell: str) -> list[str]:
    items = list_items(cell)
    return cell.split(SEPARATOR) if items is None else items
