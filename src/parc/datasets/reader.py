"""A user's file as rows of the schema."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from parc.datasets.labels import with_labels
from parc.datasets.rows import SCHEMA, make_rows
from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.reading import open_table
from parc.formats.table import Chunk, ErrorValue, Table, as_text
from parc.text import MAX_CHARACTERS, MAX_POOL, name_key


class NotText(ValueError):
    pass


def text_of(cell: Any) -> str | None:
    """The text to classify in a cell. The error's message continues "the text ..."."""
    if type(cell) is str and len(cell) <= MAX_CHARACTERS:  # nearly every cell
        return cell
    if isinstance(cell, bytes):
        try:
            cell = cell.decode("utf-8-sig")
        except UnicodeError:
            raise NotText("is bytes that are not UTF-8. Decode it first.") from None
    if isinstance(cell, dict | list | tuple | set):
        raise NotText(f"is a {type(cell).__name__}. Give each row one string.")
    text = None if isinstance(cell, ErrorValue) else as_text(cell)
    if text and len(text) > MAX_CHARACTERS:
        raise NotText(f"is over the limit of {MAX_CHARACTERS:,} characters. Split it.")
    return text


@dataclass(frozen=True)
class RowReader:
    """A table, and the positions of the schema's columns in it."""

    table: Table
    text: int
    text_b: int | None
    label: int | None
    id: int | None

    @classmethod
    def open(cls, file: TableFile, pair: bool | None = None, labelled: bool = False) -> "RowReader":
        return cls.of(open_table(file), pair, labelled)

    @classmethod
    def of(cls, table: Table, pair: bool | None = None, labelled: bool = False) -> "RowReader":
        """`pair=None` takes a second text if there is one. A column that the user named has to exist."""

        def locate(name: str, given: str | None, needed: bool | None) -> int | None:
            if needed or given:
                return table.require(given or name, f"{name}_column")
            return table.find(name)

        file = table.file
        return cls(
            table,
            text=table.require(file.text_column, "text_column"),
            text_b=None if pair is False else locate("text_b", file.text_b_column, pair),
            label=locate("label", file.label_column, labelled),
            id=next((at for at, name in enumerate(table.header) if name_key(name) == "id"), None),
        )

    def rows(self, chunk: Chunk) -> pl.DataFrame:
        """The chunk's rows, with the file's own `line` beside each."""
        rows = make_rows(
            self._texts(chunk, self.text),
            text_b=None if self.text_b is None else self._texts(chunk, self.text_b),
            label=None if self.label is None else map(_name_of, chunk.values(self.label)),
            id=None if self.id is None else map(_name_of, chunk.values(self.id)),
        )
        return rows.with_columns(line=pl.Series(chunk.numbers, dtype=pl.Int64))

    def read_all(self, classes: Sequence[str] | None, labelled: bool = False, own_ids: bool = True) -> pl.DataFrame:
        """The whole file, checked. Unless `own_ids` are needed, rows whose ids are unusable are numbered instead."""
        name = self.table.file.name
        parts = []
        count = 0
        for chunk in self.table.chunks():
            parts.append(self.rows(chunk))
            count += len(chunk.numbers)
            if count > MAX_POOL:
                raise ParcError(f"{name} has over {MAX_POOL:,} rows, which is the limit. Use a sample of it.")
        if not any(part["text"].count() for part in parts):
            raise ParcError(f"{name} has no rows with text in the column {self.table.file.text_column!r}.")
        rows = with_labels(self._with_ids(pl.concat(parts), own_ids), classes, name)
        unlabelled = rows.filter(pl.col("text").is_not_null(), pl.col("label").is_null())
        if labelled and len(unlabelled):
            raise ParcError(f"{name}, line {unlabelled['line'][0]}: the label is empty. Fill it in, or remove the row.")
        return rows.select(SCHEMA.names())

    def _with_ids(self, rows: pl.DataFrame, own_ids: bool) -> pl.DataFrame:
        at_fault = rows.filter(pl.col("id").is_null() | ~pl.col("id").is_first_distinct())
        if self.id is not None and at_fault.is_empty():
            return rows
        if self.id is None or not own_ids:
            return rows.with_columns(id=pl.int_range(1, pl.len() + 1).cast(pl.String))
        line, name = at_fault.select("line", "id").row(0)
        fault = f"the id {name!r} is used twice" if name else "the id is empty"
        raise ParcError(
            f"{self.table.file.name}, line {line}: {fault}. Give every row its own id, or remove the column."
        )

    def _texts(self, chunk: Chunk, column: int) -> list[str | None]:
        texts: list[str | None] = []
        try:
            for cell in chunk.values(column):
                texts.append(text_of(cell))
        except NotText as error:
            raise ParcError(f"{self.table.file.name}, line {chunk.numbers[len(texts)]}: the text {error}") from None
        return texts


def _name_of(cell: Any) -> str | None:
    return None if isinstance(cell, ErrorValue) else as_text(cell)
