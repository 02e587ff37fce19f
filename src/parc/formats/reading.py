"""Open a file as a table, whatever its format."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from parc.errors import ParcError
from parc.formats.delimited import open_delimited
from parc.formats.file import MAX_LINE, TableFile
from parc.formats.header import HEADER_LINES
from parc.formats.json_rows import open_json
from parc.formats.parquet import open_parquet
from parc.formats.signatures import SAVE_AS, check_is_text
from parc.formats.table import Chunk, FileVersion, Table, in_chunks
lazy from parc.formats.workbook import open_sheets

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".txt": "txt",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".7z", ".rar", ".tar", ".tgz")
OTHER_FORMATS = (
    *(".xls", ".xlsb", ".ods", ".numbers"),
    *(".doc", ".docx", ".odt", ".rtf", ".pdf", ".htm", ".html", ".xml"),
    *(".feather", ".arrow", ".pkl", ".sav", ".dta", ".rds", ".sqlite", ".db"),
)

log = logging.getLogger(__name__)


def open_table(file: TableFile, two_fields_a_line: bool = False) -> Table:
    """By its suffix. With no known suffix it is JSON, a delimited table, or lines of text.

    `two_fields_a_line` is for the .txt form of a codebook or a dictionary, whose tabs do not make it a table.
    """
    (table,) = open_tables(file, two_fields_a_line=two_fields_a_line)
    return table


def open_tables(
    file: TableFile, sheets: Sequence[str] = (), all_sheets: bool = False, two_fields_a_line: bool = False
) -> list[Table]:
    """The same for several `sheets` of a workbook, or for all that have the text column. Other files have one table."""
    check_readable(file)
    if file.sheet is not None:
        sheets = [file.sheet, *sheets]
    kind = FORMATS.get(file.path.suffix.lower())
    version = FileVersion.of(file.path)
    with version.unchanged():
        tables = open_sheets(file, sheets, all_sheets) if kind == "xlsx" else [_open(file, kind, two_fields_a_line)]
    if sheets and kind != "xlsx":
        log.warning("%s is not a workbook, so %s is not used.", file.name, file.options["sheet"])
    if file.encoding is not None and kind in ("xlsx", "parquet"):
        log.warning("%s states its own encoding, so %s is not used.", file.name, file.options["encoding"])
    return [replace(table, version=version) for table in tables]


def with_encoding_unless_utf8(file: TableFile, encoding: str | None) -> TableFile:
    """For a file that may be a copy of the user's, in their `encoding`, or one that PARC wrote, which is UTF-8."""
    check_readable(file)
    plain = replace(file, encoding=None)
    if encoding is None or FORMATS.get(file.path.suffix.lower()) in ("xlsx", "parquet"):
        return plain
    try:
        with file.path.open(encoding=plain.text_encoding()) as text:
            while text.read(MAX_LINE):
                pass
    except UnicodeError:
        return replace(file, encoding=encoding)
    return plain


def check_readable(file: TableFile) -> None:
    suffix = file.path.suffix.lower()
    if file.path.is_dir():
        raise ParcError(f"{file.name} is a folder, not a file. Check the path.")
    if not file.path.is_file():
        raise ParcError(f"{file.name} does not exist. Check the path.")
    if suffix in COMPRESSED:
        raise ParcError(f"{file.name} is compressed. Unpack it first.")
    if suffix in OTHER_FORMATS:
        raise ParcError(f"{file.name}: cannot read {suffix} files. {SAVE_AS}")


def _open(file: TableFile, kind: str | None, two_fields_a_line: bool) -> Table:
    if kind == "parquet":
        return open_parquet(file)
    check_is_text(file)
    if kind == "jsonl":
        return open_json(file)
    top = list(islice(file.lines(), HEADER_LINES))
    if kind in ("txt", None) and _starts_as_json(top):
        return open_json(file)
    return open_delimited(file, top, kind, two_fields_a_line) or _lines(file)


def _starts_as_json(top: list[str]) -> bool:
    start = "".join("".join(line[:100].split()) for line in top[:5])
    return start.startswith(('{"', '[{"'))


def _lines(file: TableFile) -> Table:
    def read() -> Iterator[Chunk]:
        return in_chunks(((number, [line.rstrip("\r\n")]) for number, line in enumerate(file.lines(), 1)), 1)

    return Table(file, "txt", [file.text_column], read)
