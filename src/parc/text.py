"""When two texts or labels count as the same, and how large an input may be."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

MAX_CHARACTERS = 1_000_000
MAX_LABELS = 1_000
MAX_WORDS = 20_000  # in a sentence
MAX_POOL = 5_000_000
FORMULA = r"^[=+\-@\t\r]"  # what a spreadsheet would calculate
WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9][0-9]*))(?:[.,]0{1,2})?")  # 007 is a code, and 1,000 is not 1
FRACTION = re.compile(r"(?P<sign>[-+]?)(?P<whole>0?|[1-9][0-9]*)(?P<point>[.,])(?P<decimals>[0-9]+)")
# Zeros that count: 1.500 may be fifteen hundred, and in a codebook 1.10 follows 1.9.
NO_FRACTION = re.compile(r"[1-9][0-9]*[.,](?:[0-9]{3}|[1-4]0)")
INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


def tidy(value: str | None) -> str | None:
    """One encoding for texts that look the same; None for an empty one."""
    if not value:
        return None
    return unicodedata.normalize("NFC", value).replace("\r\n", "\n").strip() or None


def name_key(name: str) -> str:
    """Names that differ only in case or spaces are one name."""
    return " ".join(unicodedata.normalize("NFKC", name).translate(INVISIBLE).casefold().split())


def label_key(label: str) -> str:
    """The same for labels, of which 1, +1 and 1.0 are one too, as are 0.5 and 0.50."""
    key = name_key(label)
    if number := WHOLE_NUMBER.fullmatch(key):
        return number[1].removeprefix("+")
    fraction = FRACTION.fullmatch(key)
    if fraction is None or NO_FRACTION.fullmatch(key.lstrip("+-")):
        return key
    whole = fraction["sign"].removeprefix("+") + (fraction["whole"] or "0")
    decimals = fraction["decimals"].rstrip("0")
    return whole + fraction["point"] + decimals if decimals else whole


def by_label(given: Mapping[str, str], classes: Sequence[str]) -> dict[str, str]:
    """Each class's value in `given`, however it is spelt there, or else its own name."""
    values = {label_key(label): value for label, value in given.items()}
    return {label: given.get(label, values.get(label_key(label), label)) for label in classes}
