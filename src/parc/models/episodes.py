"""Train a masked LM on a few prompts, score one more, and put its weights back."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from parc.data.cache import keys_of
from parc.models.tokens import Tokens

if TYPE_CHECKING:
    from parc.models.engine import Engine

RATE, BATCH = 1e-5, 4


class Episode(NamedTuple):
    examples: list[Tokens]
    labels: list[int]
    query: Tokens


def score_episodes(
    engine: "Engine", model: str, episodes: Sequence[Episode], words: Sequence[Sequence[int]], shelf: str
) -> np.ndarray:
    """Each query's log-probabilities over the labels, after one epoch on its examples from the pretrained weights."""

    def compute(missing: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        tuned, mask = engine.episodic(model), engine.tokenizer(model).mask
        assert mask is not None
        return ((np.array([at]), tuned.episode(episodes[row], words, mask)) for at, row in enumerate(missing))

    keys = keys_of(repr(episode).encode() for episode in episodes)
    return engine.cache("episodes", model, words, shelf, RATE, BATCH).fetch(keys, compute)
