"""The table in an xlsx workbook."""

import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any

import openpyxl
from lxml import etree

from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.header import HEADER_LINES, find_header, names, no_header
from parc.formats.table import Chunk, Record, Sheet, Table, as_text, data_rows, in_chunks, is_filled
from parc.formats.workbook_cells import is_prose, value_of
from parc.text import name_key

FORMULA_TAG = re.compile(rb"<(?:\w+:)?f[ >]")

log = logging.getLogger(__name__)


def open_workbook(file: TableFile) -> Table:
    with _readable(file):
        reader, (header_row, cells) = _find_table(file)
        header = [as_text(cell) or "" for cell in cells]
        while not is_filled(header[-1]):
            header.pop()
        sheet = Sheet(reader.part, header_row, reader.hidden_columns(len(header)))

    def read() -> Iterator[Chunk]:
        with _readable(file):
            yield from in_chunks(data_rows(file, header, islice(reader.records(), header_row, None)), len(header))

    return Table(file, "xlsx", header, read, sheet=sheet)


def _find_table(file: TableFile) -> tuple["SheetReader", Record]:
    sheets = _load(file, values=True).worksheets
    if file.sheet is not None:
        chosen = [sheet for sheet in sheets if name_key(sheet.title) == name_key(file.sheet)]
    else:
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    if not chosen:
        titles = ", ".join(sheet.title for sheet in sheets)
        raise ParcError(f"{file.name} has no sheet {file.sheet!r}. Its sheets are: {titles}.")
    readers = [SheetReader(file, sheet) for sheet in chosen]
    tops = [list(islice(reader.values(), HEADER_LINES)) for reader in readers]
    headers = [find_header(top, file.text_column) for top in tops]
    found = [(reader, header) for reader, header in zip(readers, headers, strict=True) if header]
    if not found:
        naming = [top for top in tops if any(names(cells, file.text_column) for _, cells in top)]
        raise no_header(file, (naming or tops)[0])
    if len(found) > 1:
        titles = ", ".join(reader.sheet.title for reader, _ in found)
        remedy = file.remedy("Save one of them as a file of its own", "choose one", "sheet")
        raise ParcError(f"{file.name} has a column {file.text_column!r} on several sheets ({titles}). {remedy}")
    return found[0]


@dataclass
class SheetReader:
    file: TableFile
    sheet: Any
    has_warned: bool = False

    @property
    def part(self) -> str:
        return self.sheet._worksheet_path  # openpyxl has no public name for it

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
        if typed.data_type != "f" or saved.value is not None:
            return value_of(saved)
        was_calculated = saved.data_type != "n"
        if was_calculated:
            return ""
        if isinstance(typed.value, str) and is_prose(typed.value):
            return typed.value
        if not self.has_warned:
            self.has_warned = True
            log.warning(
                "%s: formulas such as %s have no saved value, and are read as empty. If they should have one, open "
                "the workbook in a spreadsheet program and save it.",
                *(self.file.name, typed.coordinate),
            )
        return ""

    @cached_property
    def _formulas(self) -> Any:
        """The sheet with formulas in the place of their values. None if it has none, which saves reading it twice."""
        with zipfile.ZipFile(self.file.path) as archive, archive.open(self.part) as xml:
            before = b""
            for block in iter(partial(xml.read, 1 << 20), b""):
                if FORMULA_TAG.search(before + block):
                    return _load(self.file, values=False)[self.sheet.title]
                before = block[-64:]
        return None


def _load(file: TableFile, values: bool) -> Any:
    return openpyxl.load_workbook(file.path, read_only=True, data_only=values, keep_links=False)


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    return sheet.iter_rows()


@contextmanager
def _readable(file: TableFile) -> Iterator[None]:
    warnings.filterwarnings("ignore", module="openpyxl")  # of features that it would lose, were it to save
    try:
        yield
    except (ParcError, PermissionError):
        raise
    except Exception as error:  # damage shows as an error of the zip, XML or openpyxl code, with no base class
        raise ParcError(
            f"{file.name} is not a readable xlsx workbook ({type(error).__name__}). Save it again, with no password."
        ) from None
