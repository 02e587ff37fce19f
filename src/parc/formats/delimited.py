"""CSV, TSV and their relatives: finding the separator, and reading the rows."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from parc.errors import ParcError
from parc.formats.file import MAX_LINE, TableFile
from parc.formats.header import find_header, names, names_another_of_ours, no_header
from parc.formats.quoting import Dialect, is_quoted, records
from parc.formats.table import Chunk, Record, Table, data_rows, in_chunks, is_filled

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"  # in a table of one column, a comma is text

csv.field_size_limit(MAX_LINE)


@dataclass(frozen=True)
class Split:
    """A file's first lines, cut at one separator."""

    separator: str
    rows: list[Record]

    @classmethod
    def of(cls, lines: Iterable[str], separator: str) -> "Split":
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

    @property
    def widths(self) -> list[int]:
        return [len(cells) for _, cells in self.rows if any(map(is_filled, cells))]

    def is_header(self, header: Sequence[str], column: str, kind: str | None) -> bool:
        """For a file whose name does not say that it is a table: "call, text, or write" is a sentence."""
        if len(header) == 1:
            return False
        if self.separator == "\t" or kind is None and names_another_of_ours(header, column):
            return True
        as_wide = self.widths.count(len(header))
        return as_wide >= (3 if kind == "txt" else 2) and as_wide > len(self.widths) / 2


def open_delimited(file: TableFile, top: list[str], kind: str | None, two_fields_a_line: bool) -> Table | None:
    """`kind` is what the suffix says: csv, tsv, txt, or None. Returns None for what is only lines of text."""
    splits = [Split.of(top, separator) for separator in SEPARATORS]
    found = []
    for split in splits:
        if header := find_header(split.rows, file.text_column):
            line, cells = header
            piped_column = kind is None and line == 1 and len(cells) == 1
            if kind in ("csv", "tsv") or piped_column or split.is_header(cells, file.text_column, kind):
                found.append((line, cells, split.separator))
    if found:
        line, cells, separator = min(found, key=lambda one: _rank(one[0], one[1], file.text_column))
        tabbed = separator == "\t" if len(cells) > 1 else kind == "tsv"
        return _table(file, Dialect(separator if len(cells) > 1 else NO_SEPARATOR, line), top[line - 1], tabbed)
    if kind in ("csv", "tsv"):
        if not "".join(top).strip():
            raise ParcError(f"{file.name} is empty. It needs a header with the column {file.text_column!r}, and rows.")
        raise no_header(file, max(splits, key=lambda split: split.widths[:1] + [sum(split.widths)]).rows)
    for split in splits:
        if not two_fields_a_line and _is_table(split, top, file.text_column, kind):
            raise no_header(file, split.rows)
    return None


def _rank(line: int, header: Sequence[str], column: str) -> tuple[bool, int, int]:
    """The surest header first, and of those the highest, under the separator that splits it most."""
    return not names_another_of_ours(header, column), line, -len(header)


def _is_table(split: Split, top: list[str], column: str, kind: str | None) -> bool:
    """Whether lines with no header are too regular to be sentences, so that labelling them whole would be a mistake."""
    if len(split.widths) < (3 if kind == "txt" else 2) or len(set(split.widths)) > 1 or split.widths[0] < 2:
        return False
    if any(names(cells, column) for _, cells in split.rows):
        return True
    if len(split.widths) < 3 or kind == "txt" and split.separator != "\t":
        return False
    return f"{split.separator} " not in top[0]


def _table(file: TableFile, dialect: Dialect, header_line: str, tabbed: bool) -> Table:
    after_separators = next(csv.reader([header_line], delimiter=dialect.separator))[1:]
    if after_separators and all(cell.startswith(" ") for cell in after_separators):
        dialect = replace(dialect, spaced=True)
    if tabbed and not is_quoted(file, dialect):
        dialect = replace(dialect, quoted=False)
    _, header = next(records(file, dialect))

    def read() -> Iterator[Chunk]:
        return in_chunks(data_rows(file, header, islice(records(file, dialect), 1, None)), len(header))

    return Table(file, "tsv" if tabbed else "csv", list(header), read)
