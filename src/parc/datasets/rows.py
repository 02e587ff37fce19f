"""The one schema of pools and test sets."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from parc.datasets.normalisation import normalise
from parc.errors import ParcError
from parc.storage.files import atomic
from parc.text import FORMULA, tidy

# `text` and `text_b` are what the models read. `typed` and `typed_b` are what the user wrote, where that differs.
# `origin` and `source_id` are the text and the id of the row that a row translates, where those are known.
# `language` is known only where the user says it row by row.
SCHEMA = pl.Schema(
    dict.fromkeys(["id", "text", "text_b", "label", "origin", "source_id", "language", "typed", "typed_b"], pl.String())
)
TYPED = {"text": "typed", "text_b": "typed_b"}
HASH_BYTES = 7
# By which a checked row is found. In our own CSV, a text that looks like a formula has an apostrophe before it.
SAME_TEXT = (pl.col("text").str.strip_chars_start("'"), pl.col("text_b").str.strip_chars_start("'"))


def make_rows(text: Sequence[str | None], **columns: Iterable[str | None] | None) -> pl.DataFrame:
    """Rows from any of the schema's columns. Ids default to the rows' numbers, from 1."""
    given = {name: list(map(tidy, values)) for name, values in {"text": text, **columns}.items() if values is not None}
    data: dict[str, Any] = dict.fromkeys(SCHEMA, [None] * len(text))
    data["id"] = list(map(str, range(1, len(text) + 1)))
    data |= given
    for name in given.keys() & TYPED:
        data[name] = list(map(normalise, given[name]))
        data[TYPED[name]] = [
            None if typed == read else typed for typed, read in zip(given[name], data[name], strict=True)
        ]
    rows = pl.DataFrame(data, schema=SCHEMA)
    if "text_b" in given:  # half a pair cannot be classified
        rows = rows.with_columns(text=pl.when(pl.col("text_b").is_not_null()).then("text"))
    return rows


def as_typed(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with their texts as the user wrote them, for any output."""
    return rows.with_columns(pl.coalesce(typed, read).alias(read) for read, typed in TYPED.items())


def joined(rows: pl.DataFrame) -> pl.Series:
    """What a retriever reads: a pair's two texts as one."""
    both = pl.concat_str("text", "text_b", separator=" ", ignore_nulls=True)
    return rows.select(pl.when(pl.col("text").is_not_null()).then(both)).to_series()


def usable(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("text").is_not_null())


def over_all_rows(table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Spread a table about the usable rows over all of them, with nulls where there is no text."""
    present = pl.col("text").is_not_null()
    return table[rows.select(pl.when(present).then(present.cum_sum() - 1)).to_series()]


def as_pool(rows: pl.DataFrame) -> pl.DataFrame:
    """Without empty and repeated rows, and in id order (2 before 10), which is the order that breaks ties."""
    ordered = usable(rows).sort(pl.col("id").str.len_chars(), "id")
    return ordered.unique(["text", "text_b", "label"], keep="first", maintain_order=True)


def stable_hash(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256("\0".join(map(str, parts)).encode()).digest()[:HASH_BYTES])


def sample(rows: pl.DataFrame, size: int | None, salt: str, by: str = "id", label_sets: bool = False) -> pl.DataFrame:
    """A stratified sample, in the rows' order. With one salt, a smaller sample is part of a larger one.

    A stratum's share is rounded to the nearest row. With `label_sets` it is rounded at random, because most sets of
    several labels are rare, and would never be drawn.
    """
    if size is None or size >= len(rows):
        return rows
    drawn = rows.with_columns(draw=pl.Series([stable_hash(salt, name) for name in rows[by]]))
    start = pl.lit(0.5)
    if label_sets:
        starts = {label: stable_hash(salt, "set", label) / 256**HASH_BYTES for label in rows["label"].unique()}
        start = pl.col("label").replace_strict(starts, return_dtype=pl.Float64)
    turn = ((pl.col("draw").rank("ordinal") - start) / pl.len()).over("label")
    chosen = drawn.with_columns(turn=turn).sort("turn", "draw").head(size)
    return rows.filter(pl.col(by).is_in(chosen[by].implode()))


def write_table(table: pl.DataFrame, path: Path, mode: int | None = None) -> None:
    with atomic(path, mode=mode) as temporary, temporary.open("wb") as file:
        try:
            table.write_parquet(file)
        except pl.exceptions.ComputeError as error:  # how it reports a full disk
            raise OSError(None, str(error).rpartition("IO error: ")[2]) from None


def read_table(path: str | Path, columns: list[str] | None = None) -> pl.DataFrame:
    try:
        return pl.read_parquet(path, columns=columns, glob=False)
    except pl.exceptions.PolarsError as error:
        raise ParcError(f"{path} is damaged ({error}). Delete it, and run again.") from None


def read_shard(path: str, start: int, length: int | None) -> pl.DataFrame:
    return pl.scan_parquet(path, glob=False).slice(start, length).collect()


def write_tsv(table: pl.DataFrame, path: Path) -> None:
    """For people and spreadsheets: text that could start a formula gets an apostrophe before it."""
    safe = table.with_columns(pl.col(pl.String).str.replace(FORMULA, "'$0"))
    with atomic(path) as temporary, temporary.open("wb") as file:
        safe.write_csv(file, separator="\t", float_precision=6)
