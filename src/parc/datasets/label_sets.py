"""From cells that hold any number of labels to a multi-label task's: its classes, in order, joined by ";"."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import polars as pl

from parc.datasets.label_cells import COLLECTION, list_items, visible_labels
from parc.datasets.labels import cell_counts, label_error, spellings
from parc.errors import ParcError
from parc.text import label_key, name_key

SEPARATOR = ";"
NO_LABEL = "[]"  # in a file where an empty cell is a row that nobody labelled
EMPTY_SETS = ("()", "set()", "character(0)")  # as Python and R print one
OTHER_SEPARATORS = re.compile(r"[|,\n]")  # which may as well be part of a label's name
UNQUOTED_LIST = re.compile(r"\[([^][{}:'\"]*)\]|\{([^][{}:'\"]*)\}|\(([^():'\"]*,[^():'\"]*)\)")
FLAGS = {"0", "1"}


class _BadCell(ValueError):
    """Its message continues "the label ..."."""


def labels_in(cells: pl.Expr) -> pl.Expr:
    """From joined labels to lists of them."""
    return cells.str.split(SEPARATOR).list.filter(pl.element() != "")


def mentions_in(cells: pl.Series) -> pl.Series:
    """Each label of each row."""
    return cells.to_frame("label").select(labels_in(pl.col("label")).explode().drop_nulls()).to_series()


def classes_in(cells: pl.Series) -> list[str]:
    """Sorted, which is their order in cells that were read with no classes given."""
    return sorted(mentions_in(cells).unique())


def without_other(classes: Iterable[str], other: str | None) -> list[str]:
    """The name for no label is no class."""
    return [label for label in classes if other is None or label_key(label) != label_key(other)]


def check_names(classes: Iterable[str]) -> None:
    for label in classes:
        if SEPARATOR in label:
            raise ParcError(f"The label {label[:80]!r} has a {SEPARATOR!r}, which separates a row's labels. Rename it.")


def with_label_sets(
    rows: pl.DataFrame, classes: Sequence[str] | None, source: str, other: str | None = None, skip_empty: bool = False
) -> pl.DataFrame:
    """The rows, which have a `line`, with their labels spelt as in `classes`, or else in their commonest ways.

    `[]` and `other` say that no label applies. So does an empty cell, unless `skip_empty`, which leaves it null.
    """
    check_names(classes or [])
    counts = cell_counts(rows)
    named = [*(classes or []), *filter(None, [other])]
    spelt: dict[str, str | None] = {}
    cell = ""
    try:
        listed = set(map(name_key, named))
        items: dict[str, list[str]] = {}
        for cell in counts:
            items[cell] = [cell] if name_key(cell) in listed else _items(cell)
        items = _split_further(items, named, are_all_named=classes is not None)
        if classes is None:
            classes = _commonest_spellings(items, counts, other)
        positions = {label_key(label): at for at, label in enumerate(classes)}
        for cell, labels in items.items():
            is_empty = not visible_labels([cell])
            spelt[cell] = None if is_empty else _joined(labels, classes, positions, other)
    except _BadCell as error:
        raise label_error(rows, source, cell, str(error)) from None
    label = pl.col("label").replace(spelt)
    if not skip_empty:
        label = pl.when(pl.col("text").is_not_null()).then(label.fill_null("")).otherwise(label)
    return rows.with_columns(label=label)


def _items(cell: str) -> list[str]:
    if cell in EMPTY_SETS:
        return []
    numbers = re.findall(r"[^][(){},;|\s]+", cell)
    if len(numbers) > len(set(numbers)) and set(map(label_key, numbers)) <= FLAGS:
        raise _BadCell("is a row of 0s and 1s. List the labels' names instead, or give each label a column.")
    items = list_items(cell)
    if items is not None:
        if any(SEPARATOR in item for item in items):
            raise _BadCell(f"has a {SEPARATOR!r} within a name, and that separates a row's labels. Rename it.")
        return visible_labels(items)
    if unquoted := UNQUOTED_LIST.fullmatch(cell):
        return visible_labels(re.split("[,;]", "".join(unquoted.groups(""))))
    if COLLECTION.fullmatch(cell):
        raise _BadCell(f"is not a plain list of labels. Write them as a{SEPARATOR}b.")
    return visible_labels(cell.split(SEPARATOR))


def _split_further(items: dict[str, list[str]], named: Sequence[str], are_all_named: bool) -> dict[str, list[str]]:
    """Take "a, b" apart if its parts are labels too. "Food, drink" stays whole, as does a quoted item of a list."""
    listed = set(map(name_key, named))
    plain = [item for cell, labels in items.items() if list_items(cell) is None for item in labels]
    parts = {item: visible_labels(OTHER_SEPARATORS.split(item)) for item in plain if name_key(item) not in listed}
    known = set(map(label_key, named))
    if not are_all_named:
        known |= _likely_labels(items, parts)
    splits = {item: found for item, found in parts.items() if found and set(map(label_key, found)) <= known}
    return {cell: [part for item in labels for part in splits.get(item, [item])] for cell, labels in items.items()}


def _likely_labels(items: dict[str, list[str]], parts: dict[str, list[str]]) -> set[str]:
    """Those that stand alone somewhere. Where no cell is a list or has a ";", all parts, if some part recurs."""
    alone = {label_key(item) for labels in items.values() for item in labels if len(parts.get(item, [item])) == 1}
    combinations = {frozenset(map(label_key, found)) for found in parts.values()}
    mentions = Counter(part for combination in combinations for part in combination)
    has_lists = any(len(labels) > 1 for labels in items.values())
    if not has_lists and any(count > 1 for count in mentions.values()):
        return alone | set(mentions)
    return alone


def _commonest_spellings(items: dict[str, list[str]], counts: dict[str, int], other: str | None) -> list[str]:
    totals = Counter[str]()
    for cell, labels in items.items():
        for label in labels:
            totals[label] += counts[cell]
    return without_other(spellings(totals), other)


def _joined(labels: Collection[str], classes: Sequence[str], positions: dict[str, int], other: str | None) -> str:
    applying = without_other(labels, other)
    if applying and len(applying) < len(labels):
        raise _BadCell(f"has {other!r}, which says that no label applies, and also a label. Keep one or the other.")
    for label in applying:
        if label_key(label) not in positions:
            subject = "is" if len(labels) == 1 else f"has {label[:80]!r}, which is"
            raise _BadCell(
                f"{subject} not one of the task's ({', '.join(classes)}). Correct the row, or add the label."
            )
    return SEPARATOR.join(classes[at] for at in sorted({positions[label_key(label)] for label in applying}))
