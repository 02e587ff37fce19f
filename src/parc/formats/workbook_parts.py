"""What a workbook's zip archive holds that openpyxl does not tell, and the error for a damaged one."""

import posixpath
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from zipfile import ZipFile

from lxml import etree
from openpyxl.utils.cell import range_boundaries

from parc.errors import ParcError
from parc.formats.file import TableFile

CONTENT_TYPES = "[Content_Types].xml"
FORMULA_TAG = re.compile(rb"<(?:\w+:)?f[ >]")


def table_parts(archive: ZipFile, sheet: str) -> set[str]:
    """The definitions of the ranges on this sheet that are formatted as tables."""
    folder, name = posixpath.split(sheet)
    relations = f"{folder}/_rels/{name}.rels"
    if relations not in archive.namelist():
        return set()
    links = etree.fromstring(archive.read(relations))
    targets = [link.get("Target") for link in links if link.get("Type", "").endswith("/table")]
    parts = {posixpath.normpath(posixpath.join(folder, target)).lstrip("/") for target in targets}
    return parts & set(archive.namelist())


def totals_rows(archive: ZipFile, sheet: str, column: int) -> set[int]:
    """Those of the formatted tables that cover `column`, which counts from 1."""
    rows: set[int] = set()
    for part in table_parts(archive, sheet):
        table = etree.fromstring(archive.read(part))
        left, _, right, bottom = range_boundaries(table.get("ref"))
        if left <= column <= right and int(table.get("totalsRowCount", 0)):
            rows.add(bottom)
    return rows


def part_has(archive: ZipFile, part: str, *patterns: re.Pattern[bytes]) -> bool:
    """Whether its XML has a match for any of them, without parsing it."""
    with archive.open(part) as xml:
        before = b""
        for block in iter(partial(xml.read, 1 << 20), b""):
            text = before + block
            if any(pattern.search(text) for pattern in patterns):
                return True
            before = b"<" + block.rpartition(b"<")[2]  # the last tag, with its text so far
    return False


def awaits_calculation(archive: ZipFile) -> bool:
    """A library that cannot calculate formulas asks the program that opens the workbook to."""
    books = [name for name in archive.namelist() if posixpath.basename(name) == "workbook.xml"]
    settings = [one for name in books for one in etree.fromstring(archive.read(name)).iter("{*}calcPr")]
    return any(one.get("fullCalcOnLoad") in ("1", "true") for one in settings)


@contextmanager
def readable(file: TableFile) -> Iterator[None]:
    warnings.filterwarnings("ignore", module="openpyxl")  # of features that it would lose, were it to save
    try:
        yield
    except ParcError, PermissionError:
        raise
    except Exception as error:  # damage shows as an error of the zip, XML or openpyxl code, with no base class
        raise ParcError(
            f"{file.name} is not a readable xlsx workbook ({type(error).__name__}). Save it again, with no password."
        ) from None
