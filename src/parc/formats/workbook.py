"""The tables in an xlsx workbook."""

import logging
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.utils.cell import get_column_letter

from parc.errors import ParcError
from parc.formats.data_rows import data_rows
from parc.formats.file import TableFile
from parc.formats.header import HEADER_LINES, find_header, log_skipped_lines, names, no_header
from parc.formats.table import Chunk, Record, Sheet, Table, as_text, in_chunks, reach
from parc.formats.workbook_cells import is_prose, value_of
from parc.formats.workbook_parts import FORMULA_TAG, awaits_calculation, part_has, readable, totals_rows
from parc.text import name_key

RECALCULATE = "open the workbook in a spreadsheet program, recalculate it and save it."
NO_SAVED_VALUE = f"%s: formulas such as %s have no saved value, and are read as empty. If that is wrong, {RECALCULATE}"
NEVER_CALCULATED = f"%s: formulas such as %s are read as 0, and may never have been calculated. If so, {RECALCULATE}"
BESIDE_THE_TABLE = "%s: cells such as %s are beside the table, and are not read. To read a column, give it a name."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workbook:
    """It is loaded once for all its sheets, as its shared strings are held in memory."""

    file: TableFile

    @cached_property
    def with_values(self) -> Any:
        return openpyxl.load_workbook(self.file.path, read_only=True, data_only=True, keep_links=False)

    @cached_property
    def with_formulas(self) -> Any:
        return openpyxl.load_workbook(self.file.path, read_only=True, data_only=False, keep_links=False)

    def visible_sheets(self) -> list[SheetReader]:
        sheets = [sheet for sheet in self.with_values.worksheets if sheet.sheet_state == "visible"]
        if not sheets:
            raise ParcError(f"{self.file.name} has no visible sheet. Unhide the one with the texts.")
        return [SheetReader(self.file, self, sheet) for sheet in sheets]

    def sheet_named(self, title: str) -> SheetReader:
        for sheet in self.with_values.worksheets:
            if name_key(sheet.title) == name_key(title):
                return SheetReader(self.file, self, sheet)
        titles = ", ".join(sheet.title for sheet in self.with_values.worksheets)
        raise ParcError(f"{self.file.name} has no sheet {title!r}. Its sheets are: {titles}.")


def open_sheets(file: TableFile, titles: Sequence[str], all_sheets: bool) -> list[Table]:
    """With no `titles`, the visible sheets that have the text column. Several are an error, unless `all_sheets`."""
    with readable(file):
        book = Workbook(file)
        if titles:
            readers = [book.sheet_named(title) for title in {name_key(title): title for title in titles}.values()]
        else:
            readers = _with_text_column(file, book.visible_sheets(), all_sheets)
        if len(readers) > 1:
            readers = [reader.named_in_messages() for reader in readers]
        return [_table(reader) for reader in readers]


def _with_text_column(file: TableFile, readers: list[SheetReader], all_sheets: bool) -> list[SheetReader]:
    found = [reader for reader in readers if reader.header]
    if not found:
        naming = [reader for reader in readers if any(names(cells, file.text_column) for _, cells in reader.top)]
        raise no_header(file, (naming or readers)[0].top)
    if len(found) > 1 and not all_sheets:
        remedy = file.remedy("Save one of them as a file of its own", "choose one", "sheet")
        if "all_sheets" in file.options:
            remedy = f"Choose among them with {file.options['sheet']}, or take all with {file.options['all_sheets']}."
        raise ParcError(f"{file.name} has a column {file.text_column!r} on several sheets ({_titles(found)}). {remedy}")
    if all_sheets and (others := [reader for reader in readers if not reader.header]):
        log.warning("%s: sheets with no column %r are skipped: %s.", file.name, file.text_column, _titles(others))
    return found


def _titles(readers: list[SheetReader]) -> str:
    return ", ".join(reader.sheet.title for reader in readers)


