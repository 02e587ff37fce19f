"""Word links for pairs of texts, as the command and the workflow give them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from typing import NamedTuple

from parc.alignment.word_links import BLOCK_PAIRS, Aligner
from parc.datasets.words.sentences import as_read
from parc.models.engine import Engine


class AlignedPair(NamedTuple):
    words: list[str]
    words_b: list[str]
    links: str  # in the usual form, such as `0-0 1-2`, which counts from 0


def align_texts(
    pairs: Iterable[tuple[str, str]], split: Callable[[str], list[str]], aligner: Aligner, engine: Engine
) -> Iterator[AlignedPair]:
    for block in batched(pairs, BLOCK_PAIRS, strict=False):
        typed = [(split(text), split(text_b)) for text, text_b in block]
        read = [(list(map(as_read, words)), list(map(as_read, words_b))) for words, words_b in typed]
        for (words, words_b), links in zip(typed, aligner.links(engine, read), strict=True):
            yield AlignedPair(words, words_b, " ".join(f"{one}-{other}" for one, other in sorted(links)))
