"""CSV, TSV and their relatives: finding the separator, and reading the rows."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from parc.errors import ParcError
from parc.formats.data_rows import data_rows
from parc.formats.file import MAX_LINE, TableFile
from parc.formats.header import find_header, log_skipped_lines, names, names_another_of_ours, no_header
from parc.formats.quoting import Dialect, RecordReader, is_quoted
from parc.formats.table import Chunk, Record, Table, in_chunks, reach

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"  # in a table of one column, a comma is text

csv.field_size_limit(MAX_LINE)


@dataclass(frozen=True)
class Split:
    """A file's first lines, cut at one separator."""

    separator: str
    rows: list[Record]

    @classmethod
    def of(cls, lines: Iterable[str], separator: str) -> Split:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows: list[Record] = []
        line = 1
        try:
            for cells in reader:
                rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error:  # a cell past the limit, which reading the rows will report
            pass
        return cls(separator, rows)

    def widths(self, under: int = 0) -> list[int]:
        """Of the rows that are not empty, under a line."""
        return [len(cells) for line, cells in self.rows if line > under and reach(cells)]


@dataclass(frozen=True)
class Header:
    split: Split
    line: int
    cells: Sequence[str]

    @property
    def is_one_column(self) -> bool:
        return len(self.cells) == 1


def open_delimited(file: TableFile, top: list[str], kind: str | None, two_fields_a_line: bool) -> Table | None:
    """`kind` is what the suffix says: csv, tsv, txt, or None. Returns None for what is only lines of text."""
    splits = [Split.of(top, separator) for separator in SEPARATORS]
    found = [Header(split, *record) for split in splits if (record := find_header(split.rows, file.text_column))]
    headers = [header for header in found if _heads_a_table(header, file, kind)]
    if headers:
        # A line is one column under any separator that it lacks, so that reading is the last resort.
        header = min(headers, key=lambda one: (one.is_one_column, one.line, -len(one.cells)))
        log_skipped_lines(file, header.split.rows, header.line)
        return _table(file, _dialect(file, header, top[header.line - 1], kind))
    if kind in ("csv", "tsv"):
        if not "".join(top).strip():
            raise ParcError(f"{file.name} is empty. It needs a header with the column {file.text_column!r}, and rows.")
        widest = max(splits, key=lambda split: split.widths()[:1] + [sum(split.widths())])
        raise no_header(file, widest.rows)
    for split in splits:
        if not two_fields_a_line and _is_table(split, top, file, kind):
            raise no_header(file, split.rows)
    return None


def _heads_a_table(header: Header, file: TableFile, kind: str | None) -> bool:
    """Whether it is more than a sentence such as "call, text, or write". A .txt file needs the most evidence."""
    is_named_a_table = kind in ("csv", "tsv")
    if header.is_one_column:
        return is_named_a_table or file.is_utf16() or (kind is None and header.line == 1)
    is_tabbed = header.split.separator == "\t"
    names_ours = names_another_of_ours(header.cells, file.text_column)
    under = header.split.widths(under=header.line)
    if is_named_a_table:
        return header.line == 1 or names_ours or under.count(1) <= len(under) / 2
    if kind is None and header.line == 1 and (is_tabbed or names_ours):
        return True
    width = len(header.cells)
    if under.count(width) <= len(under) / 2:
        return False
    if names_ours and (is_tabbed or _has_a_row_next(header)):
        return True
    every = header.split.widths()
    fewest = 3 if kind == "txt" and not is_tabbed else 2
    return every.count(width) >= fewest and every.count(width) > len(every) / 2


def _has_a_row_next(header: Header) -> bool:
    return next(reach(cells) > 0 for line, cells in header.split.rows if line > header.line)


def _is_table(split: Split, top: list[str], file: TableFile, kind: str | None) -> bool:
    """Whether lines with no header are too regular to be sentences, so that labelling them whole would be a mistake."""
    widths = split.widths()
    if len(widths) < 2:
        return False
    width, count = Counter(widths).most_common(1)[0]
    if width < 2:
        return False
    if split.separator == "\t" and file.is_utf16():
        return count > len(widths) / 2
    if count < len(widths) or (kind == "txt" and count < 3):
        return False
    if any(names(cells, file.text_column) for _, cells in split.rows):
        return True
    if count < 3 or (kind == "txt" and split.separator != "\t"):
        return False
    return f"{split.separator} " not in top[0]


def _dialect(file: TableFile, header: Header, typed_header: str, kind: str | None) -> Dialect:
    if header.is_one_column:
        dialect = Dialect(NO_SEPARATOR, header.line, tabbed=kind in ("tsv", "txt"))
    else:
        separator = header.split.separator
        after_separators = next(csv.reader([typed_header], delimiter=separator))[1:]
        is_spaced = bool(after_separators) and all(cell.startswith(" ") for cell in after_separators)
        dialect = Dialect(separator, header.line, tabbed=separator == "\t", spaced=is_spaced)
    if dialect.tabbed and not is_quoted(file, dialect):
        return replace(dialect, quoted=False)
    return dialect


def _table(file: TableFile, dialect: Dialect) -> Table:
    reader = RecordReader(file, dialect)
    _, header = next(reader.records())

    def read() -> Iterator[Chunk]:
        return in_chunks(data_rows(file, header, islice(reader.records(), 1, None)), len(header))

    return Table(file, "tsv" if dialect.tabbed else "csv", list(header), read)
