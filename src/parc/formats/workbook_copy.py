"""The user's workbook, with columns added to its tables.

No library edits a workbook in bounded memory, or keeps all that it holds. So every part of the zip archive is copied as
it is, bar the tables' sheets, which pass through a row at a time, and the ranges that must grow with them.
"""

import posixpath
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from parc.errors import ParcError
from parc.formats.sheet_xml import AddedColumns, add_columns, first_free_column, widened
from parc.formats.table import Record, Table
from parc.formats.workbook_new import check_fits_workbook
from parc.formats.workbook_parts import CONTENT_TYPES, readable, table_parts

WITH_MACROS = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"
WITHOUT_MACROS = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"


def check_copyable(tables: Sequence[Table]) -> None:
    """Reading a table skips most of a workbook's parts, so damage to them would show only after the work."""
    file = tables[0].file
    with readable(file), zipfile.ZipFile(file.path) as archive:
        damaged = archive.testzip()
        if damaged is not None:
            raise ParcError(
                f"{file.name} is damaged in its part {damaged}, so it cannot be copied. "
                "Save it again, or write CSV instead."
            )
        for table in tables:
            assert table.sheet
            added = AddedColumns(len(table.header) + 1, ["trial"], table.sheet.header_row)
            for part in table_parts(archive, table.sheet.part):
                _grown_table(etree.fromstring(archive.read(part)).getroottree(), added)


def copy_workbook(
    path: Path, tables: Sequence[Table], names: Sequence[str], rows: Sequence[Iterable[Record]], keep_macros: bool
) -> None:
    """The `tables` are sheets of one workbook. For each, `rows` has the new cells under its rows' numbers, in order."""
    source = tables[0]
    assert source.version
    with (
        source.version.unchanged(),
        zipfile.ZipFile(source.file.path) as original,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        sheets: dict[str, tuple[AddedColumns, Iterable[Record]]] = {}
        ranges: dict[str, AddedColumns] = {}  # that are formatted as tables
        for table, its_rows in zip(tables, rows, strict=True):
            assert table.sheet
            added = _beside(table, names, original)
            sheets[table.sheet.part] = added, its_rows
            ranges |= dict.fromkeys(table_parts(original, table.sheet.part), added)
        drops_macros = not keep_macros and WITH_MACROS.encode() in original.read(CONTENT_TYPES)
        for entry in original.infolist():
            name = entry.filename
            if drops_macros and _is_macro(name):
                continue
            is_large = entry.file_size > zipfile.ZIP64_LIMIT // 16
            with original.open(entry) as old, copy.open(name, "w", force_zip64=is_large) as new:
                if name in sheets:
                    add_columns(old, new, *sheets[name])
                elif name in ranges:
                    new.write(_serialised(_grown_table(etree.parse(old), ranges[name])))
                elif drops_macros and name.endswith((CONTENT_TYPES, "workbook.xml.rels")):
                    new.write(_serialised(_without_macros(etree.parse(old))))
                else:
                    shutil.copyfileobj(old, new)


def _beside(table: Table, names: Sequence[str], archive: zipfile.ZipFile) -> AddedColumns:
    assert table.sheet
    with archive.open(table.sheet.part) as xml:
        first = max(first_free_column(xml, table.sheet.header_row), len(table.header) + 1)
    added = AddedColumns(first, names, table.sheet.header_row)
    check_fits_workbook(columns=added.last)
    return added


def _grown_table(tree: Any, added: AddedColumns) -> Any:
    """Sorting a table that left our columns out would part the predictions from their rows."""
    table = tree.getroot()
    if widened(table.get("ref"), added) == table.get("ref"):
        return tree
    for ranged in (table, *table.iterchildren("{*}autoFilter", "{*}sortState")):
        ranged.set("ref", widened(ranged.get("ref"), added, from_any_row=True))
    columns = table.find("{*}tableColumns")
    last_id = max(int(column.get("id")) for column in columns)
    for number, name in enumerate(added.names, last_id + 1):
        etree.SubElement(columns, columns[0].tag, id=str(number), name=name)
    columns.set("count", str(len(columns)))
    return tree


def _without_macros(tree: Any) -> Any:
    """Excel refuses an .xlsx file that is an .xlsm inside."""
    for element in list(tree.getroot()):
        if element.get("ContentType") == WITH_MACROS:
            element.set("ContentType", WITHOUT_MACROS)
        elif _is_macro(element.get("PartName") or element.get("Target") or ""):
            tree.getroot().remove(element)
    return tree


def _is_macro(part: str) -> bool:
    return posixpath.basename(part).startswith("vbaProject")


def _serialised(tree: Any) -> bytes:
    return etree.tostring(tree, xml_declaration=True, encoding="UTF-8", standalone=True)