def _table(reader: SheetReader) -> Table:
    file = reader.file
    if reader.header is None:
        raise no_header(file, reader.top)
    header_row, cells = reader.header
    log_skipped_lines(file, reader.top, header_row)
    header = [as_text(cell) or "" for cell in cells[: reach(cells)]]
    sheet = Sheet(reader.sheet.title, reader.part, header_row, reader.hidden_columns(len(header)))

    def read() -> Iterator[Chunk]:
        with readable(file):
            yield from in_chunks(data_rows(file, header, reader.rows_under(header_row, header)), len(header))

    return Table(file, "xlsx", header, read, sheet=sheet)


@dataclass
class SheetReader:
    file: TableFile
    book: Workbook
    sheet: Any
    warned: set[str] = field(default_factory=set)  # a sheet is read more than once

    @property
    def part(self) -> str:
        return self.sheet._worksheet_path  # openpyxl has no public name for it

    @cached_property
    def top(self) -> list[Record]:
        return list(islice(self.values(), HEADER_LINES))

    @cached_property
    def header(self) -> Record | None:
        return find_header(self.top, self.file.text_column)

    def named_in_messages(self) -> SheetReader:
        return replace(self, file=replace(self.file, shown_as=f"{self.file.name} (sheet {self.sheet.title})"))

    def values(self) -> Iterator[Record]:
        for number, cells in enumerate(_rows(self.sheet), 1):
            yield number, [value_of(cell) for cell in cells]

    def records(self) -> Iterator[Record]:
        """A formula is its saved value. With none, it is an empty cell."""
        if self._formulas is None:
            yield from self.values()
            return
        for number, (saved, typed) in enumerate(zip(_rows(self.sheet), _rows(self._formulas), strict=True), 1):
            yield number, [self._value(*both) for both in zip(saved, typed, strict=True)]

    def rows_under(self, header_row: int, header: list[str]) -> Iterator[Record]:
        """Without a totals row, or any cells to the right of the header."""
        width = len(header)
        text_column = next(at for at, name in enumerate(header, 1) if names([name], self.file.text_column))
        with zipfile.ZipFile(self.file.path) as archive:
            totals = totals_rows(archive, self.part, text_column)
        for number, cells in islice(self.records(), header_row, None):
            if number in totals:
                continue
            if reach(cells) > width:
                self._warn_once(BESIDE_THE_TABLE, f"{get_column_letter(reach(cells))}{number}")
            yield number, cells[:width]

    def hidden_columns(self, width: int) -> frozenset[int]:
        hidden: set[int] = set()
        with zipfile.ZipFile(self.file.path) as archive, archive.open(self.part) as xml:
            for _, element in etree.iterparse(xml, ["start"], tag=["{*}col", "{*}sheetData"]):
                if element.tag.endswith("sheetData"):
                    break
                if element.get("hidden") in ("1", "true") or float(element.get("width", 1)) == 0:
                    hidden.update(range(int(element.get("min")) - 1, min(width, int(element.get("max")))))
        return frozenset(hidden)

    def _value(self, saved: Any, typed: Any) -> Any:
        if typed.data_type != "f":
            return value_of(saved)
        if saved.data_type != "n":
            return "" if saved.value is None else value_of(saved)
        may_be_placeholder = saved.value == 0 and self._awaits_calculation
        if saved.value is not None and not may_be_placeholder:
            return value_of(saved)
        if isinstance(typed.value, str) and is_prose(typed.value):
            return typed.value
        if may_be_placeholder:
            self._warn_once(NEVER_CALCULATED, typed.coordinate)
            return value_of(saved)
        self._warn_once(NO_SAVED_VALUE, typed.coordinate)
        return ""

    def _warn_once(self, message: str, cell: str) -> None:
        if message not in self.warned:
            self.warned.add(message)
            log.warning(message, self.file.name, cell)

    @cached_property
    def _awaits_calculation(self) -> bool:
        with zipfile.ZipFile(self.file.path) as archive:
            return awaits_calculation(archive)

    @cached_property
    def _formulas(self) -> Any:
        """The sheet with formulas in the place of their values. None if it has none, which saves reading it twice."""
        with zipfile.ZipFile(self.file.path) as archive:
            has_formulas = part_has(archive, self.part, FORMULA_TAG)
        return self.book.with_formulas[self.sheet.title] if has_formulas else None


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    return sheet.iter_rows()
