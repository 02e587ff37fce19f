"""A workbook's cell as the value that its user sees."""

import datetime as dt
import re
from typing import Any

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.styles.numbers import is_datetime

from parc.formats.table import ErrorValue

ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F)_", re.I)  # a character that XML cannot hold
# A number format's pieces, if it only pads and punctuates whole numbers: digits, and quoted, escaped or plain literals.
CODE_PIECE = re.compile(r'([0#])|"([^"]*)"|\\(.)|([-+() /])')


def value_of(cell: Any) -> Any:
    value = cell.value
    if cell.data_type == "e":
        return ErrorValue(value or "")
    if isinstance(value, str):
        return ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if "_x" in value else value
    if isinstance(value, dt.datetime) and value.time() == dt.time() and is_datetime(cell.number_format) == "date":
        return value.date()
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if type(value) is int and value >= 0 and cell.number_format != "General":
        return _as_code(value, cell.number_format) or value
    return value


def is_prose(formula: str) -> bool:
    """Some libraries store any text that starts with "=" as a formula."""
    try:
        tokens = Tokenizer(formula).items
    except (TokenizerError, IndexError):
        return True
    kinds = [token.type for token in tokens]
    return any(kinds[at : at + 3] == [Token.OPERAND, Token.WSPACE, Token.OPERAND] for at in range(len(kinds)))


def _as_code(number: int, number_format: str) -> str | None:
    """A postcode or phone number whose format supplies its leading zero or plus sign; None for a quantity."""
    if CODE_PIECE.sub("", number_format):
        return None
    digits = list(str(number))
    pieces = CODE_PIECE.findall(number_format)
    places = [at for at, (place, *_) in enumerate(pieces) if place]
    shown = ["".join(literals) for _, *literals in pieces]
    for at in reversed(places):
        if digits:
            shown[at] = digits.pop()
        elif pieces[at][0] == "0":
            shown[at] = "0"
    if places:
        shown[places[0]] = "".join(digits) + shown[places[0]]
    code = "".join(shown)
    return code if number and code.lstrip("(").startswith(("0", "+")) else None
