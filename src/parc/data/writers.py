"""Write a table a batch at a time, such that text stays text."""

import csv
import datetime as dt
import io
import json
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from parc.data.tables import Chunk, as_text
from parc.data.text import FORMULA
from parc.errors import ParcError

XLSX_ROWS, XLSX_CHARACTERS = 1_048_575, 32_767
LOOKS_LIKE_FORMULA = re.compile(rf"(?![-+]?\d*\.?\d+\Z){FORMULA}")  # a signed number is harmless
ARROW = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({dt.datetime}): pa.timestamp("us"),
}


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    verbatim: bool = False  # it came from a delimited file, and goes back into one unchanged


def kinds_of(values: Iterable[Any]) -> set[type]:
    """An integer that a float cannot hold exactly is an identifier, and counts as text."""
    return {str if type(value) is int and abs(value) > 2**53 else type(value) for value in values if value is not None}


def arrow_type(kinds: set[type]) -> pa.DataType:
    return ARROW.get(frozenset(kinds), pa.string())


def _rows(chunks: Iterable[Chunk]) -> Iterator[tuple[Any, ...]]:
    for chunk in chunks:
        yield from zip(*map(chunk.values, range(len(chunk.columns))), strict=True)


def _distinct(columns: Sequence[Column]) -> list[str]:
    """Names for the formats that cannot repeat one."""
    names: list[str] = []
    for column in columns:
        name = column.name
        while name in names:
            name += "_"
        names.append(name)
    return names


def _delimited(separator: str) -> Callable[[Path, Sequence[Column], Iterable[Chunk]], None]:
    def cell(value: Any, column: Column) -> Any:
        text = value if isinstance(value, float) and value == value else as_text(value)
        return f"'{text}" if not column.verbatim and isinstance(text, str) and LOOKS_LIKE_FORMULA.match(text) else text

    def write(path: Path, columns: Sequence[Column], chunks: Iterable[Chunk]) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=separator)
            writer.writerow(cell(column.name, column) for column in columns)
            writer.writerows(map(cell, row, columns) for row in _rows(chunks))

    return write


def _json_lines(path: Path, columns: Sequence[Column], chunks: Iterable[Chunk]) -> None:
    names = _distinct(columns)
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in _rows(chunks):
            record = {name: None if value != value else value for name, value in zip(names, row, strict=True)}
            file.write(json.dumps(record, ensure_ascii=False, default=str) + "\n")


def _parquet(path: Path, columns: Sequence[Column], chunks: Iterable[Chunk]) -> None:
    def array(values: Any, kind: pa.DataType) -> pa.Array:
        if isinstance(values, pa.Array):
            return values
        return pa.array(list(map(as_text, values)) if kind == pa.string() else values, kind)

    schema = pa.schema(zip(_distinct(columns), (column.type for column in columns), strict=True))
    with pq.ParquetWriter(path, schema) as writer:
        for chunk in chunks:
            writer.write_batch(pa.record_batch(list(map(array, chunk.columns, schema.types)), schema=schema))


def _workbook(path: Path, columns: Sequence[Column], chunks: Iterable[Chunk]) -> None:
    from xlsxwriter.exceptions import FileCreateError

    zipped = io.BytesIO()  # a zip file that a full disk has cut short complains again when it is let go
    try:
        _fill_workbook(zipped, columns, chunks)
    except FileCreateError as error:
        raise OSError(error.args[0].errno, error.args[0].strerror, tempfile.gettempdir()) from None
    path.write_bytes(zipped.getvalue())


def _fill_workbook(file: io.BytesIO, columns: Sequence[Column], chunks: Iterable[Chunk]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet, date = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(chain([[column.name for column in columns]], _rows(chunks))):
            for at, value in enumerate(row):
                if isinstance(value, bool):
                    sheet.write_boolean(number, at, value)
                elif (
                    isinstance(value, float) and math.isfinite(value) or isinstance(value, int) and abs(value) < 10**15
                ):
                    sheet.write_number(number, at, value)
                elif isinstance(value, dt.date) and not getattr(value, "tzinfo", None):
                    sheet.write_datetime(number, at, value, date)
                elif text := as_text(value):
                    check_fits_workbook(number, len(text))
                    sheet.write_string(number, at, text)


def check_fits_workbook(rows: int, characters: int) -> None:
    if rows > XLSX_ROWS or characters > XLSX_CHARACTERS:
        raise ParcError(
            f"An xlsx sheet holds {XLSX_ROWS:,} rows and {XLSX_CHARACTERS:,} characters a cell, and this output has "
            "more. Write CSV or Parquet instead."
        )


WRITERS = {
    "csv": _delimited(","),
    "tsv": _delimited("\t"),
    "jsonl": _json_lines,
    "parquet": _parquet,
    "xlsx": _workbook,
}
