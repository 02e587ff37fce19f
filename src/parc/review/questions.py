"""All that goes to a speaker, whether as a page or as a workbook. No prediction is part of it."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import polars as pl

from parc.review.codebook import Codebook

NO_PROSE = re.compile(r"https?://\S+|[@#]\w+", re.ASCII)
ENOUGH_LETTERS = 2000


@dataclass(frozen=True)
class Questions:
    rows: pl.DataFrame  # from `draw`
    codebook: Codebook
    drawn_from: str
    pair: bool

    @property
    def text_columns(self) -> list[str]:
        return ["text", "text_b"] if self.pair else ["text"]


def is_right_to_left(text: str) -> bool:
    """By most of its letters. Browsers and spreadsheets go by the first, which may be that of a name or a link."""
    kinds = Counter(map(unicodedata.bidirectional, NO_PROSE.sub("", text[:ENOUGH_LETTERS])))
    return kinds["R"] + kinds["AL"] > kinds["L"]
