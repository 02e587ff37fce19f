"""A sheet's bare values, from a reader that is ten times as quick as openpyxl and knows nothing of formats."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from zipfile import ZipFile

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook

from parc.formats.number_formats import as_code
from parc.formats.table import Table
from parc.formats.workbook_parts import FORMULA_TAG, part_has, readable, totals_rows

# calamine holds the whole rectangle in memory, so one stray cell far to the right could take it all.
PAST_COLUMN_Z = re.compile(rb"""r=["'][A-Z][A-Z]""")
# It trims a text whose spaces are not marked as kept, and decodes more escapes than openpyxl does.
UNMARKED_SPACE = re.compile(rb"t>(?<=[<:]t>)(?:\s|[^<]*+(?<=\s))")
ESCAPE = re.compile(rb"x(?!000D)[0-9A-Fa-f]{4}_")


def bare_rows(table: Table, text_column: int) -> Iterator[list[Any]] | None:
    """Those under the header, with "" for an empty cell. None for a sheet that takes more care to read."""
    sheet = table.sheet
    assert sheet
    with readable(table.file), ZipFile(table.file.path) as archive:
        if totals_rows(archive, sheet.part, text_column + 1) or _needs_care(archive, sheet.part):
            return None
    try:
        with CalamineWorkbook.from_path(table.file.path) as book:
            values = book.get_sheet_by_name(sheet.title, load_merged_cells=False)
    except CalamineError:
        return None
    rows = islice(values.iter_rows(), sheet.header_row - 1, None)
    return rows if next(rows, None) == table.header else None


def _needs_care(archive: ZipFile, sheet: str) -> bool:
    for part in archive.namelist():
        if part.endswith("/sharedStrings.xml") and part_has(archive, part, UNMARKED_SPACE, ESCAPE):
            return True
        if part.endswith("/styles.xml") and _shows_numbers_as_codes(archive.read(part)):
            return True
    return part_has(archive, sheet, FORMULA_TAG, PAST_COLUMN_Z, UNMARKED_SPACE, ESCAPE)


def _shows_numbers_as_codes(styles: bytes) -> bool:
    formats = etree.fromstring(styles).iter("{*}numFmt")
    return any(as_code(1, one.get("formatCode", "")) for one in formats)
