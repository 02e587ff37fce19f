"""What a speaker sends back: the page's CSV file, the workbook, or any table with `text` and `label`.

Ours have these columns too:

    sample        `random`, or `teach`
    answered      when, in ISO 8601, if that is known
    drawn_from    the `identity` of the labelled file
    keys          that of the text, and then those of texts that the draw came upon just before it, and did not ask
                  about because they had been answered
    parc_answers  the format's version

A workbook continues a cell that is too long for it in `text 2`, `text 3` and so on, and takes further labels in
`label 2` and so on.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from parc.datasets.label_sets import NO_LABEL, SEPARATOR
from parc.datasets.reader import RowReader, text_of
from parc.datasets.rows import SAME_TEXT, usable
from parc.errors import ParcError
from parc.formats.file import MissingColumn, TableFile
from parc.formats.reading import open_table, open_tables, with_encoding_unless_utf8
from parc.formats.table import Chunk, Table, as_text
from parc.review.keys import text_keys
from parc.text import name_key

FORMAT = 1
PAGE_SUFFIXES = (".html", ".htm")
VERSION_COLUMN = "parc_answers"
RANDOM = "random"
TEACH = "teach"
NO_LABEL_SHOWN = "(none of these)"
DETAILS = pl.Schema(
    {"sample": pl.String(), "answered": pl.Datetime("us", "UTC"), "drawn_from": pl.String(), "keys": pl.String()}
)
ANY_BYTES = "latin-1"
LOST_LETTERS = r"\?[?\w]|\uFFFD"
CONTINUED = re.compile(r"(text|text_b|label|keys) \d+")
KEY = re.compile(r"k([0-9a-f]{16})")  # the letter keeps a spreadsheet from reading a number
STATED_KEY = pl.col("keys").str.extract(KEY.pattern).str.to_integer(base=16, dtype=pl.UInt64)
BEFORE_A_FORMULA = re.compile(r"^'(?='*[=+\-@\t\r])")


def answers_file(file: TableFile, encoding: str | None) -> TableFile:
    """Ready to be opened. `encoding` is the input's, which it has too unless it is UTF-8."""
    if file.path.suffix.lower() in PAGE_SUFFIXES:
        raise ParcError(
            f"{file.name} is a page, and a review's page holds no answers: the speaker's browser keeps them. "
            "Ask them to open it there again, press Save answers, and send the CSV file that it makes."
        )
    return with_encoding_unless_utf8(file, encoding)


def open_answers(file: TableFile) -> Table:
    """With each text and label whole in one cell. The table's own `file` names the columns that it has.

    `file` names the input's columns, which a table has if a speaker filled in a copy of the input.
    """
    plain = replace(file, text_column="text", text_b_column=None, label_column=None)
    if ours := _of_a_review(plain):
        return _rejoined(replace(ours, file=plain))
    table = _with_column(plain, file.text_column) or open_table(plain)
    for setting in ("text_b_column", "label_column"):
        name = getattr(file, setting)
        if name and table.find(name) is not None:
            table = replace(table, file=replace(table.file, **{setting: name}))
    return table


def has_answers(path: Path) -> bool:
    """Whether it is a review of ours in which some label has been filled in, on any sheet and in any encoding."""
    file = TableFile(path, VERSION_COLUMN)
    try:
        tables = open_tables(with_encoding_unless_utf8(file, ANY_BYTES), all_sheets=True)
    except ParcError:
        return False
    ours = [table for table in tables if table.find(VERSION_COLUMN) is not None and table.find("label") is not None]
    return any(_has_a_label(_rejoined(table)) for table in ours)


def _has_a_label(table: Table) -> bool:
    return any(any(chunk.values(table.header.index("label"))) for chunk in table.chunks())


def check_texts_intact(table: Table, pair: bool) -> None:
    """Saved in an encoding that lacks their letters, a review's texts turn into question marks, and teach nothing."""
    if table.format not in ("csv", "tsv") or VERSION_COLUMN not in table.header or "keys" not in table.header:
        return
    reader = RowReader.of(table, pair, labelled=True)
    for chunk in table.chunks():
        cells = {"text": chunk.values(reader.text), "keys": chunk.values(table.header.index("keys"))}
        rows = pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).with_columns(_keys_in(chunk, reader))
        garbled = rows.filter(pl.col("key") != STATED_KEY, pl.col("text").str.contains(LOST_LETTERS))
        if len(garbled):
            raise ParcError(
                f"{table.file.name} has lost letters since the page saved it, as in {garbled['text'][0][:40]!r}. "
                "Give the speaker's own file. To edit that in a spreadsheet, save it as CSV UTF-8."
            )


def answer_details(table: Table) -> pl.DataFrame:
    """`DETAILS` for each row of the table, null where it does not say."""
    cells: dict[str, list[Any]] = {name: [] for name in DETAILS}
    header = list(map(name_key, table.header))
    positions = {name: header.index(name) for name in DETAILS if name in header}
    for chunk in table.chunks():
        for name, column in cells.items():
            column += chunk.values(positions[name]) if name in positions else [None] * len(chunk.numbers)
    texts = {name: [as_text(cell) or None for cell in column] for name, column in cells.items()}
    details = pl.DataFrame(texts | {"answered": list(map(_time_of, texts["answered"]))}, DETAILS)
    sample = pl.col("sample").str.strip_chars().str.to_lowercase()
    return details.with_columns(pl.when(sample.is_in([RANDOM, TEACH])).then(sample))


