"""A workbook's cell as the value that its user sees."""

import datetime as dt
import re
from typing import Any

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.styles.numbers import is_datetime

from parc.formats.number_formats import as_code
from parc.formats.table import ErrorValue

ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.I)  # a character that XML cannot hold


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
    if type(value) in (int, float) and value >= 0 and value % 1 == 0 and cell.number_format != "General":
        return as_code(int(value), cell.number_format) or value
    return value


def is_prose(formula: str) -> bool:
    """Some libraries store any text that starts with "=" as a formula."""
    try:
        tokens = Tokenizer(formula).items
    except TokenizerError, IndexError:
        return True
    kinds = [token.type for token in tokens]
    return any(kinds[at : at + 3] == [Token.OPERAND, Token.WSPACE, Token.OPERAND] for at in range(len(kinds)))
