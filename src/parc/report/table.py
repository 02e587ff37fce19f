"""One table of the report, and its forms as TSV and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from parc.datasets.rows import write_tsv
from parc.storage.files import write_text

P_DIGITS = 4
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}


@dataclass(frozen=True)
class Number:
    value: float | None
    published: float | None = None
    digits: int = 1

    @classmethod
    def percent(cls, share: float | None, published: float | None = None) -> "Number":
        ours, theirs = (None if one is None else 100 * one for one in (share, published))
        return cls(ours, theirs)

    @classmethod
    def p(cls, value: float) -> "Number":
        return cls(value, digits=P_DIGITS)

    def show(self, value: float | None) -> str:
        if value is not None and self.digits == P_DIGITS and value < 10**-P_DIGITS:
            return f"<{10**-P_DIGITS:.{P_DIGITS}f}"
        return "" if value is None else f"{value:.{self.digits}f}"

    def __str__(self) -> str:
        return self.show(self.value) + (f" ({self.show(self.published)})" if self.published is not None else "")


Entry = Number | str | int | None


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)

    def transposed(self, corner: str) -> "Table":
        header, *rows = zip(self.header, *self.rows, strict=True)
        return Table(self.name, self.title, self.note, [corner, *map(str, header[1:])], rows)

    def write(self, folder: Path) -> None:
        write_tsv(self._frame(), folder / f"{self.name}.tsv")
        write_text(folder / f"{self.name}.tex", self._latex())

    def _frame(self) -> pl.DataFrame:
        columns: dict[str, Sequence[object]] = {}
        for at, title in enumerate(self.header):
            entries = [row[at] for row in self.rows]
            title = title if title not in columns else f"{title} {at}"
            columns[title] = [one.value if isinstance(one, Number) else one for one in entries]
            paper = [one.published if isinstance(one, Number) else None for one in entries]
            if any(one is not None for one in paper):
                columns[f"{title} (paper)"] = paper
        return pl.DataFrame(columns, strict=False)

    def _latex(self) -> str:
        def line(entries: Sequence[Entry]) -> str:
            texts = ("" if one is None else str(one) for one in entries)
            return (
                " & ".join(re.sub(r"[\\~^<>&%$#_{}]", lambda m: LATEX.get(m[0], "\\" + m[0]), text) for text in texts)
                + r" \\"
            )

        columns = "".join("r" if self.is_numeric(at) else "l" for at in range(len(self.header)))
        body = [r"\toprule", line(self.header), r"\midrule", *map(line, self.rows), r"\bottomrule"]
        return "\n".join(
            [r"% Needs \usepackage{booktabs}.", rf"\begin{{tabular}}{{{columns}}}", *body, "\\end{tabular}\n"]
        )
