"""The rows of a delimited file, such that a stray quotation mark never joins several of them into one."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from parc.errors import ParcError
from parc.formats.file import MAX_LINE, TableFile
from parc.formats.table import Record

LINE_END = re.compile(r"\r\n|\r|\n")
FEWEST_JOINED = 3  # lines of a CSV cell that are whole rows; two happen by chance


@dataclass(frozen=True)
class Dialect:
    separator: str
    header_line: int
    spaced: bool = False  # a space follows each separator
    quoted: bool = True

    def reader(self, file: TableFile) -> Any:
        return csv.reader(
            islice(file.lines(), self.header_line - 1, None),
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=True,
        )


def records(file: TableFile, dialect: Dialect) -> Iterator[Record]:
    """The header, and the rows under it."""
    reader = dialect.reader(file)
    line = dialect.header_line
    width = 0
    try:
        for cells in reader:
            width = width or len(cells)
            next_line = dialect.header_line + reader.line_num
            if next_line - line >= FEWEST_JOINED and _joins_csv_rows(cells, dialect.separator, width):
                raise _stray_quote(file, line)
            yield line, cells
            line = next_line
    except csv.Error as error:
        if "field limit" in str(error):
            raise ParcError(
                f"{file.name}, line {line}: a cell is over the limit of {MAX_LINE:,} characters. "
                "Split it, or close the quotation mark that opens it."
            ) from None
        raise ParcError(
            f"{file.name}, line {line}: a quotation mark is out of place ({error}). "
            "Put the whole cell in quotation marks, and double those inside it."
        ) from None


def is_quoted(file: TableFile, dialect: Dialect) -> bool:
    """Some programs quote a TSV's cells as in CSV, and others write quotation marks as they are."""
    survey = _survey(file, dialect)
    is_regular = survey.unparsed is None and not survey.has_short_rows
    if is_regular and (survey.needs_quotes or survey.joins_whole_rows is None):
        return True
    if survey.unparsed is None and survey.joins_rows is None:
        return True
    literal_widths = {len(cells) for cells in replace(dialect, quoted=False).reader(file) if cells}
    every_line_is_a_row = len(literal_widths) == 1
    if survey.unparsed is not None and (every_line_is_a_row or not (survey.needs_quotes or survey.joins_rows)):
        return False
    if every_line_is_a_row and survey.most_joined_tabs > 1:  # one tab and one line break may well be a cell's own
        return False
    raise _stray_quote(file, survey.joins_whole_rows or survey.joins_rows or survey.unparsed)


@dataclass
class _Survey:
    """What reading a TSV with quoting comes upon. A number is the first such line."""

    unparsed: int | None = None
    joins_rows: int | None = None  # a row whose lines could be rows themselves, if short ones
    joins_whole_rows: int | None = None
    most_joined_tabs: int = 0  # in the cells of such a row
    needs_quotes: bool = False  # some row makes sense in no other way
    has_short_rows: bool = False


def _survey(file: TableFile, dialect: Dialect) -> _Survey:
    survey = _Survey()
    reader = dialect.reader(file)
    rows_end_in_crlf = next(islice(file.lines(), dialect.header_line - 1, None)).endswith("\r\n")
    width = 0
    while True:
        line = dialect.header_line + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return survey
        except csv.Error:
            survey.unparsed = survey.unparsed or line
            continue
        width = width or len(cells)
        survey.has_short_rows |= 0 < len(cells) < width
        text = "".join(cells)
        if not ("\t" in text or "\n" in text or "\r" in text):
            continue
        widths = _line_widths(cells, dialect.separator)
        breaks_as_rows_do = len(widths) > 1 and (not rows_end_in_crlf or "\r\n" in text)
        if width == 1 or "\t" not in text or max(widths) > width or not breaks_as_rows_do:
            survey.needs_quotes |= len(cells) == width
            continue
        survey.joins_rows = survey.joins_rows or line
        if widths.count(width) >= 2:
            survey.joins_whole_rows = survey.joins_whole_rows or line
            survey.most_joined_tabs = max(survey.most_joined_tabs, text.count("\t"))


def _joins_csv_rows(cells: Sequence[str], separator: str, width: int) -> bool:
    """Prose has a space after its commas, and not the same number of them on every line."""
    if separator == "\t" or width == 1:
        return False
    middle_lines = LINE_END.split(separator.join(cells))[1:-1]
    widths = _line_widths(cells, separator)
    is_prose = any(f"{separator} " in line for line in middle_lines)
    return not is_prose and max(widths) <= width and widths.count(width) >= FEWEST_JOINED


def _line_widths(cells: Sequence[str], separator: str) -> list[int]:
    """How many cells each line of a row would have if quotation marks meant nothing."""
    return [line.count(separator) + 1 for line in LINE_END.split(separator.join(cells))]


def _stray_quote(file: TableFile, line: int | None) -> ParcError:
    return ParcError(
        f"{file.name}, line {line}: a quotation mark here may open a cell of several lines, or be part of the text. "
        "Remove it if it is text, or else save the table as xlsx or JSON Lines."
    )
