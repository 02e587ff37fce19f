"""A table as LaTeX that fits the page of the `article` class as it is."""

import math
import re
from collections.abc import Sequence

from parc.report.page_width import Block, blocks, width_of
from parc.report.table import Entry, Number, ReportTable, shown

DIGIT_POINTS = 4.25  # at \footnotesize
PAGE_DIGITS = 80  # of the 345 points of a line
MOST_LINES = 44  # of a float; a longer table runs over pages
PREAMBLE = (
    r"% Needs \usepackage{booktabs,longtable,array} and \usepackage[T1]{fontenc}, "
    "or LuaLaTeX for scripts other than Latin."
)
SETTINGS = r"\footnotesize\setlength{\tabcolsep}{3pt}"
ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    # These would join the end of the row before, or form a dash.
    "[": "{[}",
    "*": "{*}",
    "-": "-{}",
}


def latex(table: ReportTable) -> str:
    parts = blocks(table, PAGE_DIGITS)
    heading = [rf"\caption{{{_text(table.title)}}}\label{{tab:{re.sub(r'[^A-Za-z0-9-]', '-', table.name)}}}"]
    note = _text(table.full_note, PAGE_DIGITS / 2)
    lines_of_note = math.ceil(width_of(table.full_note) / PAGE_DIGITS)
    if sum(map(_height, parts)) + lines_of_note <= MOST_LINES:
        lines = [r"\begin{table}[htbp]", r"\centering", *heading, rf"\smallskip{SETTINGS}"]
        for part in parts:
            lines += _tabular(part)
        lines += [rf"\raggedright {note}\par", r"\end{table}"]
    else:
        lines = [rf"\begingroup{SETTINGS}"]
        for part in parts:
            lines += _longtable(part, heading if part is parts[0] else [])
        lines += [rf"\noindent\raggedright {note}\par", r"\endgroup"]
    return "\n".join([PREAMBLE, *lines, ""])


def _tabular(block: Block) -> list[str]:
    start = rf"\begin{{tabular}}{{{_columns(block)}}}"
    return [start, *_head(block), *_body(block), r"\bottomrule", r"\end{tabular}\par\medskip"]


def _longtable(block: Block, heading: list[str]) -> list[str]:
    lines = [rf"\begin{{longtable}}{{{_columns(block)}}}"]
    if heading:
        lines += [*heading, r"\\", *_head(block), r"\endfirsthead"]
    lines += [*_head(block), r"\endhead", r"\bottomrule", r"\endfoot", *_body(block), r"\end{longtable}"]
    if not heading:  # it takes a number even with no caption
        lines.append(r"\addtocounter{table}{-1}")
    return lines


def _columns(block: Block) -> str:
    sides = [r"\raggedleft" if is_numeric else r"\raggedright" for is_numeric in block.table.numeric]
    return "".join(
        rf">{{{side}\arraybackslash}}p{{{width * DIGIT_POINTS:.1f}pt}}"
        for side, width in zip(sides, block.widths, strict=True)
    )


def _head(block: Block) -> list[str]:
    return [r"\toprule", _row(block.table.header, block.widths), r"\midrule"]


def _body(block: Block) -> list[str]:
    return [_row(row, block.widths) for row in block.table.rows]


def _height(block: Block) -> int:
    """In lines, with two for its rules. Wrapped text leaves about a third of a line empty."""

    def lines(entry: Entry, width: float) -> int:
        filled = width_of(shown(entry)) / width
        return 1 if filled <= 1 else math.ceil(1.3 * filled)

    return 2 + sum(max(map(lines, row, block.widths, strict=True)) for row in [block.table.header, *block.table.rows])


def _row(entries: Sequence[Entry], widths: Sequence[float]) -> str:
    return " & ".join(map(_entry, entries, widths, strict=True)) + r" \\"


def _entry(entry: Entry, width: float) -> str:
    if not isinstance(entry, Number):
        return _text(shown(entry), width)
    text = _number(entry.show(entry.value))
    if entry.is_best:
        text = rf"\textbf{{{text}}}"
    if entry.margin is not None:
        text += rf"$\pm${entry.show(entry.margin)}"
    if entry.published is not None:
        text += f" ({_number(entry.show(entry.published))})"
    return text


def _number(digits: str) -> str:
    return digits.replace("-", "$-$").replace("<", "$<$")


def _text(text: str, width: float = PAGE_DIGITS / 2) -> str:
    """A word that is wider than its column may break anywhere."""
    words = []
    for word in text.split():
        joint = r"\allowbreak{}" if width_of(word) > width else ""
        words.append(joint.join(ESCAPES.get(character, character) for character in word))
    return re.sub(r"-\{\}(?!-)", "-", " ".join(words))
