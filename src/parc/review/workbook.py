"""The review as a workbook with drop-down lists. Once it is filled in, it is the file of answers."""

import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xlsxwriter

from parc.formats.workbook_new import MAX_CHARACTERS, write_string
from parc.review.answers import FORMAT, NO_LABEL_SHOWN, VERSION_COLUMN
from parc.review.codebook import Codebook
from parc.review.questions import Questions, is_right_to_left

CODEBOOK_SHEET = "Codebook"
MOST_LABEL_COLUMNS = 6
TEXT_WIDTH = 80  # characters
LINE_HEIGHT = 16  # points
MAX_ROW_HEIGHT = 409
RIGHT_TO_LEFT = 2  # the reading order's number
MAY_FORMAT = {"format_cells": True, "format_columns": True, "format_rows": True}  # on a protected sheet


@dataclass(frozen=True)
class Styles:
    header: Any
    left_to_right: Any
    right_to_left: Any
    answer: Any

    @classmethod
    def of(cls, book: Any) -> Styles:
        text = {"num_format": "@", "valign": "top", "text_wrap": True, "bottom": 1, "bottom_color": "#C9D0DA"}
        shown = text | {"num_format": "General"}  # old versions of Excel show a long cell in the text format as ###
        return cls(
            header=book.add_format({"bold": True, "bg_color": "#E3EEFB"}),
            left_to_right=book.add_format(shown),
            right_to_left=book.add_format(shown | {"reading_order": RIGHT_TO_LEFT, "align": "right"}),
            answer=book.add_format(text | {"locked": False, "bg_color": "#FFF9E5"}),
        )

    def for_text(self, text: str) -> Any:
        return self.right_to_left if is_right_to_left(text) else self.left_to_right


def write_workbook(path: Path, questions: Questions) -> None:
    zipped = io.BytesIO()
    with xlsxwriter.Workbook(zipped, {"in_memory": True}) as book:
        styles = Styles.of(book)
        _write_questions(book.add_worksheet("Texts"), questions, styles)
        _write_codebook(book.add_worksheet(CODEBOOK_SHEET), questions.codebook, styles)
    path.write_bytes(zipped.getvalue())


def _write_questions(sheet: Any, questions: Questions, styles: Styles) -> None:
    shown, hidden = _columns(questions)
    label_columns = _label_columns(questions.codebook)
    header = [*shown, *label_columns, *hidden]
    first_label = len(shown)
    first_hidden = first_label + len(label_columns)
    text_width = TEXT_WIDTH // len(shown)
    sheet.write_row(0, 0, header, styles.header)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, first_label - 1, text_width)
    sheet.set_column(first_label, first_hidden - 1, _label_width(questions.codebook))
    sheet.set_column(first_hidden, len(header) - 1, options={"hidden": True})
    for row in range(len(questions.rows)):
        texts = [column[row] for column in shown.values()]
        sheet.set_row(row + 1, _height(texts, text_width))
        for at, text in enumerate(texts):
            _write_text(sheet, row + 1, at, text, styles.for_text(text))
        for at in range(first_label, first_hidden):
            sheet.write_blank(row + 1, at, None, styles.answer)
        for at, column in enumerate(hidden.values(), first_hidden):
            _write_text(sheet, row + 1, at, column[row])
    sheet.data_validation(1, first_label, len(questions.rows), first_hidden - 1, _drop_down(questions.codebook))
    sheet.set_selection(1, first_label, 1, first_label)
    # With no password. It keeps a slip from changing a text, and sorting from undoing the random order.
    sheet.protect(options=MAY_FORMAT)


def _columns(questions: Questions) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Those that the speaker sees, and those that they do not."""
    rows = questions.rows
    columns: dict[str, list[str]] = {}
    for name in [*questions.text_columns, "sample", "keys"]:
        cells = [_pieces(cell or "") for cell in rows[name]]
        for number in range(max(map(len, cells))):
            column = [pieces[number] if number < len(pieces) else "" for pieces in cells]
            columns[f"{name} {number + 1}" if number else name] = column
    columns["drawn_from"] = [questions.drawn_from] * len(rows)
    columns[VERSION_COLUMN] = [str(FORMAT)] * len(rows)
    shown = {name: columns.pop(name) for name in questions.text_columns}
    return shown, columns


def _pieces(text: str) -> list[str]:
    """Excel counts an emoji as two characters."""
    if len(text.encode("utf-16-le")) // 2 <= MAX_CHARACTERS:
        return [text]
    size = MAX_CHARACTERS // 2
    return [text[start : start + size] for start in range(0, len(text), size)]


def _label_columns(codebook: Codebook) -> list[str]:
    if not codebook.multi_label:
        return ["label"]
    count = min(max(2, len(codebook.classes)), MOST_LABEL_COLUMNS)
    return ["label", *(f"label {number}" for number in range(2, count + 1))]


def _choices(codebook: Codebook) -> dict[str, str]:
    choices = {label: codebook.description(label) or "" for label in codebook.classes}
    if codebook.multi_label:
        choices[NO_LABEL_SHOWN] = "No label fits the text."
    return choices


def _drop_down(codebook: Codebook) -> dict[str, Any]:
    """The list is a range of cells. One that is spelt out takes no commas, and only 255 characters."""
    ask = "Choose the label that fits best."
    if codebook.multi_label:
        ask = f"Choose every label that fits, one in each column, or {NO_LABEL_SHOWN}."
    return {
        "validate": "list",
        "source": f"={CODEBOOK_SHEET}!$A$2:$A${len(_choices(codebook)) + 1}",
        "input_message": f"{ask} The sheet {CODEBOOK_SHEET} explains them. Skip a text that you cannot read.",
        "error_message": "Choose a label from the list.",
        "error_type": "warning" if codebook.multi_label else "stop",  # a cell may also have several, as a;b
    }


def _write_codebook(sheet: Any, codebook: Codebook, styles: Styles) -> None:
    sheet.write_row(0, 0, ["label", "description"], styles.header)
    sheet.set_column(0, 0, _label_width(codebook))
    sheet.set_column(1, 1, TEXT_WIDTH)
    for row, (label, description) in enumerate(_choices(codebook).items(), 1):
        sheet.set_row(row, max(_height([label], _label_width(codebook)), _height([description], TEXT_WIDTH)))
        _write_text(sheet, row, 0, label, styles.for_text(label))
        _write_text(sheet, row, 1, _pieces(description)[0], styles.for_text(description))
    sheet.protect(options=MAY_FORMAT)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if text:
        write_string(sheet, row, column, text, style)
    else:
        sheet.write_blank(row, column, None, style)


def _label_width(codebook: Codebook) -> int:
    return min(40, max(16, 4 + max(map(len, _choices(codebook)))))


def _height(texts: list[str], width: int) -> float:
    """Not every program fits a row to its text. Wrapping at words, and wide scripts, take more lines."""
    lines = max(sum(math.ceil(1.2 * _length(line) / width) or 1 for line in text.split("\n")) for text in texts)
    return min(MAX_ROW_HEIGHT, 6 + LINE_HEIGHT * lines)


def _length(line: str) -> float:
    return max(len(line), len(line.encode()) / 2)
