"""The rows of a delimited file, such that a stray quotation mark never quietly joins several of them into one."""

import csv
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from parc.errors import ParcError
from parc.formats.file import MAX_LINE, TableFile
from parc.formats.table import Record, filled_columns, reach

LONG_CELL = 20  # lines; a longer cell gets a warning, whatever it holds
# How many rows one cell may seem to swallow. A few happen by chance.
ROWS_TO_WARN = 2
ROWS_TO_REFUSE = 5
ROWS_TO_REFUSE_IN_ONE_COLUMN = 100  # where any line looks like a row
# A program that quotes its cells doubles such a mark.
LONE_QUOTE = re.compile(r'[^\t"]"[^\t"\r\n]')

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dialect:
    separator: str
    header_line: int
    tabbed: bool  # a TSV, though it may have only one column
    spaced: bool = False  # a space follows each separator
    quoted: bool = True

    def lines(self, file: TableFile) -> Iterator[str]:
        return islice(file.lines(), self.header_line - 1, None)

    def reader(self, file: TableFile) -> Any:
        return csv.reader(
            self.lines(file),
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=True,
        )


@dataclass(frozen=True)
class Span:
    """Lines that quotation marks swallow."""

    lines: int = 0  # that are not empty
    rows: int = 0  # that would be whole rows, were the marks text

    def __add__(self, other: Span) -> Span:
        return Span(self.lines + other.lines, self.rows + other.rows)

    @property
    def is_mostly_rows(self) -> bool:
        return self.rows > 0 and self.rows >= self.lines / 2


class SpanReader:
    """Looks again at a row's lines as they were typed. It only moves forwards, and reads nothing until it is asked."""

    def __init__(self, file: TableFile, dialect: Dialect, header: Sequence[str]) -> None:
        self.dialect = dialect
        self.width = reach(header)
        self._lines = dialect.lines(file)
        self._next_line = dialect.header_line

    def span(self, start: int, stop: int, cells: Sequence[str]) -> Span:
        """`cells` are what the lines from `start` up to `stop` give when they are joined."""
        typed = list(islice(self._lines, start - self._next_line, stop - self._next_line))
        self._next_line = stop
        filled = [line for line in typed if not line.isspace()]
        is_long = len(typed) > LONG_CELL
        candidates = filled
        if typed[-1].endswith("\r\n") and not is_long:  # Excel ends a row so, and a line inside a cell with \n alone
            candidates = [line for line in filled if line.endswith("\r\n")]
        # Some files leave out a row's last cells. Prose has so few tabs that one on line after line is enough.
        narrowest = 2 if is_long and self.dialect.tabbed else max(2, len(cells))
        rows = sum(self._is_row(line, min(narrowest, self.width)) for line in candidates)
        own = min(rows, 1)  # the row's own line is no evidence
        return Span(len(filled) - own, rows - own)

    def _is_row(self, line: str, narrowest: int) -> bool:
        separator = self.dialect.separator
        if not (self.dialect.tabbed or self.dialect.spaced):
            line = line.replace(f"{separator} ", " ")  # prose has a space after its commas
        cells = line.split(separator)
        if len(cells) < narrowest or reach(cells) > self.width:
            return False
        is_verse = not self.dialect.tabbed and self.width > 1 and len(filled_columns(cells)) == 1  # it ends in a comma
        return not is_verse


@dataclass
class RecordReader:
    file: TableFile
    dialect: Dialect
    has_warned: bool = False  # a file is read more than once

    def records(self) -> Iterator[Record]:
        """The header, and the rows under it."""
        reader = self.dialect.reader(self.file)
        first = line = self.dialect.header_line
        try:
            header = next(reader)
            yield line, header
            spans = SpanReader(self.file, self.dialect, header)
            line = first + reader.line_num
            for cells in reader:
                next_line = first + reader.line_num
                if next_line - line > ROWS_TO_WARN:
                    self._check(line, next_line, cells, spans)
                yield line, cells
                line = next_line
        except csv.Error as error:
            raise _malformed(self.file, line, error) from None

    def _check(self, start: int, stop: int, cells: Sequence[str], spans: SpanReader) -> None:
        span = spans.span(start, stop, cells)
        rows = span.rows if span.is_mostly_rows else 0
        if spans.width > 1 and rows >= ROWS_TO_REFUSE:
            raise _stray_quote(self.file, start)
        if self.dialect.tabbed and rows >= ROWS_TO_REFUSE_IN_ONE_COLUMN:
            raise _stray_quote(self.file, start)
        if not self.has_warned and (rows >= ROWS_TO_WARN or stop - start > LONG_CELL):
            self.has_warned = True
            log.warning(
                "%s, line %d: quotation marks join %d lines into one row. If they are rows of their own, remove the "
                "marks. Later cells of this kind are not named.",
                self.file.name,
                start,
                stop - start,
            )


def is_quoted(file: TableFile, dialect: Dialect) -> bool:
    """Some programs quote a TSV's cells as in CSV, and others write quotation marks as they are."""
    survey = _survey(file, dialect)
    if survey.first_joined is None:
        return survey.first_malformed is None
    if not survey.joined.is_mostly_rows:
        if survey.first_malformed is not None:
            raise _stray_quote(file, survey.first_malformed)
        return True
    if survey.first_malformed is not None or any(map(LONE_QUOTE.search, dialect.lines(file))):
        return False
    if survey.width == 1:
        return True
    raise _stray_quote(file, survey.first_joined)


@dataclass
class _Survey:
    """What reading a TSV with quoting comes upon."""

    width: int = 0
    joined: Span = Span()  # all the rows with a tab or a line break in a cell
    first_joined: int | None = None
    first_malformed: int | None = None


def _survey(file: TableFile, dialect: Dialect) -> _Survey:
    reader = dialect.reader(file)
    try:
        spans = SpanReader(file, dialect, next(reader))
    except csv.Error:
        return _Survey(first_malformed=dialect.header_line)
    survey = _Survey(spans.width)
    while True:
        start = dialect.header_line + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return survey
        except csv.Error:
            survey.first_malformed = survey.first_malformed or start
            continue
        stop = dialect.header_line + reader.line_num
        if stop - start > 1 or "\t" in "".join(cells):
            survey.joined += spans.span(start, stop, cells)
            survey.first_joined = survey.first_joined or start


def _malformed(file: TableFile, line: int, error: csv.Error) -> ParcError:
    if "field limit" in str(error):
        return ParcError(
            f"{file.name}, line {line}: a cell is over the limit of {MAX_LINE:,} characters. "
            "Split it, or close the quotation mark that opens it."
        )
    return ParcError(
        f"{file.name}, line {line}: a quotation mark is out of place ({error}). "
        "Put the whole cell in quotation marks, and double those inside it."
    )


def _stray_quote(file: TableFile, line: int) -> ParcError:
    return ParcError(
        f"{file.name}, line {line}: a quotation mark here may open a cell of several lines, or be part of the text. "
        "Remove it if it is text, or else save the table as xlsx or JSON Lines."
    )
