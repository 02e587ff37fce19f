"""Which of a table's first rows is its header."""

from collections.abc import Sequence
from typing import Any

from parc.formats.file import MissingColumn, TableFile
from parc.formats.table import Record, as_text, is_filled
from parc.text import name_key

HEADER_LINES = 50  # how far down it is looked for
OUR_COLUMNS = {"id", "label", "text_b"}


def find_header(top: Sequence[Record], column: str) -> Record | None:
    """The first row that names `column`, unless that may be a data row which happens to hold the word."""
    naming = [at for at, (_, cells) in enumerate(top) if names(cells, column)]
    if not naming:
        return None
    first = top[naming[0]]
    above = [_reach(cells) for _, cells in top[: naming[0]]]
    is_under_titles = _are_titles(above, _reach(first[1]))
    if is_under_titles and _reach(first[1]) > 1:
        return first
    for at in naming:  # a data row or a title hardly names two of our columns
        if names_another_of_ours(top[at][1], column):
            return top[at]
    return first if is_under_titles else None


def no_header(file: TableFile, top: Sequence[Record]) -> MissingColumn:
    """The error for a table in which `find_header` found none."""
    widest = max((cells for _, cells in top), key=_reach, default=[])
    found = [as_text(cell) or "" for cell in widest if is_filled(cell)]
    note = ""
    for number, cells in top:
        if names(cells, file.text_column):
            note = f" If line {number} is the header, delete the lines above it."
            break
    return file.missing_column(file.text_column, "text_column", found, note)


def names(cells: Sequence[Any], column: str) -> bool:
    return name_key(column) in _keys(cells)


def names_another_of_ours(cells: Sequence[Any], column: str) -> bool:
    return bool(_keys(cells) & OUR_COLUMNS - {name_key(column)})


def _keys(cells: Sequence[Any]) -> set[str]:
    return {name_key(cell) for cell in cells if isinstance(cell, str)}


def _are_titles(reaches: list[int], header_reach: int) -> bool:
    """A title stops short of the header's last column. Above a single column, an empty row must set it off."""
    if header_reach == 1 and reaches:
        return reaches[-1] == 0 and max(reaches) <= 1
    return all(reach < header_reach for reach in reaches)


def _reach(cells: Sequence[Any]) -> int:
    """How many columns a row spans, up to its last filled cell."""
    return max((at for at, cell in enumerate(cells, 1) if is_filled(cell)), default=0)
