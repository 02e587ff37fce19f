"""Several labels a row, as Python has them: one of scikit-learn's indicator matrices, or a list for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any, Self

import numpy as np
from scipy import sparse

from parc.errors import ParcError
from parc.estimators.containers import entries_of
from parc.formats.table import as_text


@dataclass(frozen=True)
class IndicatorMatrix:
    cells: np.ndarray  # [rows, labels] of 0, 1 and NaN
    titles: list[Any] | None  # a data frame's

    @classmethod
    def of(cls, y: Any, name: str) -> Self | None:
        """None for any other kind of `y`."""
        rows = entries_of(y.toarray() if sparse.issparse(y) else y, name)
        widths = {len(row) if isinstance(row, list) else 0 for row in rows}
        if len(widths) != 1 or widths.pop() < 2:
            return None
        filled = [cell for row in rows for cell in row if cell is not None and cell == cell]
        numbers = [cell for cell in filled if isinstance(cell, Number | np.bool_)]
        if len(numbers) == len(filled) and set(numbers) <= {0, 1}:
            return cls(np.array(rows, float), _titles(y))
        if numbers and len(getattr(y, "shape", ())) == 2:
            stray = next(cell for cell in filled if cell not in (0, 1))
            raise ParcError(f"{name} has a column for each label, and holds {stray}. Give only columns of 0 and 1.")
        return None

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    def label_lists(self, classes: Sequence[Any], name: str) -> list[list[Any] | None]:
        """Columns with no titles follow `classes`. A row that is all missing is None."""
        labels = self.titles or classes
        if len(labels) != self.width:
            raise ParcError(f"{name} has {self.width} columns, and there are {len(labels)} labels. Give each a column.")
        is_missing = np.isnan(self.cells).all(1)
        return [
            None if missing else [labels[at] for at in np.flatnonzero(row == 1).tolist()]
            for row, missing in zip(self.cells, is_missing, strict=True)
        ]


def label_sets_of(y: Any, classes: Sequence[Any], name: str) -> list[Any]:
    """For each row a list of labels, or a cell such as "a;b", or None."""
    if matrix := IndicatorMatrix.of(y, name):
        return matrix.label_lists(classes, name)
    return [_plain(entry) for entry in entries_of(y, name)]


def as_cells(label_sets: list[Any]) -> list[Any]:
    """With strings in the lists, as a file has them."""
    return [list(map(as_text, entry)) if isinstance(entry, list) else entry for entry in label_sets]


def flattened(label_sets: list[Any]) -> list[Any]:
    return [label for entry in label_sets for label in (entry if isinstance(entry, list) else [entry])]


def _plain(entry: Any) -> Any:
    if isinstance(entry, list):
        return [_plain(label) for label in entry if as_text(label) is not None]
    return entry.item() if isinstance(entry, np.generic) else entry


def _titles(y: Any) -> list[Any] | None:
    """pandas numbers the columns that have no names."""
    titles = list(getattr(y, "columns", []))
    return None if titles == list(range(len(titles))) else titles
