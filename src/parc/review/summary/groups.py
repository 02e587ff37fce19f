"""From the cells of a `--by` column to groups."""

import re
from collections import Counter

import polars as pl

from parc.datasets.normalisation import is_visible
from parc.errors import ParcError
from parc.text import label_key

MAX_GROUPS = 1_000
TIME_OF_DAY = r"^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})[T ]\d\d?:\d\d(:\d\d)?(\.\d+)? ?([AP]M|Z|UTC|[-+][\d:]+)?$"
NUMBER = re.compile(r"[-+]?[0-9]*\.?[0-9]+")
DAY = re.compile(r"([0-9]{1,2})[./]([0-9]{1,2})[./]([0-9]{4})")


class Grouping:
    """Numbers the groups as they are met. Cells that differ only in case or spaces are one, as are 1 and 1.0."""

    def __init__(self, column: str) -> None:
        self.column = column
        self._numbers: dict[str, int] = {}
        self._spellings: list[Counter[str]] = []

    def numbers(self, cells: pl.Series) -> pl.Series:
        """A time counts as its day."""
        cells = cells.fill_null("").str.strip_chars().str.replace(TIME_OF_DAY, "$1")
        counts = cells.rename("cell").value_counts().iter_rows()
        return cells.replace_strict({cell: self._number(cell, rows) for cell, rows in counts}, return_dtype=pl.Int64)

    def in_order(self) -> dict[int, str | None]:
        """Each group's commonest spelling, by its number. The blank one comes last, as None."""
        names = [max(sorted(spellings), key=spellings.__getitem__) for spellings in self._spellings]
        days = [DAY.fullmatch(name) for name in names]
        is_month_first = any(int(day[2]) > 12 for day in days if day)
        order = sorted(range(len(names)), key=lambda at: _place(names[at], is_month_first))
        return {at: names[at] or None for at in order}

    def _number(self, cell: str, rows: int) -> int:
        name = cell if is_visible(cell) else ""
        number = self._numbers.setdefault(label_key(name), len(self._numbers))
        if number == MAX_GROUPS:
            raise ParcError(
                f"The column {self.column!r} has over {MAX_GROUPS:,} different values, which is the limit for --by. "
                "Use a coarser column, such as a region or a month."
            )
        if number == len(self._spellings):
            self._spellings.append(Counter())
        self._spellings[number][name] += rows
        return number


def _place(name: str, is_month_first: bool) -> tuple[bool, bool, float, list[str]]:
    """Numbers go by size, and dates by time. "week 9" comes before "week 10"."""
    if NUMBER.fullmatch(name):
        return False, False, float(name), []
    if day := DAY.fullmatch(name):
        name = day.expand(r"\3-\1-\2" if is_month_first else r"\3-\2-\1")
    pieces = re.split(r"([0-9]+)", name.casefold())
    return not name, True, 0, [piece.zfill(20) if piece.isdecimal() else piece for piece in pieces]
