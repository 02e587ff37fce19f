"""Read the tables that people really save, a batch of rows at a time."""

import csv
import json
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from parc.data.text import label_key
from parc.errors import ParcError

FORMATS = {
    **{".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".txt": "txt", ".jsonl": "jsonl", ".ndjson": "jsonl"},
    **{".json": "jsonl", ".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx", ".xlsm": "xlsx"},
}
SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"
HEADER_LINES = 50  # how far down the header is looked for
BATCH = 1024

csv.field_size_limit(1 << 26)

Record = tuple[int, Sequence[Any]]  # a row's number as the user's program shows it, and its cells


@dataclass(frozen=True)
class Chunk:
    numbers: Sequence[int]
    columns: list[Any]  # lists, or Arrow arrays where the file has types

    def values(self, column: int) -> list[Any]:
        values = self.columns[column]
        return values.to_pylist() if isinstance(values, pa.Array) else values

    def texts(self, column: int) -> list[str | None]:
        return [as_text(value) for value in self.values(column)]


@dataclass(frozen=True)
class Table:
    name: str
    format: str
    header: list[str]
    chunks: Iterator[Chunk]
    types: pa.Schema | None = None

    def find(self, column: str) -> int | None:
        """The position of a column, whatever the case of its name."""
        found = [at for at, name in enumerate(self.header) if label_key(name) == label_key(column)]
        if len(found) > 1:
            raise ParcError(f"{self.name} has {len(found)} columns named {column!r}. Rename all but one.")
        return found[0] if found else None

    def require(self, column: str, option: str) -> int:
        found = self.find(column)
        if found is None:
            raise _no_column(self.name, column, option, self.header)
        return found


def as_text(value: Any) -> str | None:
    if value is None or value != value:  # NaN is how some programs write an empty cell
        return None
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def open_table(
    path: Path, text_column: str = "text", encoding: str | None = None, sheet: str | None = None, name: str = ""
) -> Table:
    """Open a file by its suffix. With no known suffix it is JSON Lines, a delimited table, or lines of text."""
    name = name or str(path)
    if not path.is_file():
        raise ParcError(f"{name} {'is a folder, not a file' if path.is_dir() else 'does not exist'}. Check the path.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".gz", ".zip", ".docx", ".pdf"):
        raise ParcError(f"{name}: cannot read {path.suffix} files. Save it as CSV, TSV, JSON Lines, Parquet or xlsx.")
    kind = FORMATS.get(path.suffix.lower())
    if kind == "parquet":
        return _parquet(path, name)
    if kind == "xlsx":
        return _workbook(path, name, text_column, sheet)
    file = TextFile(path, name, encoding)
    with file.open() as lines:
        top = list(islice(lines, HEADER_LINES))
    if kind == "jsonl" or kind is None and "".join(top).lstrip().startswith('{"'):
        return _json_lines(file)
    if kind != "txt" and (found := _find_separator(top, text_column)):
        return _delimited(file, *found)
    if kind in ("txt", None):
        return Table(name, "txt", [text_column], _chunks(_plain_lines(file), 1))
    first = next((line.strip() for line in top if line.strip()), None)
    if first is None:
        raise ParcError(f"{name} is empty. It needs a header that names the column {text_column!r}, and rows.")
    raise _no_column(name, text_column, "text-column", [first[:200]])


@dataclass(frozen=True)
class TextFile:
    path: Path
    name: str
    encoding: str | None

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        encoding = "utf-8-sig" if (self.encoding or "utf8").lower().replace("-", "") == "utf8" else self.encoding
        try:
            lines = self.path.open(encoding=encoding, newline="")
        except LookupError:
            raise ParcError(f"Unknown encoding {self.encoding!r}. Try cp1252, latin-1 or utf-16.") from None
        try:
            with lines:
                yield lines
        except UnicodeError:
            raise ParcError(
                f"{self.name} is not {self.encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding with "
                "--encoding (`encoding:` in a config), such as cp1252 or utf-16."
            ) from None


class NoColumn(ParcError):
    pass


def _no_column(name: str, column: str, option: str, header: Sequence[str]) -> NoColumn:
    return NoColumn(
        f"{name} has no column {column!r} (found: {', '.join(header) or 'nothing'}). Rename the column, or name it "
        f"with --{option} (`{option.replace('-', '_')}:` in a config)."
    )


def _names(cells: Iterable[Any], column: str) -> bool:
    return any(isinstance(cell, str) and label_key(cell) == label_key(column) for cell in cells)


def _find_separator(lines: Sequence[str], column: str) -> tuple[int, str] | None:
    """The header is the first line that names the text column, under the separator that splits it most."""
    for skipped, line in enumerate(lines):
        splits = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in SEPARATORS}
        if fitting := [mark for mark, cells in splits.items() if _names(cells, column)]:
            mark = max(fitting, key=lambda mark: len(splits[mark]))
            return skipped, mark if len(splits[mark]) > 1 else NO_SEPARATOR
    return None


def _delimited(file: TextFile, skipped: int, separator: str) -> Table:
    def records(**dialect: Any) -> Iterator[Record]:
        with file.open() as lines:
            reader = csv.reader(islice(lines, skipped, None), delimiter=separator, strict=True, **dialect)
            line = skipped + 1
            try:
                for cells in reader:
                    yield line, cells
                    line = skipped + reader.line_num + 1
            except csv.Error as error:
                raise ParcError(
                    f"{file.name}, line {line}: a quotation mark is out of place ({error}). "
                    "Put the whole cell in quotation marks, and double those inside it."
                ) from None

    with file.open() as lines:
        spaced = f"{separator} " in next(islice(lines, skipped, None))
    dialect: dict[str, Any] = {"skipinitialspace": spaced}
    tabbed = separator == "\t" or separator == NO_SEPARATOR and FORMATS.get(file.path.suffix.lower()) == "tsv"
    if tabbed and not _quoted(records(), records(quoting=csv.QUOTE_NONE)):
        dialect["quoting"] = csv.QUOTE_NONE
    return _with_header(file.name, "tsv" if tabbed else "csv", records(**dialect))


def _quoted(with_quoting: Iterator[Record], literal: Iterator[Record]) -> bool:
    """Whether a TSV uses quoting: it must parse, and not by swallowing lines that are whole rows."""
    try:
        rows = sum(1 for _, cells in with_quoting if cells)
    except ParcError:
        return False
    widths = Counter(len(cells) for _, cells in literal if cells)
    return rows == widths.total() or len(widths) > 1 or 1 in widths


def _with_header(name: str, kind: str, records: Iterator[Record]) -> Table:
    header = [as_text(cell) or "" for cell in next(records)[1]]
    while not header[-1].strip() and kind == "xlsx":
        header.pop()

    def rows() -> Iterator[Record]:
        for number, cells in records:
            if any(_filled(cell) for cell in cells[len(header) :]):
                raise ParcError(
                    f"{name}, line {number}: there are more cells than the header's {len(header)}. "
                    "Give every column a name, and quote text that holds the separator."
                )
            if any(_filled(cell) for cell in cells) or list(cells) == [""]:
                yield number, cells

    return Table(name, kind, header, _chunks(rows(), len(header)))


def _filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _chunks(records: Iterator[Record], width: int) -> Iterator[Chunk]:
    while batch := list(islice(records, BATCH)):
        columns = [[cells[at] if at < len(cells) else None for _, cells in batch] for at in range(width)]
        yield Chunk([number for number, _ in batch], columns)


def _plain_lines(file: TextFile) -> Iterator[Record]:
    with file.open() as lines:
        yield from ((number, [line.rstrip("\r\n")]) for number, line in enumerate(lines, 1))


def _json_lines(file: TextFile) -> Table:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, (line,) in _plain_lines(file):
            if not line.strip():
                continue
            try:
                value = json.loads(line)
                if "\\ud" in line.lower():  # half an emoji, where a text was cut, cannot be written as UTF-8
                    value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
            except (ValueError, RecursionError):
                value = None
            if not isinstance(value, dict):
                raise ParcError(f'{file.name}, line {number}: not a JSON object. Write one {{"text": ...}} a line.')
            yield number, value

    header = list({key: None for _, value in objects() for key in value})
    records = ((number, [value.get(key) for key in header]) for number, value in objects())
    return Table(file.name, "jsonl", header, _chunks(records, len(header)))


def _parquet(path: Path, name: str) -> Table:
    @contextmanager
    def opened() -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
                yield file
        except pa.ArrowException as error:
            raise ParcError(f"{name} is not a readable Parquet file ({error}). Export it again.") from None

    def chunks() -> Iterator[Chunk]:
        start = 1
        with opened() as file:
            for batch in file.iter_batches(BATCH):
                yield Chunk(range(start, start + len(batch)), batch.columns)
                start += len(batch)

    with opened() as file:
        return Table(name, "parquet", file.schema_arrow.names, chunks(), file.schema_arrow)


def _workbook(path: Path, name: str, column: str, sheet: str | None) -> Table:
    import openpyxl

    try:
        values, formulas = (openpyxl.load_workbook(path, read_only=True, data_only=only) for only in (True, False))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise ParcError(f"{name} is not a readable xlsx workbook. Save it again, with no password.") from None

    def records(title: str) -> Iterator[Record]:
        for book in (values, formulas):
            book[title].reset_dimensions()  # some programs state a wrong size
        for number, (shown, typed) in enumerate(zip(values[title].values, formulas[title].values, strict=True), 1):
            # A formula that was never calculated has no value; its text is all there is.
            yield number, [a if a is not None else b for a, b in zip_longest(shown, typed)]

    titles = [page.title for page in values.worksheets]
    chosen = [title for title in titles if sheet is None or label_key(title) == label_key(sheet)]
    if not chosen:
        raise ParcError(f"{name} has no sheet {sheet!r}. Its sheets are: {', '.join(titles)}.")
    tops = {title: [cells for _, cells in islice(records(title), HEADER_LINES)] for title in chosen}
    found = [title for title, top in tops.items() if any(_names(cells, column) for cells in top)]
    if not found:
        filled = ([str(cell) for cell in cells if cell is not None] for cells in tops[chosen[0]])
        raise _no_column(name, column, "text-column", max(filled, key=len, default=[]))  # a title has fewer cells
    if len(found) > 1:
        raise ParcError(
            f"{name} has a column {column!r} on several sheets ({', '.join(found)}). "
            "Choose one with --sheet (`sheet:` in a config)."
        )
    skipped = next(at for at, cells in enumerate(tops[found[0]]) if _names(cells, column))
    return _with_header(name, "xlsx", islice(records(found[0]), skipped, None))
