"""An open table: its header, and its rows a chunk at a time."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa

from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.text import name_key

CHUNK_ROWS = 1024
CHUNK_CHARACTERS = 1 << 23
OUR_PREFIX = "parc_"  # before the name of a column that we add, if the user has one of that name

Record = tuple[int, Sequence[Any]]  # a row's number as the user's program shows it, and its cells


class ErrorValue(str):
    """A spreadsheet's #N/A and its kind. It is copied to an output, and is no text to classify."""


@dataclass(frozen=True)
class Chunk:
    numbers: Sequence[int]
    columns: list[Any]  # sequences, or Arrow arrays where the file has types

    def values(self, column: int) -> Sequence[Any]:
        values = self.columns[column]
        return values.to_pylist() if isinstance(values, pa.Array) else values

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*map(self.values, range(len(self.columns))), strict=True)


@dataclass(frozen=True)
class Sheet:
    """Where in a workbook a table is."""

    title: str
    part: str  # the sheet's file in the zip archive
    header_row: int
    hidden_columns: frozenset[int]  # from 0


@dataclass(frozen=True)
class FileVersion:
    path: Path
    identity: tuple[int, int, int]

    @classmethod
    def of(cls, path: Path) -> FileVersion:
        facts = path.stat()
        return cls(path, (facts.st_ino, facts.st_size, facts.st_mtime_ns))

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """A change is also the likelier cause of any other error in the block."""
        self._check()
        try:
            yield
        except Exception:
            self._check()
            raise
        self._check()

    def _check(self) -> None:
        if FileVersion.of(self.path) != self:
            raise ParcError(f"{self.path} was changed while it was being read. Run again.") from None


@dataclass(frozen=True)
class Table:
    file: TableFile
    format: str
    header: list[str]
    read: Callable[[], Iterator[Chunk]]
    schema: pa.Schema | None = None
    sheet: Sheet | None = None
    version: FileVersion | None = None  # that the header came from

    def chunks(self) -> Iterator[Chunk]:
        """From the first row, each time it is called."""
        assert self.version
        with self.version.unchanged():
            yield from self.read()

    def find(self, column: str) -> int | None:
        """The position of a column, whatever the case and spacing of its name."""
        found = [at for at, name in enumerate(self.header) if name_key(name) == name_key(column)]
        if len(found) > 1:
            raise ParcError(f"{self.file.name} has {len(found)} columns named {column!r}. Rename all but one.")
        return found[0] if found else None

    def require(self, column: str, setting: str = "") -> int:
        """`setting` is the field of the file that names this column."""
        found = self.find(column)
        if found is None:
            raise self.file.missing_column(column, setting, self.header)
        return found


def as_text(value: Any) -> str | None:
    """A cell as a text format holds it."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how some programs write an empty cell
        return None
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=as_text)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def as_text_unless_error(cell: Any) -> str | None:
    return None if isinstance(cell, ErrorValue) else as_text(cell)


def free_name(ours: str, taken: Container[str]) -> str:
    """For a column that we add. `taken` has the `name_key` of each of the user's."""
    name = ours
    while name_key(name) in taken:
        name = OUR_PREFIX + name
    return name


def is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def filled_columns(cells: Sequence[Any]) -> list[int]:
    return [at for at, cell in enumerate(cells) if is_filled(cell)]


def reach(cells: Sequence[Any]) -> int:
    """How many columns a row spans, up to its last filled cell."""
    count = len(cells)
    while count and not is_filled(cells[count - 1]):
        count -= 1
    return count


def in_chunks(records: Iterable[Record], width: int) -> Iterator[Chunk]:
    numbers: list[int] = []
    rows: list[Sequence[Any]] = []
    characters = 0
    for number, cells in records:
        numbers.append(number)
        rows.append(cells)
        for cell in cells:
            if isinstance(cell, str):
                characters += len(cell)
        if len(rows) == CHUNK_ROWS or characters >= CHUNK_CHARACTERS:
            yield _chunk(numbers, rows, width)
            numbers = []
            rows = []
            characters = 0
    if rows:
        yield _chunk(numbers, rows, width)


def _chunk(numbers: list[int], rows: list[Sequence[Any]], width: int) -> Chunk:
    columns = list(zip_longest(*rows))[:width]
    columns += [(None,) * len(rows)] * (width - len(columns))
    return Chunk(numbers, columns)
