"""Fit a table to paper, which cannot scroll: its text wraps, and its columns go on in further blocks.

Widths are in digits, so they hold for any size of type.
"""

import math
import unicodedata
from dataclasses import dataclass, replace

from parc.report.table import ReportTable, shown

GAP = 1.5  # between columns
WIDEST_TEXT = 30
WIDEST_WORD = 12  # a longer one may be broken
KEYS_SHARE = 0.55  # of the page, at most, for the columns that every block repeats
NARROW = set(" .,:;'()[]ijlft")
WIDE = set("mw%&@±<>=+#")


@dataclass(frozen=True)
class Block:
    table: ReportTable
    widths: list[float]


def width_of(text: str) -> float:
    """Rather too much than too little."""
    return sum(map(_character_width, text))


def blocks(table: ReportTable, page: float) -> list[Block]:
    """Each starts with the table's leading columns of text, which say what a row is."""
    widths = [_column_width(table, at) for at in range(len(table.header))]
    if _total(widths) <= page:
        return [Block(table, widths)]
    if not any(table.numeric):
        return [Block(table, _squeezed(widths, page))]
    count = max(1, table.numeric.index(True))
    keys = list(range(count))
    rest = list(range(count, len(widths)))
    widths[:count] = _squeezed(widths[:count], KEYS_SHARE * page)
    room = page - _total(widths[:count])
    widths[count:] = [min(width, room - GAP) for width in widths[count:]]

    groups = _filled(rest, widths, room)
    # The narrowest blocks that are no more in number, so that the last is not left with one column.
    evened = (_filled(rest, widths, limit) for limit in range(1, math.ceil(room)))
    groups = next((found for found in evened if len(found) == len(groups)), groups)
    return [_block(table, keys, group, widths) for group in groups]


def _block(table: ReportTable, keys: list[int], group: list[int], widths: list[float]) -> Block:
    """Without the rows that have nothing in its own columns."""
    columns = [*keys, *group]
    rows = [[row[at] for at in columns] for row in table.rows if any(shown(row[at]) for at in group)]
    part = replace(table, header=[table.header[at] for at in columns], rows=rows)
    return Block(part, [widths[at] for at in columns])


def _filled(columns: list[int], widths: list[float], room: float) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for column in columns:
        if groups[-1] and _total([widths[at] for at in [*groups[-1], column]]) > room:
            groups.append([])
        groups[-1].append(column)
    return groups


def _squeezed(widths: list[float], room: float) -> list[float]:
    """The widest give way first."""
    for limit in range(WIDEST_TEXT, 1, -1):
        widths = [min(width, limit) for width in widths]
        if _total(widths) <= room:
            break
    return widths


def _column_width(table: ReportTable, at: int) -> float:
    entries = max(map(width_of, {shown(row[at]) for row in table.rows}), default=0)
    if not table.numeric[at]:
        entries = min(entries, WIDEST_TEXT)
    longest_word = max(map(width_of, shown(table.header[at]).split()), default=1)
    return max(entries, min(longest_word, WIDEST_WORD))


def _total(widths: list[float]) -> float:
    return sum(widths) + GAP * len(widths)


def _character_width(character: str) -> float:
    if character in NARROW:
        return 0.8
    if character in "MW" or unicodedata.east_asian_width(character) in "WF":
        return 2.1
    if character in WIDE or character.isupper():
        return 1.7
    return 1 if character.isdigit() else 1.12
