"""A user's file as rows of the schema."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from parc.data.rows import SCHEMA, make_rows
from parc.data.tables import Chunk, Table, open_table
from parc.data.text import MAX_CHARACTERS, MAX_LABELS, MAX_POOL, label_key
from parc.errors import ParcError


@dataclass(frozen=True)
class File:
    path: str
    text_column: str = "text"
    text_b_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Columns:
    """Where a table keeps the schema's columns."""

    table: Table
    text: int
    text_b: int | None
    label: int | None
    id: int | None

    @classmethod
    def of(cls, table: Table, file: File, pair: bool | None = None, labelled: bool = False) -> "Columns":
        """`pair=None` takes a second text if there is one. A column that the user named has to exist."""

        def locate(name: str, given: str | None, needed: bool | None) -> int | None:
            option = f"{name.replace('_', '-')}-column"
            return table.require(given or name, option) if needed or given else table.find(name)

        return cls(
            table,
            table.require(file.text_column, "text-column"),
            None if pair is False else locate("text_b", file.text_b_column, pair),
            locate("label", file.label_column, labelled),
            next((at for at, name in enumerate(table.header) if label_key(name) == "id"), None),
        )

    def rows(self, chunk: Chunk) -> pl.DataFrame:
        """The chunk's rows, with the file's own `line` beside each."""
        others = {"text_b": self.text_b, "label": self.label, "id": self.id}
        rows = make_rows(chunk.texts(self.text), **{k: chunk.texts(at) for k, at in others.items() if at is not None})
        rows = rows.with_columns(line=pl.Series(chunk.numbers, dtype=pl.Int64))
        long = rows.filter(pl.max_horizontal(pl.col("text", "text_b").str.len_chars()) > MAX_CHARACTERS)
        if len(long):
            place = f"{self.table.name}, line {long['line'][0]}"
            raise ParcError(f"{place}: the text is over the limit of {MAX_CHARACTERS:,} characters. Split it.")
        return rows


def read_rows(
    file: File, labels: Sequence[str] | None, pair: bool | None = None, labelled: bool = False, own_ids: bool = True
) -> pl.DataFrame:
    """A whole file, checked. Its labels take the spelling in `labels`, or else their commonest one."""
    table = open_table(Path(file.path), file.text_column, file.encoding, file.sheet)
    columns = Columns.of(table, file, pair, labelled)
    parts, count = [], 0
    for chunk in table.chunks:
        parts.append(columns.rows(chunk))
        if (count := count + len(chunk.numbers)) > MAX_POOL:
            raise ParcError(f"{file.path} has over {MAX_POOL:,} rows, which is the limit. Use a sample of it.")
    if not any(part["text"].count() for part in parts):
        raise ParcError(f"{file.path} has no rows with text in the column {file.text_column!r}.")
    rows = pl.concat(parts)
    ids_at_fault = rows.filter(pl.col("id").is_null() | ~pl.col("id").is_first_distinct())
    if columns.id is None or len(ids_at_fault) and not own_ids:
        rows = rows.with_columns(id=pl.int_range(1, pl.len() + 1).cast(pl.String))
    elif len(ids_at_fault):
        line, name = ids_at_fault.select("line", "id").row(0)
        fault = f"the id {name!r} is used twice" if name else "the id is empty"
        raise ParcError(f"{file.path}, line {line}: {fault}. Give every row its own id, or remove the column.")
    if labelled and len(unlabelled := rows.filter(pl.col("text").is_not_null(), pl.col("label").is_null())):
        raise ParcError(
            f"{file.path}, line {unlabelled['line'][0]}: the label is empty. Fill it in, or remove the row."
        )
    known = spellings(rows["label"].drop_nulls()) if labels is None else labels
    return with_labels(rows, known, file.path).select(SCHEMA.names())


def spellings(labels: Iterable[str]) -> list[str]:
    """Each distinct label in its commonest spelling, sorted. Of equally common spellings, lower case wins."""
    counts = Counter(labels)
    best = {label_key(label): label for label in sorted(counts, key=lambda label: (counts[label], label))}
    if len(best) > MAX_LABELS:
        raise ParcError(
            f"There are {len(best):,} different labels; the limit is {MAX_LABELS:,}. Is it the right column?"
        )
    return sorted(best.values())


def with_labels(rows: pl.DataFrame, labels: Sequence[str], source: str) -> pl.DataFrame:
    known = {label_key(label): label for label in labels}
    spelt = {label: known.get(label_key(label)) for label in rows["label"].drop_nulls().unique(maintain_order=True)}
    for label, match in spelt.items():
        if match is None:
            line = rows.filter(pl.col("label") == label)["line"][0]
            raise ParcError(
                f"{source}, line {line}: the label {label!r} is not one of the task's ({', '.join(labels)}). "
                "Correct the row, or add the label."
            )
    return rows.with_columns(pl.col("label").replace(spelt))
