"""Train a masked LM on a few prompts, score one more, and put its weights back."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from parc.models.families import family_of
from parc.models.finite import Batches
from parc.models.tokenizer import Tokens
from parc.storage.cache import keys_of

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
    # Gradients in fp16 would need loss scaling. The packed path avoids them by itself.
    if engine.hardware.precision == "fp16" and family_of(engine.model(model)) is None:
        engine = engine.in_fp32()

    def compute(runner: "Engine", missing: np.ndarray) -> Batches:
        tuned = runner.episodic(model)
        mask = runner.tokenizer(model).mask
        assert mask is not None
        return ((np.array([at]), tuned.episode(episodes[row], words, mask)) for at, row in enumerate(missing))

    keys = keys_of(repr(episode).encode() for episode in episodes)
    return engine.cache("episodes", model, words, shelf, RATE, BATCH).fetch(keys, engine.guarded(model, compute))
