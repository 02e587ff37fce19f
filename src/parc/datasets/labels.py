"""From the cells of a label column to a task's classes."""

import difflib
import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from parc.datasets.label_cells import COLLECTION, list_items, visible_labels
from parc.datasets.normalisation import is_visible
from parc.errors import ParcError
from parc.text import MAX_LABELS, WHOLE_NUMBER, label_key

JOINED = re.compile(r"\w(?<!&amp);\w")  # "Health; safety" and "R&amp;D" may be one label each
RARE = 3  # a label with more rows is no slip
ALIKE = 0.8  # difflib's ratio

log = logging.getLogger(__name__)


def with_labels(
    rows: pl.DataFrame, classes: Sequence[str] | None, source: str, multi_label_option: str = "--multi-label"
) -> pl.DataFrame:
    """The rows, which have a `line`, with each label spelt as in `classes`, or else in its commonest way.

    A cell with several labels is refused, and `multi_label_option` is how the user would allow it.
    """

    def several(cell: str, verb: str) -> ParcError:
        remedy = f"Allow that with {multi_label_option}, keep one of them, or list it among the labels if it is one."
        return label_error(rows, source, cell, f"{verb} several labels. {remedy}")

    counts = cell_counts(rows)
    listed = set(classes or [])
    single: dict[str, str | None] = {}
    for label in counts:
        items = [label] if label in listed else _items(label)
        if items is None or len(items) > 1:
            raise several(label, "is")
        single[label] = items[0] if items else None
    if classes is None:
        totals = Counter[str]()
        for label, item in single.items():
            if item:
                totals[item] += counts[label]
        classes = spellings(totals)
        if joined := _joined_labels(classes):
            raise several(next(label for label, item in single.items() if item == joined), "looks like")
    known = {label_key(label): label for label in classes}
    spelt = {}
    for label, item in single.items():
        if item is not None and label_key(item) not in known:
            if _joined_labels([*classes, item]) == item:
                raise several(label, "looks like")
            fault = f"is not one of the task's ({', '.join(classes)}). Correct the row, or add the label."
            raise label_error(rows, source, label, fault)
        spelt[label] = item if item is None or item in listed else known[label_key(item)]
    return rows.with_columns(pl.col("label").replace(spelt))


def cell_counts(rows: pl.DataFrame) -> dict[str, int]:
    """How many rows have each cell of the label column, in the order in which they first occur."""
    return dict(rows.drop_nulls("label").group_by("label", maintain_order=True).len().rows())


def label_error(rows: pl.DataFrame, source: str, cell: str, fault: str) -> ParcError:
    """It names the first line that has this cell."""
    return ParcError(f"{source}, line {rows.filter(label=cell)['line'][0]}: the label {cell[:80]!r} {fault}")


def spellings(counts: Counter[str]) -> list[str]:
    """Each distinct label in its commonest spelling, sorted. Lower case wins a tie, and 1 always wins over 1.0."""

    def preference(label: str) -> tuple[bool, int, str]:
        return label.lstrip("-").isdigit(), counts[label], label

    best = {label_key(label): label for label in sorted(counts, key=preference)}
    if len(best) > MAX_LABELS:
        raise ParcError(
            f"There are {len(best):,} different labels; the limit is {MAX_LABELS:,}. Is it the right column?"
        )
    return sorted(best.values())


def as_integers(classes: Sequence[str]) -> list[int] | None:
    """None unless each class is a whole number of its own."""
    numbers = {label: int(found[1]) for label in classes if (found := WHOLE_NUMBER.fullmatch(label))}
    return list(numbers.values()) if len(set(numbers.values())) == len(classes) else None


def warn_of_misspelt_labels(labels: Iterable[str | None], source: str) -> None:
    counts = Counter(label for label in labels if label is not None)
    for label, count in counts.items():
        if count > RARE:
            continue
        commoner = [other for other in counts if counts[other] > count]
        twin = next((other for other in commoner if _are_alike(label, other)), None)
        if twin is not None:
            log.warning(
                "%s: the label %r has %s, and is learnt as a class of its own. Did you mean %r, which has %d?",
                source,
                label,
                "1 row" if count == 1 else f"{count} rows",
                twin,
                counts[twin],
            )


def _items(label: str) -> list[str] | None:
    """The labels in a cell, less the invisible ones. None for a collection that cannot be taken apart."""
    items = list_items(label)
    if items is not None:
        return visible_labels(items)
    if COLLECTION.fullmatch(label):
        return None
    return [label] if is_visible(label) else []


def _joined_labels(classes: Sequence[str]) -> str | None:
    """A class that is others joined. "Food, drink" is one, unless both halves are classes as well."""
    keys = set(map(label_key, classes))
    listed = {label: {label_key(part) for part in re.split("[;|]", label)} - {""} for label in classes}
    mentions = Counter(part for parts in listed.values() for part in parts)
    for label in classes:
        if JOINED.search(label):
            return label
        if len(listed[label]) > 1 and any(mentions[part] > 1 for part in listed[label]):
            return label
        parts = {label_key(part) for part in re.split(r"[,\n]", label)}
        if len(parts) > 1 and parts <= keys and label_key(label) not in parts:
            return label
    return None


def _are_alike(first: str, second: str) -> bool:
    """Labels with different numbers in them, such as "level 1" and "level 2", are meant to differ."""
    if re.findall(r"[-+]?\d+", first) != re.findall(r"[-+]?\d+", second):
        return False
    one = _letters(first)
    other = _letters(second)
    if not one:
        return False
    if _swaps_two_letters(one, other):  # difflib counts that as two slips
        return True
    matcher = difflib.SequenceMatcher(None, one, other)
    return matcher.quick_ratio() >= ALIKE and matcher.ratio() >= ALIKE


def _swaps_two_letters(one: str, other: str) -> bool:
    if len(one) != len(other):
        return False
    return any(one[:at] + one[at + 1] + one[at] + one[at + 2 :] == other for at in range(len(one) - 1))


def _letters(label: str) -> str:
    return "".join(filter(str.isalnum, label_key(label)))
