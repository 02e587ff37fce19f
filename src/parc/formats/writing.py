"""Write a table a chunk at a time, such that text stays text."""

import csv
import datetime as dt
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from parc.errors import ParcError
from parc.formats.reading import FORMATS
from parc.formats.table import Chunk, Table, as_text
from parc.text import FORMULA
lazy from parc.formats.workbook_new import write_workbook

WRITABLE = ("csv", "tsv", "jsonl", "parquet", "xlsx")
# Only the copy of a workbook can be an .xlsm file.
WRITABLE_SUFFIXES = {suffix: kind for suffix, kind in FORMATS.items() if kind in WRITABLE and suffix != ".xlsm"}
LOOKS_LIKE_FORMULA = re.compile(rf"(?![-+]?\d*\.?\d+\Z){FORMULA}")  # a signed number is harmless
ARROW_TYPES = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({dt.date}): pa.date32(),
    frozenset({dt.time}): pa.time64("us"),
    frozenset({dt.datetime}): pa.timestamp("us"),
}


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    verbatim: bool = False  # it came from a delimited file, and goes back into one unchanged


def types_of(values: Iterable[Any]) -> set[type]:
    """An integer that a float cannot hold exactly is an identifier, and counts as text."""
    return {str if type(value) is int and abs(value) > 2**53 else type(value) for value in values if value is not None}


def arrow_type(types: set[type]) -> pa.DataType:
    return ARROW_TYPES.get(frozenset(types), pa.string())


def columns_of(table: Table, seen: Mapping[int, set[type]]) -> list[Column]:
    """`seen` has the types of each column's cells, for a table with no schema."""
    types = table.schema.types if table.schema else [arrow_type(seen[at]) for at in range(len(table.header))]
    verbatim = table.format in ("csv", "tsv")
    return [Column(name, kind, verbatim) for name, kind in zip(table.header, types, strict=True)]


def write_rows(path: Path, kind: str, columns: Sequence[Column], chunks: Iterable[Chunk], *sources: Table) -> None:
    """`sources` are the tables that the rows came from. A byte order mark carries over, and a sole one's metadata."""
    if kind in ("csv", "tsv"):
        has_bom = any(one.format in ("csv", "tsv", "txt") and one.file.has_byte_order_mark() for one in sources)
        _delimited(path, columns, chunks, "," if kind == "csv" else "\t", "utf-8-sig" if has_bom else "utf-8")
    elif kind == "jsonl":
        _json_lines(path, columns, chunks)
    elif kind == "json":
        _json_array(path, columns, chunks)
    elif kind == "parquet":
        _parquet(path, columns, chunks, sources[0].schema if len(sources) == 1 else None)
    else:
        write_workbook(path, [column.name for column in columns], chunks)


def _delimited(path: Path, columns: Sequence[Column], chunks: Iterable[Chunk], separator: str, encoding: str) -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(column.name if column.verbatim else _harmless(column.name) for column in columns)
        for chunk in chunks:
            cells = [
                chunk.values(at) if column.verbatim else map(_harmless, chunk.values(at))
                for at, column in enumerate(columns)
            ]
            writer.writerows(zip(*cells, strict=True))


def _harmless(value: Any) -> Any:
    """The cell, with an apostrophe before text that a spreadsheet would calculate."""
    if isinstance(value, float):
        return None if math.isnan(value) else value
    text = as_text(value)
    return f"'{text}" if text and LOOKS_LIKE_FORMULA.match(text) else text


def _json_lines(path: Path, columns: Sequence[Column], chunks: Iterable[Chunk]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{row}\n" for row in _json_objects(columns, chunks))


def _json_array(path: Path, columns: Sequence[Column], chunks: Iterable[Chunk]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("[")
        for number, row in enumerate(_json_objects(columns, chunks)):
            file.write(f",\n{row}" if number else f"\n{row}")
        file.write("\n]\n")


def _json_objects(columns: Sequence[Column], chunks: Iterable[Chunk]) -> Iterator[str]:
    names = _distinct(columns)
    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=as_text)
    for chunk in chunks:
        for row in chunk.rows():
            yield encoder.encode(dict(zip(names, map(_finite, row), strict=True)))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(inner) for inner in value]
    return value


def _parquet(path: Path, columns: Sequence[Column], chunks: Iterable[Chunk], original: pa.Schema | None) -> None:
    def array(values: Any, kind: pa.DataType) -> pa.Array:
        if isinstance(values, pa.Array):
            return values
        try:
            return pa.array(list(map(as_text, values)) if kind == pa.string() else values, kind)
        except pa.ArrowInvalid as error:  # one file has fractions in a column where another has huge whole numbers
            raise ParcError(f"A column has values that fit no one type ({error}). Write CSV instead.") from None

    schema = pa.schema(zip(_distinct(columns), (column.type for column in columns), strict=True))
    if original is not None and original.pandas_metadata:  # it says which columns are the index
        schema = schema.with_metadata({"pandas": original.metadata[b"pandas"]})
    with pq.ParquetWriter(path, schema) as writer:
        for chunk in chunks:
            arrays = list(map(array, chunk.columns, schema.types, strict=True))
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def _distinct(columns: Sequence[Column]) -> list[str]:
    """Names for the formats that cannot repeat one."""
    names: dict[str, None] = {}
    for column in columns:
        name = column.name
        while name in names:
            name += "_"
        names[name] = None
    return list(names)
