"""The file that `parc classify` labels."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from parc.cli.language_column import LanguageColumn
from parc.cli.options import Options
from parc.datasets.labels import with_labels
from parc.datasets.reader import RowReader
from parc.datasets.rows import joined
from parc.errors import ParcError
from parc.formats.table import Chunk, Table
from parc.formats.writing import Column, arrow_type, types_of
from parc.tasks.base import Task

SAMPLE = 200  # texts kept for the check of unknown tokens

log = logging.getLogger(__name__)


@dataclass
class Input:
    """It is read twice: once to check it, and once to label it."""

    reader: RowReader
    classes: Sequence[str]
    language_column: LanguageColumn | None
    rows: int = 0
    longest: int = 0
    types: dict[int, set[type]] = field(default_factory=lambda: defaultdict(set))
    sample: list[str] = field(default_factory=list)

    @classmethod
    def checked(cls, table: Table, options: Options, task: Task, language_column: LanguageColumn | None) -> "Input":
        if options.text_b_column and not task.pair:
            raise ParcError("--text-b-column is for pairs, and this classifier was fitted on single texts.")
        if not task.pair and table.find("text_b") is not None:
            log.warning("The classifier was fitted on single texts, so the column text_b is not read.")
        gold = None if options.ignore_gold else table.find(options.label_column or "label")
        if options.label_column and gold is None and not (options.pool or options.ignore_gold):
            log.warning("%s has no column %r, so nothing is scored.", table.file.name, options.label_column)
        reader = RowReader.of(replace(table, file=replace(table.file, label_column=None)), task.pair)
        source = cls(replace(reader, label=gold, id=None), task.classes, language_column)
        for number, (chunk, rows) in enumerate(source.read(), 1):
            source._note(number, chunk, rows)
        return source

    def read(self) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        for chunk in self.reader.table.chunks():
            rows = self.reader.rows(chunk)
            if self.reader.label is not None:
                try:
                    rows = with_labels(rows, self.classes, self.reader.table.file.name)
                except ParcError as error:
                    raise ParcError(f"{error} If that column is not gold labels, use --ignore-gold.") from None
            if self.language_column:
                rows = rows.with_columns(language=pl.Series(self.language_column.languages_of(chunk), dtype=pl.String))
            yield chunk, rows

    def columns(self) -> list[Column]:
        table = self.reader.table
        types = table.schema.types if table.schema else [arrow_type(self.types[at]) for at in range(len(table.header))]
        verbatim = table.format in ("csv", "tsv")
        return [Column(name, kind, verbatim) for name, kind in zip(table.header, types, strict=True)]

    def _note(self, number: int, chunk: Chunk, rows: pl.DataFrame) -> None:
        self.rows += len(rows)
        self.longest = max(self.longest, rows.select(pl.col("text").str.len_chars().max()).item() or 0)
        texts = joined(rows).drop_nulls()
        self.sample += texts.gather_every(1 + len(texts) * number // SAMPLE).to_list()[: SAMPLE // number]
        if self.reader.table.format in ("json", "jsonl", "xlsx"):
            for at, values in enumerate(chunk.columns):
                self.types[at] |= types_of(values)
