"""Which of a table's first rows is its header."""

import logging
from collections.abc import Sequence
from typing import Any

from parc.formats.file import MissingColumn, TableFile
from parc.formats.table import Record, as_text, filled_columns, is_filled, reach
from parc.text import name_key

HEADER_LINES = 50  # how far down it is looked for
OUR_COLUMNS = {"id", "label", "text_b"}
SHOWN = 80  # characters of a skipped line

Row = Sequence[Any]

log = logging.getLogger(__name__)


def find_header(top: Sequence[Record], column: str) -> Record | None:
    """The first row that names `column`, unless that may be a data row which happens to hold the word."""
    rows = [cells for _, cells in top]
    at = next((at for at, cells in enumerate(rows) if names(cells, column)), None)
    if at is None:
        return None
    if _is_title_of_next(rows[at], rows[at + 1 :], column):
        at = next(below for below in range(at + 1, len(rows)) if reach(rows[below]))
    if _are_titles(rows[:at], rows[at], rows[at + 1 :], column):
        return top[at]
    return None


def no_header(file: TableFile, top: Sequence[Record]) -> MissingColumn:
    """The error for a table in which `find_header` found none."""
    widest = max((cells for _, cells in top), key=reach, default=[])
    note = ""
    for number, cells in top:
        if names(cells, file.text_column):
            note = f" If line {number} is the header, delete the lines above it."
            break
    return file.missing_column(file.text_column, "text_column", _texts(widest), note)


def log_skipped_lines(file: TableFile, top: Sequence[Record], header_line: int) -> None:
    skipped = [" ".join(_texts(cells)) for number, cells in top if number < header_line and reach(cells)]
    if skipped:
        count = "1 line above it is" if len(skipped) == 1 else f"{len(skipped)} lines above it are"
        log.warning(
            "%s: line %d is the header. %s skipped, from %r.", file.name, header_line, count, skipped[0][:SHOWN]
        )


def names(cells: Row, column: str) -> bool:
    return name_key(column) in _keys(cells)


def names_another_of_ours(cells: Row, column: str) -> bool:
    return bool(_keys(cells) & (OUR_COLUMNS - {name_key(column)}))


def _is_title_of_next(cells: Row, below: Sequence[Row], column: str) -> bool:
    """A lone "Text" is a title if a table starts right under it."""
    filled = [row for row in below if reach(row)]
    if len(filled_columns(cells)) > 1 or len(filled) < 2:
        return False
    header, first_row = filled[:2]
    return names(header, column) and names_another_of_ours(header, column) and reach(first_row) > 1


def _are_titles(above: Sequence[Row], header: Row, below: Sequence[Row], column: str) -> bool:
    """Only a line that reaches the header's last column could be the true header, or one of its rows."""
    wide = [cells for cells in above if reach(cells) >= reach(header)]
    if not wide:
        return True
    if any(names(cells, column) or names_another_of_ours(cells, column) for cells in wide):
        return False
    if names_another_of_ours(header, column) and _keys(header) <= OUR_COLUMNS | {name_key(column)}:
        return True
    if any(map(str.isdigit, _texts(header))):  # a row's number
        return False
    # In a file with an empty line after every row, an empty line sets nothing off.
    if not reach(above[-1]) and below and reach(below[0]):
        return True
    columns = filled_columns(header)
    if len(columns) == 1:
        return len(wide) == 1 and len(filled_columns(wide[0])) == 1
    return not any(_could_be_header(cells, columns) for cells in wide)


def _could_be_header(cells: Row, columns: Sequence[int]) -> bool:
    """It names several columns, and leaves none out but the first, as pandas does."""
    filled = filled_columns(cells)
    return len(filled) > 1 and set(columns[1:]) <= set(filled)


def _texts(cells: Row) -> list[str]:
    return [as_text(cell) or "" for cell in cells if is_filled(cell)]


def _keys(cells: Row) -> set[str]:
    return set(map(name_key, _texts(cells)))
