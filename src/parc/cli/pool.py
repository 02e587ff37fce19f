"""The files of --pool as one table, and the classes that it has."""

import logging
from typing import Any

import polars as pl

from parc.datasets.label_columns import LabelColumns
from parc.datasets.label_sets import NO_LABEL
from parc.datasets.labels import as_integers
from parc.datasets.reader import RowReader
from parc.errors import ParcError
from parc.estimators.label_scheme import LabelScheme
from parc.estimators.label_sets import flattened
from parc.methods.data import no_rows

MULTI_LABEL = "--multi-label"

log = logging.getLogger(__name__)


def read_pool(readers: list[RowReader], scheme: LabelScheme, needs_labels: bool) -> pl.DataFrame:
    """`needs_labels` is whether a pool that has some labels must have all."""
    if not readers:
        return no_rows()
    names = " and ".join(reader.table.file.name for reader in readers)
    readers = [_reader(reader, scheme) for reader in readers]
    parts = [reader.read_all(scheme.classes, own_ids=False) for reader in readers]
    if len({part["text_b"].count() > 0 for part in parts}) > 1:
        raise ParcError(f"Of the pools {names}, only some hold pairs of texts. Give pools of one kind.")
    has_labels = any(part["label"].count() for part in parts)
    if scheme.classes is None and not has_labels:
        raise _no_labels(readers[0])
    for reader, part in zip(readers, parts, strict=True):
        if needs_labels and has_labels and part["label"].null_count():
            reader.read_all(scheme.classes, labelled=True, own_ids=False)  # names the row
        if empty := part["text"].null_count():
            name = reader.table.file.name
            log.warning("%s: %d of %d rows have no text, and are left out of the pool.", name, empty, len(part))
    pool = parts[0] if len(parts) == 1 else _together(parts, scheme, f"{names} together")
    scheme.warn_of_misspelt(pool, names)
    return pool


def typed_classes(classes: list[str], readers: list[RowReader]) -> list[Any]:
    """Whole numbers are integers, unless a format with types has them as strings."""
    integers = as_integers(classes)
    if integers is None and classes != ["False", "True"]:
        return classes
    types: set[type] = set()
    for reader in readers:
        if reader.label is not None and reader.table.format not in ("csv", "tsv"):
            cells = next(reader.table.chunks()).values(reader.label)
            types.update(map(type, flattened(list(cells))))
    types.discard(type(None))
    if integers is not None:
        return classes if types == {str} else integers
    return [False, True] if types == {bool} else classes


def _reader(reader: RowReader, scheme: LabelScheme) -> RowReader:
    """A pool with a 0/1 column for each label would otherwise pass for one with no labels."""
    if scheme.multi_label or reader.label is not None or not scheme.classes:
        return scheme.reader(reader)
    remedy = f"For any number of labels a row, add {MULTI_LABEL}; for one, put it in a column `label`."
    labels = [label for label in scheme.classes if label != scheme.other]
    try:
        columns = LabelColumns.find(reader.table, labels, taken=[reader.text, reader.text_b])
    except ParcError:
        raise ParcError(f"{reader.table.file.name} has 0/1 columns for some of the labels. {remedy}") from None
    if columns is not None:
        raise ParcError(f"{reader.table.file.name} has a column for each label. {remedy}")
    return reader


def _together(parts: list[pl.DataFrame], scheme: LabelScheme, source: str) -> pl.DataFrame:
    """With new ids, and each label in one spelling."""
    numbered = pl.concat(parts).with_row_index("line", 1)
    cells = numbered.with_columns(pl.col("label").replace("", NO_LABEL), id=pl.col("line").cast(pl.String))
    return scheme.spelt(cells, source, MULTI_LABEL, skip_empty=True)


def _no_labels(reader: RowReader) -> ParcError:
    name = reader.table.file.name
    if reader.label is not None:
        return ParcError(f"{name} has no labels in {reader.table.header[reader.label]!r}. Give --labels a,b,c.")
    return ParcError(
        f"{name} has no column 'label'. Name it with --label-column, or give --labels a,b,c; "
        f"with {MULTI_LABEL}, those may each have a 0/1 column."
    )
