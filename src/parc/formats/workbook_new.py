"""A table from another format, as a new workbook."""

import datetime as dt
import io
import math
import tempfile
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from parc.errors import ParcError
from parc.formats.table import Chunk, as_text

MAX_ROWS = 1_048_575  # under the header
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767
MAX_DIGITS = 15
FIRST_YEAR = 1900
TIME_FORMATS = {dt.date: "yyyy-mm-dd", dt.time: "hh:mm:ss", dt.datetime: "yyyy-mm-dd hh:mm:ss"}


def check_fits_workbook(rows: int = 0, columns: int = 0, characters: int = 0) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or characters > MAX_CHARACTERS:
        raise ParcError(
            f"An xlsx sheet holds {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CHARACTERS:,} characters a cell, "
            "and this output has more. Write CSV or Parquet instead."
        )


def write_workbook(path: Path, header: Sequence[str], chunks: Iterable[Chunk]) -> None:
    check_fits_workbook(columns=len(header))
    zipped = io.BytesIO()  # a zip file that a full disk has cut short complains again when it is let go
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(zipped, {"constant_memory": True, "use_zip64": True, "tmpdir": folder})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = {kind: book.add_format({"num_format": code}) for kind, code in TIME_FORMATS.items()}
        for number, row in enumerate(chain([header], (row for chunk in chunks for row in chunk.rows()))):
            for column, value in enumerate(row):
                _write_cell(sheet, number, column, value, formats)
        try:
            book.close()
        except FileCreateError as error:
            raise OSError(error.args[0].errno, error.args[0].strerror, tempfile.gettempdir()) from None
    path.write_bytes(zipped.getvalue())


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[type, Any]) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _is_exact_number(value):
        sheet.write_number(row, column, value)
    elif _is_plain_time(value):
        kind = dt.datetime if isinstance(value, dt.datetime) else type(value)
        sheet.write_datetime(row, column, value, formats[kind])
    elif text := as_text(value):
        _write_text(sheet, row, column, text)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    check_fits_workbook(rows=row, characters=len(text))
    write_string(sheet, row, column, text)


def write_string(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter's own would copy it into the sheet as XML
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= MAX_DIGITS


def _is_plain_time(value: Any) -> bool:
    """A workbook has no time zones, and no early dates."""
    if not isinstance(value, dt.date | dt.time) or getattr(value, "tzinfo", None):
        return False
    return isinstance(value, dt.time) or value.year >= FIRST_YEAR
