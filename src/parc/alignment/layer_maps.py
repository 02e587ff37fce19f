"""The thesis's linear map: for each layer of a fixed encoder, a rotation of a language's words onto the source's."""

from collections.abc import Sequence
from itertools import batched

import numpy as np

from parc.alignment.procrustes import SHRINKAGE, best_rotation
from parc.models.engine import Engine
from parc.models.word_states import states_in_all_layers
from parc.retrieval.search import unit
from parc.training.encoders.linked_pairs import LinkedPair, Side, linked_sides

BLOCK_PAIRS = 128  # whose states are in memory at a time


def layer_rotations(engine: Engine, model: str, pairs: Sequence[LinkedPair]) -> np.ndarray:
    """[layers, width, width], with the embeddings first."""
    width = engine.model(model).width

    def linked_states(sides: Sequence[Side]) -> np.ndarray:
        """[layers, links, width], of unit length."""
        found = states_in_all_layers(engine, model, [side.sentence for side in sides], [side.linked for side in sides])
        states = np.concatenate(found)
        return unit(states.reshape(-1, width)).reshape(len(states), -1, width).swapaxes(0, 1)

    products = np.zeros((1, width, width), np.float32)
    for block in batched(zip(*linked_sides(pairs, engine.tokenizer(model)), strict=True), BLOCK_PAIRS, strict=False):
        sources, targets = zip(*block, strict=True)
        products = products + linked_states(targets).mT @ linked_states(sources)
    return np.stack([best_rotation(one, SHRINKAGE) for one in products])
