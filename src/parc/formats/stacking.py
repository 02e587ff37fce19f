"""Several tables as one, whose columns are all of theirs. Names that differ only in case or spaces are one column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from parc.formats.table import Chunk
from parc.formats.writing import Column
from parc.text import name_key

Key = tuple[str, int]  # a column's name, and how many before it in its table have that name


@dataclass(frozen=True)
class Stack:
    columns: list[Column]
    positions: list[list[int | None]]  # for each table, where it has each of the columns

    @classmethod
    def of(cls, tables: Sequence[dict[int, Column]]) -> Stack:
        """Each table's columns are given by their positions in it. Any others are left out."""
        keyed = [_keys(columns) for columns in tables]
        same: dict[Key, list[Column]] = {}
        for columns, positions in zip(tables, keyed, strict=True):
            for key, at in positions.items():
                same.setdefault(key, []).append(columns[at])
        return cls(list(map(_merged, same.values())), [[positions.get(key) for key in same] for positions in keyed])

    def cells(self, table: int, chunk: Chunk) -> list[Any]:
        """The chunk's columns in our order. It is from the table with that number."""
        return [_cells(chunk, at, column) for at, column in zip(self.positions[table], self.columns, strict=True)]


def _keys(columns: dict[int, Column]) -> dict[Key, int]:
    seen = Counter[str]()
    positions = {}
    for at, column in columns.items():
        name = name_key(column.name)
        positions[name, seen[name]] = at
        seen[name] += 1
    return positions


def _merged(columns: list[Column]) -> Column:
    types = {column.type for column in columns}
    if len(types) == 1:
        kind = columns[0].type
    elif all(map(pa.types.is_integer, types)) and pa.uint64() not in types:
        kind = pa.int64()
    elif all(pa.types.is_integer(one) or pa.types.is_floating(one) for one in types):
        kind = pa.float64()
    else:
        kind = pa.string()
    return Column(columns[0].name, kind, verbatim=all(column.verbatim for column in columns))


def _cells(chunk: Chunk, at: int | None, column: Column) -> Any:
    if at is None:
        return [None] * len(chunk.numbers)
    cells = chunk.columns[at]
    if isinstance(cells, pa.Array) and cells.type != column.type:
        return chunk.values(at)
    return cells
