"""A table that `parc classify` labels."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import polars as pl

from parc.cli.input_files import InputTable
from parc.cli.language_column import LanguageColumn
from parc.cli.learning import Pending
from parc.cli.options import Options
from parc.datasets.reader import RowReader
from parc.datasets.rows import joined, usable
from parc.errors import ParcError
from parc.formats.table import Chunk, Table
from parc.formats.writing import Column, columns_of, types_of

SAMPLE = 200  # texts kept for the check of unknown tokens

log = logging.getLogger(__name__)


@dataclass
class Input:
    """It is read twice: once to check it, and once to label it."""

    name: str  # among the other inputs
    reader: RowReader
    classes: Sequence[str] | None
    language: LanguageColumn | str | None
    rows: int = 0
    with_text: int = 0  # of those
    longest: int = 0
    blank_gold: int = 0  # rows that are scored as having no label, as their cells are empty
    types: dict[int, set[type]] = field(default_factory=lambda: defaultdict(set))
    sample: list[str] = field(default_factory=list)

    @classmethod
    def checked(cls, given: InputTable, options: Options, pending: Pending) -> Input:
        reader = _reader(given.table, options, pending)
        source = cls(given.source, reader, pending.scheme.classes, given.language_column or pending.language)
        gold = 0
        blank = 0
        for number, chunk in enumerate(given.table.chunks(), 1):
            if reader.sets and reader.sets.columns:
                with _as_gold_labels():
                    reader.sets.columns.cells(chunk)
            rows = reader.rows(chunk)
            gold += rows["label"].count()
            if reader.sets:
                blank += usable(rows)["label"].null_count()
            source._note(number, chunk, source._spelt(rows))
        if gold:
            source.blank_gold = blank
        else:  # the column is still to be filled in
            source.reader = replace(reader, label=None, sets=None)
        return source

    def read(self) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        for chunk in self.reader.table.chunks():
            rows = self._spelt(self.reader.rows(chunk))
            if isinstance(self.language, LanguageColumn):
                rows = rows.with_columns(language=pl.Series(self.language.languages_of(chunk), dtype=pl.String))
            elif self.language:
                rows = rows.with_columns(language=pl.lit(self.language))
            yield chunk, rows

    def columns(self) -> list[Column]:
        return columns_of(self.reader.table, self.types)

    def _note(self, number: int, chunk: Chunk, rows: pl.DataFrame) -> None:
        self.rows += len(rows)
        self.longest = max(self.longest, rows.select(pl.col("text").str.len_chars().max()).item() or 0)
        texts = joined(rows).drop_nulls()
        self.with_text += len(texts)
        stride = 1 + len(texts) * number // SAMPLE  # later chunks give fewer
        self.sample += texts.gather_every(stride).to_list()[: SAMPLE // number]
        if self.reader.table.format in ("json", "jsonl", "xlsx"):
            for at, values in enumerate(chunk.columns):
                self.types[at] |= types_of(values)

    def _spelt(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not self.reader.has_labels:
            return rows
        with _as_gold_labels():
            return self.reader.spelt(rows, self.classes)


def _reader(table: Table, options: Options, pending: Pending) -> RowReader:
    if options.text_b_column and not pending.pair:
        raise ParcError("--text-b-column is for pairs, and this classifier was fitted on single texts.")
    if not pending.pair and table.find("text_b") is not None:
        log.warning("The classifier was fitted on single texts, so the column text_b is not read.")
    reader = RowReader.of(replace(table, file=replace(table.file, label_column=None)), pending.pair)
    if options.ignore_gold:
        return replace(reader, label=None, id=None)
    gold = table.find(options.label_column or "label")
    if options.label_column and gold is None and not (options.pool or options.checked):
        log.warning("%s has no column %r, so nothing is scored.", table.file.name, options.label_column)
    with _as_gold_labels():
        return pending.scheme.reader(replace(reader, label=gold, id=None))


@contextmanager
def _as_gold_labels() -> Iterator[None]:
    try:
        yield
    except ParcError as error:
        raise ParcError(f"{error} If that column is not gold labels, use --ignore-gold.") from None
