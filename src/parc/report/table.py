"""One table of the report, and its form as TSV."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from parc.report.language_names import LanguageCode, name_and_code
from parc.text import FORMULA

P_DIGITS = 4


@dataclass(frozen=True)
class Number:
    value: float | None
    published: float | None = None
    digits: int = 1
    margin: float | None = None  # half the width of its 95% interval
    is_best: bool = False

    @classmethod
    def percent(cls, share: float | None, published: float | None = None) -> Number:
        return cls(_percent(share), _percent(published))

    @classmethod
    def p(cls, value: float) -> Number:
        return cls(value, digits=P_DIGITS)

    @property
    def is_p(self) -> bool:
        return self.digits == P_DIGITS

    def within(self, low: float, high: float) -> Number:
        """With an interval, given as shares."""
        return replace(self, margin=_percent((high - low) / 2))

    def show(self, value: float | None) -> str:
        if value is None:
            return ""
        if self.is_p and value < 10**-P_DIGITS:
            return f"<{10**-P_DIGITS:.{P_DIGITS}f}"
        return f"{value:z.{self.digits}f}"

    def __str__(self) -> str:
        if self.published is None:
            return self.show(self.value)
        return f"{self.show(self.value)} ({self.show(self.published)})"


Entry = Number | str | int | None


@dataclass(frozen=True)
class ReportTable:
    name: str  # of its files
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]

    @cached_property
    def numeric(self) -> list[bool]:
        """For each column."""
        return [not any(isinstance(row[at], str) for row in self.rows) for at in range(len(self.header))]

    @cached_property
    def full_note(self) -> str:
        """With what its marks mean."""
        numbers = [entry for row in self.rows for entry in row if isinstance(entry, Number)]
        sentences = [self.note.strip()]
        if any(number.is_best for number in numbers):
            sentences.append("Bold marks the highest, whether or not its lead is significant.")
        if any(number.margin is not None for number in numbers):
            sentences.append("± is half the width of the 95% interval.")
        if any(number.published is not None for number in numbers):
            sentences.append("In brackets are the figures of Nie et al. (2023), on whole test sets.")
        return " ".join(sentences)

    def transposed(self, corner: str) -> ReportTable:
        header, *rows = zip(self.header, *self.rows, strict=True)
        return ReportTable(self.name, self.title, self.note, [corner, *map(str, header[1:])], rows)

    def tsv(self) -> str:
        """Text that could start a formula gets an apostrophe before it."""
        columns: dict[str, Sequence[object]] = {}
        for at, given in enumerate(self.header):
            title = _inert(given)
            if title in columns:
                title = f"{title} {at}"
            entries = [row[at] for row in self.rows]
            columns[title] = list(map(_tsv_value, entries))
            published = [entry.published if isinstance(entry, Number) else None for entry in entries]
            if any(value is not None for value in published):
                columns[f"{title} (paper)"] = published
        return pl.DataFrame(columns, strict=False).write_csv(separator="\t", float_precision=6)


def shown(entry: Entry) -> str:
    """As plain text, for people."""
    if isinstance(entry, LanguageCode):
        return name_and_code(entry)
    if isinstance(entry, Number) and entry.margin is not None:
        return f"{entry} ±{entry.show(entry.margin)}"
    return "" if entry is None else str(entry)


def with_best(entries: Iterable[Entry]) -> list[Entry]:
    """The highest numbers are marked, if there are others. Those that look the same are the same."""
    entries = list(entries)
    values = [_rounded(entry) for entry in entries]
    known = [value for value in values if value is not None]
    if len(set(known)) < 2:
        return entries
    highest = max(known)
    return [
        replace(entry, is_best=True) if isinstance(entry, Number) and value == highest else entry
        for entry, value in zip(entries, values, strict=True)
    ]


def with_best_in(rows: Sequence[Sequence[Entry]], column: int | None = None) -> list[list[Entry]]:
    """In one column, or in each."""
    columns = enumerate(zip(*rows, strict=True))
    marked = [with_best(entries) if column in (None, at) else entries for at, entries in columns]
    return [list(row) for row in zip(*marked, strict=True)]


def _rounded(entry: Entry) -> float | None:
    if isinstance(entry, Number) and entry.value is not None:
        return round(entry.value, entry.digits)
    return None


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _tsv_value(entry: Entry) -> object:
    if isinstance(entry, str):
        return _inert(entry)
    if not isinstance(entry, Number):
        return entry
    if entry.is_p:
        return f"{entry.value:.6g}"  # six decimals would make a small one zero
    return entry.value


def _inert(text: str) -> str:
    return re.sub(FORMULA, r"'\g<0>", str(text))
