"""Cut a long text into pieces that a translator or an encoder takes."""

import re
from collections.abc import Callable

SENTENCE_END = re.compile(r"(?<=[.!?…।۔؟။])\s+|(?<=[。！？።])|\n+")


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in SENTENCE_END.split(text) if sentence.strip()]


def split(text: str, limit: int, size: Callable[[str], int] = len) -> list[str]:
    """As few pieces as fit: cut at sentence ends, failing that between words, failing that anywhere."""
    if size(text) <= limit:
        return [text]
    separator = " "
    units = sentences(text)
    if len(units) == 1:
        units = text.split()
    if len(units) == 1:
        separator = ""
        units = list(units[0])
    pieces: list[str] = []
    for unit in units:
        if pieces and size(pieces[-1] + separator + unit) <= limit:
            pieces[-1] += separator + unit
        else:
            pieces += split(unit, limit, size)
    return pieces
