"""Sentences as subwords. One that is longer than the model's window is read in several, which overlap."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from parc.models.tokenizer import Tokenizer, Tokens, ids_of

WINDOW = 256  # tokens


class Subwords(NamedTuple):
    """One sentence, as an encoder reads it."""

    windows: list[Tokens]
    starts: np.ndarray  # [words], where each word's first subword is, with the windows laid end to end
    sizes: np.ndarray  # [words], how many subwords each has

    @property
    def length(self) -> int:
        return sum(len(window.ids) for window in self.windows)

    @property
    def positions(self) -> np.ndarray:
        """Of every word's subwords, in order."""
        before = self.sizes.cumsum() - self.sizes
        return np.repeat(self.starts - before, self.sizes) + np.arange(self.sizes.sum())


def subwords_of(sentences: Sequence[Sequence[str]], tokenizer: Tokenizer) -> list[Subwords]:
    """Each word is tokenised by itself, and keeps at least one subword."""
    start, _, end, _ = tokenizer.single
    room = min(WINDOW, tokenizer.positions) - len(start) - len(end)
    words = list({word for sentence in sentences for word in sentence})
    encoded = tokenizer.first_ids([f" {word}" for word in words], room // 4)  # some tokenizers mark a word by its space
    pieces = {word: ids or ids_of(tokenizer.unknown or 0) for word, ids in zip(words, encoded, strict=True)}
    return [_in_windows([pieces[word] for word in sentence], start, end, room) for sentence in sentences]


def _in_windows(words: list[array], start: array, end: array, room: int) -> Subwords:
    """A word is taken from a window in which it has a margin of context on both sides."""
    margin = room // 4
    sizes = list(map(len, words))
    bounds = list(accumulate(sizes, initial=0))
    ids = array("i", b"".join(words))
    windows: list[Tokens] = []
    starts: list[int] = []
    laid = 0
    while (first := len(starts)) < len(words):
        left = bisect_left(bounds, bounds[first] - margin)
        right = bisect_right(bounds, bounds[left] + room) - 1
        stop = right if right == len(words) else bisect_right(bounds, bounds[right] - margin) - 1
        shift = laid + len(start) - bounds[left]
        starts += [bound + shift for bound in bounds[first:stop]]
        windows.append(Tokens(start + ids[bounds[left] : bounds[right]] + end))
        laid += len(windows[-1].ids)
    return Subwords(windows, np.array(starts), np.array(sizes))
