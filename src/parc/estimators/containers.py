"""Lists, arrays, series and frames from Python, as rows of the schema."""

import logging
import sys
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

from parc.datasets.reader import NotText, text_of
from parc.datasets.rows import make_rows
from parc.errors import ParcError
from parc.formats.table import as_text
from parc.text import name_key

NEVER_TEXT = {"id", "index", "label", "labels"}

log = logging.getLogger(__name__)


def rows_of(X: Any, labels: list[Any] | None = None, name: str = "X") -> tuple[pl.DataFrame, bool]:
    """The rows, with their positions from 1 as `line`, and whether they are pairs."""
    columns = _text_columns(X, name)
    if labels is not None and len(labels) != len(columns[0]):
        other = "y" if name == "X" else "its list of labels"
        raise ParcError(f"{name} has {len(columns[0])} rows and {other} has {len(labels)}. Give one label a row.")
    texts = [_texts(column, name) for column in columns]
    pair = len(texts) == 2
    names = None if labels is None else [_encodable(as_text(label)) for label in labels]
    rows = make_rows(texts[0], text_b=texts[1] if pair else None, label=names)
    return rows.with_row_index("line", 1), pair


def warn_of_guessed_pairs(X: Any) -> None:
    """Two columns of strings could as well be ids and texts, unless their names tell."""
    if sorted(_titles(X)) != ["text", "text_b"]:
        log.warning(
            "X has two columns, and is read as pairs of texts. If only one is the text, pass it alone. "
            "Columns named text and text_b get no such warning."
        )


def labels_of(y: Any, name: str = "y") -> list[Any]:
    """One plain value a row. A list of one is its item; a longer one is left for the check of labels to refuse."""
    labels = []
    for entry in entries_of(y, name):
        if isinstance(entry, list) and len(entry) < 2:
            entry = entry[0] if entry else None
        if isinstance(entry, np.generic):
            entry = entry.item()
        labels.append(as_text(entry) if isinstance(entry, bytes) else entry)
    return labels


def entries_of(values: Any, name: str) -> list[Any]:
    """An entry for each row: a value, or a list of them."""
    if isinstance(values, pl.DataFrame):
        values = values.rows()
    elif hasattr(values, "isna"):  # pandas has several kinds of missing value
        values = values.astype(object).where(values.notna(), None).to_numpy()
    elif hasattr(values, "to_pylist"):
        values = values.to_pylist()
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise ParcError(f"{name} must have one entry a row, in order. Put a single text in a list.")
    return list(map(_entry, values))


def _entry(row: Any) -> Any:
    if isinstance(row, list | tuple | set | np.ndarray | pl.Series):
        return list(map(_none_if_missing, row))
    return _none_if_missing(row)


def _none_if_missing(value: Any) -> Any:
    """A list that was taken out of pandas still holds its missing values."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return None
    return value


def _titles(X: Any) -> list[str]:
    return [name_key(str(title)) for title in getattr(X, "columns", [])]


def _text_columns(X: Any, name: str) -> list[list[Any]]:
    entries = entries_of(X, name)
    widths = {len(entry) if isinstance(entry, list) else None for entry in entries}
    if widths <= {None}:
        return [entries]
    if widths not in ({1}, {2}):
        raise ParcError(f"Each row of {name} must be a text, or each a pair of texts. Pass only those columns.")
    columns = [list(column) for column in zip(*entries, strict=True)]
    if len(columns) == 1:
        return columns
    titles = _titles(X)
    if not _is_pair(columns, titles):
        which = f" ({', '.join(titles)})" if titles else ""
        raise ParcError(
            f"{name} has two columns{which}, which would be read as pairs of texts. Pass the text column alone or, "
            "for pairs, two columns of strings named text and text_b."
        )
    return columns[::-1] if titles == ["text_b", "text"] else columns


def _is_pair(columns: list[list[Any]], titles: list[str]) -> bool:
    if any(all(isinstance(cell, Number) for cell in column) for column in columns):
        return False
    if any(title in NEVER_TEXT or title.endswith("_id") for title in titles):
        return False
    return "text" not in titles or all(title.startswith("text") for title in titles)


def _texts(cells: list[Any], name: str) -> list[str | None]:
    texts: list[str | None] = []
    try:
        for cell in cells:
            texts.append(_encodable(text_of(cell)))
    except NotText as error:
        raise ParcError(f"{name}, row {len(texts) + 1}: the text {error}") from None
    return texts


def _encodable(text: str | None) -> str | None:
    """Half an emoji, where a text was cut, becomes a question mark."""
    return text.encode(errors="replace").decode() if text and not text.isascii() else text