def in_answer_order(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that have a text and a label, such that of several for one text the last is the one that counts.

    That is the last one given, unless it says when it was `answered` and another says a later time.
    """
    answered = pl.col("answered")
    time = pl.when(answered.last().over(*SAME_TEXT).is_not_null()).then(answered)
    return rows.drop_nulls(["text", "label"]).sort(time, maintain_order=True)


def read_answers(files: Iterable[TableFile], pair: bool) -> pl.DataFrame:
    """Rows of the schema with their `DETAILS`, `key`, `line` and `source`, in the order given. Labels are as typed.

    A row with no label is one of a random sample that the speaker skipped. Those after their last answer are left out.
    """
    parts = []
    for file in files:
        table = open_answers(file)
        reader = RowReader.of(table, pair, labelled=True)
        chunks = [reader.rows(chunk).with_columns(_keys_in(chunk, reader)) for chunk in table.chunks()]
        if not any(len(chunk.drop_nulls(["text", "label"])) for chunk in chunks):
            raise ParcError(f"{file.name} has no row with both a text and a label. Fill in the column `label`.")
        rows = usable(pl.concat(chunks).hstack(answer_details(table)))
        is_answered = pl.col("label").is_not_null()
        is_random = pl.col("sample").eq_missing(RANDOM)
        was_reached = (is_random & is_answered).cum_sum(reverse=True) > 0
        parts.append(rows.filter(is_answered | (is_random & was_reached)).with_columns(source=pl.lit(file.name)))
    # A review states the keys, as a spreadsheet may not keep every character.
    return pl.concat(parts).with_columns(key=pl.coalesce(STATED_KEY, "key"))


def drawn_texts(answers: pl.DataFrame) -> pl.DataFrame:
    """The `key` of each text in a random sample, what it was `drawn_from`, and the `source` that first says so.

    Not all were asked about. One that had been answered before has that answer, or is checked in the labelled file.
    """
    drawn = answers.filter(sample=RANDOM).select("drawn_from", "source", "keys").drop_nulls()
    rows = [(file, source, int(key, 16)) for file, source, keys in drawn.iter_rows() for key in KEY.findall(keys)]
    texts = pl.DataFrame(rows, {"drawn_from": pl.String, "source": pl.String, "key": pl.UInt64}, orient="row")
    return texts.unique(["drawn_from", "key"], keep="first", maintain_order=True)


def as_keys(keys: Iterable[int]) -> str:
    return " ".join(f"k{key:016x}" for key in keys)


def _keys_in(chunk: Chunk, reader: RowReader) -> pl.Series:
    """From the cells as they are, like those of a labelled file."""
    second = [None] * len(chunk.numbers) if reader.text_b is None else chunk.values(reader.text_b)
    texts = [pl.Series(list(map(text_of, cells)), dtype=pl.String) for cells in (chunk.values(reader.text), second)]
    return text_keys(*texts)


def _of_a_review(file: TableFile) -> Table | None:
    """None too if it cannot be read. Opening it as any other table then gives an error in the user's terms."""
    try:
        return _with_column(file, VERSION_COLUMN)
    except ParcError:
        return None


def _with_column(file: TableFile, column: str) -> Table | None:
    try:
        table = open_table(replace(file, text_column=column))
    except MissingColumn:
        return None
    return table if table.format != "txt" and table.find(column) is not None else None


def _rejoined(table: Table) -> Table:
    pieces: dict[str, list[int]] = {}
    for at, name in enumerate(map(name_key, table.header)):
        continued = CONTINUED.fullmatch(name)
        pieces.setdefault(continued[1] if continued else name, []).append(at)
    is_escaped = table.format in ("csv", "tsv")

    def read() -> Iterator[Chunk]:
        for chunk in table.chunks():
            _check_version(table, chunk)
            rows = list(chunk.rows())
            columns = [
                [_whole(name, [row[at] for at in positions], is_escaped) for row in rows]
                for name, positions in pieces.items()
            ]
            yield Chunk(chunk.numbers, columns)

    return replace(table, header=list(pieces), read=read, schema=None)


def _whole(name: str, cells: Sequence[Any], is_escaped: bool) -> str:
    pieces = [piece for piece in map(as_text, cells) if piece]
    if is_escaped:
        pieces = [BEFORE_A_FORMULA.sub("", piece) for piece in pieces]
    if name != "label" or len(cells) == 1:
        return "".join(pieces)
    labels = [piece.strip() for piece in pieces if piece.strip()]
    chosen = [label for label in labels if label not in (NO_LABEL, NO_LABEL_SHOWN)]
    return SEPARATOR.join(chosen) or (NO_LABEL if labels else "")


def _check_version(table: Table, chunk: Chunk) -> None:
    for version in set(map(as_text, chunk.values(table.require(VERSION_COLUMN)))):
        if version and version.isdecimal() and int(version) > FORMAT:
            raise ParcError(
                f"{table.file.name} holds answers in format {version}, and this PARC reads up to {FORMAT}. Upgrade it."
            )


def _time_of(cell: str | None) -> datetime | None:
    try:
        time = datetime.fromisoformat(cell or "")
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        return None
