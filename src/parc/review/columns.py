"""Some columns of a large table, quickly.

A file as `parc classify` wrote it is parsed in native code. At the first sign of anything else, the reader that all
other input goes through takes over, so the rows and the errors are that reader's.
"""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import batched, islice
from operator import attrgetter
from types import NoneType
from typing import Any

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from parc.datasets.label_sets import SEPARATOR
from parc.formats.file import TableFile
from parc.formats.header import names
from parc.formats.parquet import READ_OPTIONS
from parc.formats.reading import FORMATS, open_table
from parc.formats.table import Chunk, FileVersion, Table, as_text, as_text_unless_error
from parc.text import name_key
lazy from parc.formats.workbook_values import bare_rows

BLOCK_BYTES = 1 << 22
BATCH_ROWS = 1 << 15
BATCH_BYTES = 1 << 24
SURVEYED_LINES = 1000
LONE_QUOTE = re.compile(rb'"(?<=[^\t\n"]")[^\t"\r\n]')  # the mark comes first, which makes the search quick

Frames = Iterator[pl.DataFrame]


class Irregular(Exception):
    """The file is not as it was written, or its rows are too long for a large batch."""


@dataclass(frozen=True)
class ColumnReader:
    table: Table
    quick: Callable[[Sequence[int]], Frames] | None = None

    @classmethod
    def open(cls, file: TableFile) -> ColumnReader:
        kind = FORMATS.get(file.path.suffix.lower())
        found = None
        if kind in ("csv", "tsv", "jsonl") and file.path.is_file() and file.encoding is None and file.sheet is None:
            found = _json_lines(file) if kind == "jsonl" else _delimited(file)
        if found:
            return found
        return cls.of(open_table(file))

    @classmethod
    def of(cls, table: Table) -> ColumnReader:
        quick = {"parquet": _parquet_frames, "xlsx": _sheet_frames}.get(table.format)
        return cls(table, partial(quick, table) if quick else None)

    def batches(self, positions: Sequence[int]) -> Frames:
        """The columns at `positions`, named by those, without the rows where the first is blank.

        A column holds strings, or floats if the file has them.
        """
        done = 0
        if self.quick:
            assert self.table.version
            try:
                with self.table.version.unchanged():
                    for frame in _read_ahead(_in_batches(map(_filled, self.quick(positions)))):
                        done += len(frame)
                        yield frame
                return
            except Irregular, pa.ArrowException, OSError, msgspec.DecodeError, UnicodeError, RecursionError:
                pass
        for frame in _in_batches(_filled(_frame_of(chunk, positions)) for chunk in self.table.chunks()):
            yield frame[done:]
            done = max(0, done - len(frame))


def _read_ahead(frames: Frames) -> Frames:
    """Another thread reads the next frame while this one is worked on."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, frames, None)
        while (frame := coming.result()) is not None:
            coming = thread.submit(next, frames, None)
            yield frame


def _frame_of(chunk: Chunk, positions: Sequence[int]) -> pl.DataFrame:
    return pl.DataFrame({str(at): _series(chunk.columns[at]) for at in positions})


def _series(cells: Any) -> pl.Series:
    if isinstance(cells, pa.Array):
        if cells.type in (pa.string(), pa.large_string(), pa.float64()):
            return pl.Series(cells)
        if pa.types.is_list(cells.type) and cells.type.value_type == pa.string():
            return pl.Series(cells).list.join(SEPARATOR)
        cells = cells.to_pylist()
    types = set(map(type, cells)) - {NoneType}
    if types == {float}:
        return pl.Series(cells, dtype=pl.Float64)
    if types == {list}:  # of labels, which a table joins
        cells = [None if cell is None else SEPARATOR.join(map(str, cell)) for cell in cells]
    elif types - {str}:
        cells = list(map(as_text_unless_error, cells))
    return pl.Series(cells, dtype=pl.String)


def as_strings(column: pl.Series) -> pl.Series:
    """Null where it is blank."""
    if column.dtype != pl.String:
        column = pl.Series(column.name, list(map(as_text, column)), dtype=pl.String)
    return column.set(column.str.strip_chars_start().str.len_bytes() == 0, None)


def _filled(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(as_strings(frame.to_series()).is_not_null())


def _in_batches(frames: Frames) -> Frames:
    """A column may change its type from one frame to the next, and then a new batch starts."""
    held: list[pl.DataFrame] = []
    for frame in frames:
        is_full = sum(map(len, held)) >= BATCH_ROWS or sum(one.estimated_size() for one in held) >= BATCH_BYTES
        if held and (is_full or frame.schema != held[0].schema):
            yield pl.concat(held, rechunk=True)
            held = []
        held.append(frame)
    if held:
        yield pl.concat(held, rechunk=True)


def _unopened(file: TableFile, kind: str, header: list[str]) -> Table:
    """Opening reads the whole of some formats, so it waits until the careful reader is needed."""

    def read() -> Iterator[Chunk]:
        table = open_table(file)
        positions = [table.header.index(name) if kind == "jsonl" else at for at, name in enumerate(header)]
        return (Chunk(chunk.numbers, [chunk.columns[at] for at in positions]) for chunk in table.chunks())

    return Table(file, kind, header, read, version=FileVersion.of(file.path))


def _delimited(file: TableFile) -> ColumnReader | None:
    with file.path.open("rb") as stream:
        start = stream.readline(BLOCK_BYTES)
    for separator in ",\t;":
        try:
            header = next(csv.reader([start.decode("utf-8-sig")], delimiter=separator, strict=True), [])
        except UnicodeError, csv.Error:
            continue
        is_ours = names(header, file.text_column) and any(name.endswith("prediction") for name in header)
        if not is_ours or any(name != name.strip() for name in header):
            continue
        if separator == "\t" and _has_lone_quote(file):
            return None
        table = _unopened(file, "tsv" if separator == "\t" else "csv", header)
        return ColumnReader(table, partial(_delimited_frames, table, separator))
    return None


def _has_lone_quote(file: TableFile) -> bool:
    """A program that quotes a TSV's cells would have doubled it."""
    return any(map(LONE_QUOTE.search, _blocks(file)))


