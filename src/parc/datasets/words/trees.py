"""In a parsed sentence, a word's tag is its part of speech, its head and its relation, as in NOUN/3/nsubj."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from parc.datasets.words.sentences import UNKNOWN

ROOT = "root"
UNIVERSAL_TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)


class Arc(NamedTuple):
    upos: str = UNKNOWN
    head: int | None = None  # a word's number from 1, and 0 for the root
    relation: str = UNKNOWN

    @property
    def tag(self) -> str:
        if self.head is None:
            return UNKNOWN
        return f"{self.upos}/{self.head}/{self.relation}"


@lru_cache(maxsize=100_000)
def arc_in(tag: str) -> Arc:
    if tag == UNKNOWN:
        return Arc()
    upos, head, relation = tag.split("/", 2)
    return Arc(upos, int(head), relation)


def checked_arc(upos: str, head: str, relation: str, number: int, length: int) -> Arc:
    """That of the word with this number, as a file has it. Subtypes, as in nmod:poss, are cut off."""
    if head == UNKNOWN:
        return Arc()
    if not (head.isdecimal() and int(head) <= length and int(head) != number):
        raise ValueError(f"the head {head[:20]!r} is neither 0 nor the number of another of the {length} words")
    universal = upos.upper() if upos.upper() in UNIVERSAL_TAGS else UNKNOWN
    if int(head) == 0:
        return Arc(universal, 0, ROOT)
    return Arc(universal, int(head), relation.partition(":")[0] or UNKNOWN)


def depths(heads: Sequence[int | None]) -> list[int]:
    """How many arcs lie between each word and the root, or a word with no head."""
    found = [0] * len(heads)
    for word in range(len(heads)):
        path: list[int] = []
        above = word + 1
        while above and not found[above - 1]:
            if len(path) == len(heads):
                raise ValueError("the heads form a cycle, and so no tree")
            path.append(above - 1)
            above = heads[above - 1] or 0
        known_depth = found[above - 1] if above else 0
        for depth, below in enumerate(reversed(path), known_depth + 1):
            found[below] = depth
    return found
