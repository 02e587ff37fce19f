"""Whole numbers that a workbook shows as codes: postcodes and phone numbers, whose format supplies a zero or a plus."""

import operator
import re
from functools import lru_cache

QUOTED_OR_ESCAPED = r'"[^"]*"|\\.'
SECTION = re.compile(rf"(?:^|;)((?:{QUOTED_OR_ESCAPED}|[_*].|[^;])*)")
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
# A digit's place; a quoted, escaped or plain literal; or what shows nothing: padding, a colour, a condition, a locale.
PIECE = re.compile(r'([0#])|"([^"]*)"|\\(.)|([-+() /1-9])|[_*].|\[(?!\$[^-])[^\]]*\]')
SHORTEST_PHONE_NUMBER = 8  # characters; anything shorter with a plus is a signed quantity


def as_code(number: int, number_format: str) -> str | None:
    """None for a quantity."""
    section = _section_for(number, number_format)
    if section is None or PIECE.sub("", section):
        return None
    code = _shown(number, PIECE.findall(section))
    if code is None:
        return None
    start = code.lstrip("(")
    has_leading_zero = start.startswith("0") and sum(map(str.isdigit, code)) > 1
    has_plus = start.startswith("+") and len(code) >= SHORTEST_PHONE_NUMBER
    return code if has_leading_zero or has_plus else None


def _section_for(number: int, number_format: str) -> str | None:
    """The first whose condition holds, or that has none. `number` is not negative."""
    for section in _sections(number_format):
        condition = CONDITION.search(section)
        if condition is None or COMPARISONS[condition[1]](number, float(condition[2])):
            return section
    return None


@lru_cache
def _sections(number_format: str) -> list[str]:
    return SECTION.findall(number_format)


def _shown(number: int, pieces: list[tuple[str, ...]]) -> str | None:
    places = [at for at, (place, *_) in enumerate(pieces) if place]
    if not places:
        return None
    digits = list(str(number))
    shown = ["".join(literals) for _, *literals in pieces]
    for at in reversed(places):
        if digits:
            shown[at] = digits.pop()
        elif pieces[at][0] == "0":
            shown[at] = "0"
    shown[places[0]] = "".join(digits) + shown[places[0]]
    return "".join(shown).strip()
