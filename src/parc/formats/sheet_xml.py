"""Add columns to a worksheet's XML, a row at a time. Rows and columns count from 1, as they do there."""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import IO, Any

from lxml import etree
from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries

from parc.formats.table import Record

WIDTH = "18"  # of our columns, in characters
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


@dataclass(frozen=True)
class AddedColumns:
    first: int
    names: Sequence[str]
    header_row: int

    @property
    def last(self) -> int:
        return self.first + len(self.names) - 1


def first_free_column(xml: IO[bytes], header_row: int) -> int:
    """The column from which nothing is filled in or merged, in the header's row or under it."""
    used = 0
    row_number = 0
    for _, element in etree.iterparse(xml, tag=["{*}row", "{*}mergeCell"], huge_tree=True):
        if element.tag.endswith("mergeCell"):
            _, _, right, bottom = range_boundaries(element.get("ref"))
            if bottom is None or bottom >= header_row:
                used = max(used, right or 0)
            continue
        row_number = _number_of(element, row_number)
        if row_number >= header_row:
            used = max([used, *(column for column, cell in _cells(element) if len(cell))])
        _discard(element)
    return used + 1


def add_columns(old: IO[bytes], new: IO[bytes], added: AddedColumns, rows: Iterable[Record]) -> None:
    events = etree.iterparse(old, ["start", "end"], huge_tree=True, remove_comments=True, remove_pis=True)
    _, sheet = next(events)
    with etree.xmlfile(new, encoding="UTF-8") as writer:
        writer.write_declaration(standalone=True)
        with writer.element(sheet.tag, sheet.attrib, sheet.nsmap):
            for event, element in events:
                if element.getparent() is not sheet:
                    continue
                if event == "start" and element.tag.endswith("sheetData"):
                    if sheet.find("{*}cols") is None:
                        writer.write(_with_our_widths(sheet.makeelement(_tag(sheet, "cols"), nsmap=sheet.nsmap), added))
                    with writer.element(element.tag, element.attrib):
                        for row in _filled_rows(_rows_of(events, element), added, rows):
                            writer.write(row)
                elif event == "end":
                    writer.write(_adjusted(element, added))


def widened(reference: str, added: AddedColumns, from_any_row: bool = False) -> str:
    """A range that starts at the header and ends beside our columns, with them in it. Any other, as it is."""
    left, top, right, bottom = range_boundaries(reference)
    if right != added.first - 1 or not (from_any_row or top == added.header_row):
        return reference
    return f"{get_column_letter(left)}{top or ''}:{get_column_letter(added.last)}{bottom or ''}"


def _rows_of(events: Iterator[tuple[str, Any]], data: Any) -> Iterator[Any]:
    for event, element in events:
        if element is data:
            return
        if event == "end" and element.getparent() is data:
            yield element
            _discard(element)


def _filled_rows(rows: Iterable[Any], added: AddedColumns, records: Iterable[Record]) -> Iterator[Any]:
    records = iter(records)
    waiting = next(records, None)
    number = 0
    for row in rows:
        number = _number_of(row, number)
        if number == added.header_row:
            _fill(row, number, added.first, added.names, style_like_last=True)
        elif waiting and waiting[0] == number:
            _fill(row, number, added.first, waiting[1])
            waiting = next(records, None)
        yield row
    assert waiting is None


def _fill(row: Any, number: int, first: int, values: Sequence[Any], style_like_last: bool = False) -> None:
    """Our cells take the place of any that are there only for their formatting."""
    cells = dict(_cells(row))
    before = [cell for column, cell in cells.items() if column < first]
    style = before[-1].get("s") if style_like_last and before else None
    row.attrib.pop("spans", None)
    for column, cell in cells.items():
        if first <= column < first + len(values):
            row.remove(cell)
        elif column >= first:
            cell.set("r", f"{get_column_letter(column)}{number}")
    place = len(before)
    for column, value in enumerate(values, first):
        if value is not None:
            cell = _cell(row, f"{get_column_letter(column)}{number}", value)
            if style:
                cell.set("s", style)
            row.insert(place, cell)
            place += 1


def _cell(row: Any, reference: str, value: Any) -> Any:
    cell = row.makeelement(_tag(row, "c"), r=reference)
    if isinstance(value, str):
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, _tag(row, "is")), _tag(row, "t"), {XML_SPACE: "preserve"})
        text.text = NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    elif isinstance(value, bool):
        cell.set("t", "b")
        etree.SubElement(cell, _tag(row, "v")).text = str(int(value))
    else:
        etree.SubElement(cell, _tag(row, "v")).text = repr(value)
    return cell


def _adjusted(element: Any, added: AddedColumns) -> Any:
    name = etree.QName(element).localname
    if name == "dimension":
        left, top, right, bottom = range_boundaries(element.get("ref"))
        corner = f"{get_column_letter(max(right or 0, added.last))}{bottom or 1}"
        element.set("ref", f"{get_column_letter(left or 1)}{top or 1}:{corner}")
    elif name == "autoFilter" and element.get("ref"):
        element.set("ref", widened(element.get("ref"), added))
    elif name == "cols":
        _with_our_widths(element, added)
    return element


def _with_our_widths(columns: Any, added: AddedColumns) -> Any:
    """Some people hide all the columns that they do not use, so ours are cut out of any range that covers them."""
    ours = columns.makeelement(
        _tag(columns, "col"), min=str(added.first), max=str(added.last), width=WIDTH, customWidth="1"
    )
    ranges = [ours]
    for theirs in columns:
        low = int(theirs.get("min"))
        high = int(theirs.get("max"))
        for start, end in ((low, min(high, added.first - 1)), (max(low, added.last + 1), high)):
            if start <= end:
                ranges.append(deepcopy(theirs))
                ranges[-1].attrib.update({"min": str(start), "max": str(end)})
    columns[:] = sorted(ranges, key=lambda one: int(one.get("min")))
    return columns


def _cells(row: Any) -> Iterator[tuple[int, Any]]:
    """A cell with no reference follows the one before it."""
    column = 0
    for cell in row.iterchildren("{*}c"):
        reference = cell.get("r")
        column = column_index_from_string(reference.rstrip("0123456789")) if reference else column + 1
        yield column, cell


def _number_of(row: Any, previous: int) -> int:
    return int(row.get("r", previous + 1))


def _tag(element: Any, name: str) -> str:
    """`name`, in the element's namespace."""
    return element.tag[: element.tag.rfind("}") + 1] + name


def _discard(element: Any) -> None:
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]
