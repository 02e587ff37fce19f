"""Which of the rows under a header are data."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from parc.errors import ParcError
from parc.formats.file import BYTE_ORDER_MARK, TableFile
from parc.formats.table import Record, is_filled, reach

AROUND_A_NAME = f' "{BYTE_ORDER_MARK}'  # after a byte order mark, a CSV reader takes quotation marks for text


def data_rows(file: TableFile, header: Sequence[str], records: Iterable[Record]) -> Iterator[Record]:
    """Without the empty rows, and without the header where joining two files has repeated it."""
    width = len(header)
    names = _names(header)
    known = set(names)
    longest = 2 * max(map(len, header)) + len(AROUND_A_NAME) + 1
    for number, cells in records:
        if len(cells) > width and any(map(is_filled, cells[width:])):
            raise ParcError(
                f"{file.name}, line {number}: there are more cells than the header's {width}. "
                "Give every column a name, and quote text that holds the separator."
            )
        # The first cell settles nearly every row, and this loop is the hot path of reading.
        first = cells[0] if cells else None
        start = first.strip(AROUND_A_NAME) if isinstance(first, str) else ""
        if len(start) <= longest and start.casefold() in known and _repeats(file, number, cells, names):
            continue
        if start.strip() or any(map(is_filled, cells)) or cells == [""]:  # the last is how one column says "no text"
            yield number, cells


def _repeats(file: TableFile, number: int, cells: Sequence[Any], names: list[str]) -> bool:
    found = _names(cells)
    if len(names) == 1:  # the word alone may be a text, but a byte order mark starts a file
        return found == names and cells[0].startswith(BYTE_ORDER_MARK)
    if found != names and sorted(found) == sorted(names):
        raise ParcError(
            f"{file.name}, line {number}: the header is repeated with its columns in another order. "
            "Put the columns under it in the first header's order, and delete this line."
        )
    return found == names


def _names(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip(AROUND_A_NAME).casefold() for cell in cells[: reach(cells)]]
