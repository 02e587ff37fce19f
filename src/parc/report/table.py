"""One table of the report, and its forms as TSV and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from parc.datasets.rows import write_tsv
from parc.storage.files import write_text

P_DIGITS = 4
LATEX_SPECIAL = re.compile(r"[\\~^<>&%$#_{}]")
LATEX_NAMES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}


@dataclass(frozen=True)
class Number:
    value: float | None
    published: float | None = None
    digits: int = 1

    @classmethod
    def percent(cls, share: float | None, published: float | None = None) -> Number:
        return cls(_percent(share), _percent(published))

    @classmethod
    def p(cls, value: float) -> Number:
        return cls(value, digits=P_DIGITS)

    def show(self, value: float | None) -> str:
        if value is None:
            return ""
        if self.digits == P_DIGITS and value < 10**-P_DIGITS:
            return f"<{10**-P_DIGITS:.{P_DIGITS}f}"
        return f"{value:.{self.digits}f}"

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

    @property
    def has_published(self) -> bool:
        return any(_published(entry) is not None for row in self.rows for entry in row)

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)

    def transposed(self, corner: str) -> ReportTable:
        header, *rows = zip(self.header, *self.rows, strict=True)
        return ReportTable(self.name, self.title, self.note, [corner, *map(str, header[1:])], rows)

    def write_tsv(self, path: Path) -> None:
        columns: dict[str, Sequence[object]] = {}
        for at, title in enumerate(self.header):
            if title in columns:
                title = f"{title} {at}"
            entries = [row[at] for row in self.rows]
            columns[title] = [entry.value if isinstance(entry, Number) else entry for entry in entries]
            published = [_published(entry) for entry in entries]
            if any(value is not None for value in published):
                columns[f"{title} (paper)"] = published
        write_tsv(pl.DataFrame(columns, strict=False), path)

    def write_latex(self, path: Path) -> None:
        columns = "".join("r" if self.is_numeric(at) else "l" for at in range(len(self.header)))
        lines = [
            r"% Needs \usepackage{booktabs}.",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            _latex_row(self.header),
            r"\midrule",
            *map(_latex_row, self.rows),
            r"\bottomrule",
            r"\end{tabular}",
        ]
        write_text(path, "\n".join(lines) + "\n")


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _published(entry: Entry) -> float | None:
    return entry.published if isinstance(entry, Number) else None


def _latex_row(entries: Sequence[Entry]) -> str:
    return " & ".join(map(_latex, entries)) + r" \\"


def _latex(entry: Entry) -> str:
    if entry is None:
        return ""
    return LATEX_SPECIAL.sub(lambda match: LATEX_NAMES.get(match[0], "\\" + match[0]), str(entry))
