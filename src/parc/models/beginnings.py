"""Of a long text, a beginning that has the same first tokens, so that the rest need not be tokenised."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

SPARE_TOKENS = 100  # a cut changes at most the tokens of one WordPiece word
CHARACTERS_A_TOKEN = 6  # a first guess
LONGEST_PIECE = 16  # characters, in a SentencePiece vocabulary
GROUP_CHARACTERS = 1 << 20  # a tokenizer takes some 80 bytes for each
SPACE = re.compile(r"[ \t\n]")

Encode = Callable[[Sequence[str]], Iterable[Sequence[int]]]


def beginnings(texts: Sequence[str], tokens: int, encode: Encode) -> list[str]:
    """Each text, or a beginning of it that has its first `tokens` tokens and more."""
    found = list(texts)
    size = CHARACTERS_A_TOKEN * (tokens + SPARE_TOKENS)
    waiting = [at for at, text in enumerate(texts) if len(text) > 2 * size]
    while waiting:
        trials = {at: cuts for at in waiting if (cuts := _cuts(texts[at], size))}
        encoded = iter(encode(list(chain.from_iterable(trials.values()))))
        waiting = []
        for at, cuts in trials.items():
            first, *others = islice(encoded, len(cuts))
            if len(first) >= tokens + SPARE_TOKENS and all(ids[:tokens] == first[:tokens] for ids in others):
                found[at] = cuts[0]
            else:
                waiting.append(at)
        size *= 4
    return found


def _cuts(text: str, size: int) -> list[str]:
    """Beginnings of about this size, such that what they agree on holds for the text. Empty if they save nothing."""
    space = SPACE.search(text, size, 2 * size)
    # With no space to cut at, the best split into pieces still passes through one of a few places in a row.
    ends = [space.start()] if space else range(size, size + LONGEST_PIECE)
    if 2 * sum(ends) >= len(text):
        return []
    return [text[:end] for end in ends]


def in_groups(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Consecutive texts, as many as a tokenizer may be given at once."""
    start = 0
    size = 0
    for at, text in enumerate(texts):
        if size and size + len(text) > GROUP_CHARACTERS:
            yield texts[start:at]
            start = at
            size = 0
        size += len(text)
    if start < len(texts):
        yield texts[start:]