def _blocks(file: TableFile) -> Iterator[bytes]:
    """Of whole lines, unless one is longer than a block."""
    with file.path.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES):
            yield block


def _delimited_frames(table: Table, separator: str, positions: Sequence[int]) -> Frames:
    columns = list(map(str, range(len(table.header))))
    # A stray quotation mark swallows rows, and so their confidences.
    has_swallowed = pl.any_horizontal(pl.all().str.contains(rf"{separator}[01][.,]\d+({separator}.*)?\r?\n"))
    with pyarrow.csv.open_csv(
        table.file.path,
        pyarrow.csv.ReadOptions(block_size=BLOCK_BYTES, skip_rows=1, column_names=columns, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
    ) as reader:
        for batch in reader:
            frame = pl.DataFrame(batch)
            if frame.select(has_swallowed.any()).item() or _repeats_header(frame, table.header):
                raise Irregular
            yield frame.select(map(str, positions))


def _repeats_header(frame: pl.DataFrame, header: list[str]) -> bool:
    """Whether a column of ours holds a column's name, as the header may be repeated in another order or case."""
    known = set(map(name_key, header))
    ours = [column for column in frame if header[int(column.name)].endswith(("prediction", "confidence"))]
    return any(_has_one_of(known, column) for column in ours if column.dtype == pl.String)


def _has_one_of(keys: set[str], cells: pl.Series) -> bool:
    """A plain number is its own key, so the many different confidences need no work in Python."""
    candidates = cells.filter(~cells.str.contains(r"^[0-9.]*$") | cells.is_in(list(keys)))
    return any(name_key(cell) in keys for cell in candidates.unique() if cell)


def _parquet_frames(table: Table, positions: Sequence[int]) -> Frames:
    wanted = {str(at): table.header[at] for at in positions}
    with pyarrow.parquet.ParquetFile(table.file.path, **READ_OPTIONS) as parquet:
        groups = [parquet.metadata.row_group(number) for number in range(parquet.num_row_groups)]
        row_bytes = max((group.total_byte_size / max(1, group.num_rows) for group in groups), default=0)
        if row_bytes * BATCH_ROWS > 4 * BATCH_BYTES or len(set(table.header)) < len(table.header):
            raise Irregular
        for batch in parquet.iter_batches(BATCH_ROWS, columns=list(wanted.values())):
            batch.validate(full=True)
            yield pl.DataFrame({at: _series(batch[name]) for at, name in wanted.items()})


def _sheet_frames(table: Table, positions: Sequence[int]) -> Frames:
    rows = bare_rows(table, text_column=positions[0])
    if rows is None:
        raise Irregular
    for batch in batched(rows, BATCH_ROWS, strict=False):
        columns = {str(at): _sheet_column(table.header[at], [row[at] for row in batch]) for at in positions}
        frame = pl.DataFrame(columns)
        if _repeats_header(frame, table.header):
            raise Irregular
        yield frame


def _sheet_column(name: str, cells: list[Any]) -> pl.Series:
    """A user's number may be shown as a code, such as 00501, and their date with or without its time."""
    values = [None if cell == "" else cell for cell in cells]
    is_number = name.endswith(("prediction", "confidence", "guess", "nearest_similarity"))
    allowed = {str, bool, NoneType, float} if is_number else {str, bool, NoneType}
    if not set(map(type, values)) <= allowed:
        raise Irregular
    return _series(values)


def _json_lines(file: TableFile) -> ColumnReader | None:
    with file.path.open("rb") as stream:
        lines = islice(iter(partial(stream.readline, BLOCK_BYTES), b""), SURVEYED_LINES)
        try:
            rows = (msgspec.json.decode(line, type=dict[str, msgspec.Raw]) for line in lines)
            headers = [tuple(row) for row in rows]
        except msgspec.DecodeError, UnicodeError, RecursionError:
            return None
    if len(headers) < SURVEYED_LINES or len(set(headers)) > 1:
        return None
    table = _unopened(file, "jsonl", list(headers[0]))
    return ColumnReader(table, partial(_json_frames, table))


def _json_frames(table: Table, positions: Sequence[int]) -> Frames:
    keys = {f"column_{at}": table.header[at] for at in positions}
    row = msgspec.defstruct("Row", list(keys), rename=keys, gc=False)
    decoder = msgspec.json.Decoder(row)
    for block in _blocks(table.file):
        rows = decoder.decode_lines(block)
        yield pl.DataFrame({str(at): _series(list(map(attrgetter(f"column_{at}"), rows))) for at in positions})
