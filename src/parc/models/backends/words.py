"""The states of sentences' subwords after some block."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from parc.models.backends.batches import Batch, in_batches, send
from parc.models.backends.packed import PackedEncoder
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import trainable_family
from parc.models.words import Subwords
from parc.storage.arrays import VectorBatches


def states_at(
    positions: Sequence[np.ndarray], sentences: Sequence[Subwords], encode: Callable[[Batch], Tensor]
) -> Tensor:
    """For each sentence, the states at its `positions`, end to end."""
    states = encode(Batch.of([window for sentence in sentences for window in sentence.windows]))
    offsets = np.cumsum([0, *(sentence.length for sentence in sentences[:-1])])
    wanted = np.concatenate([its + offset for its, offset in zip(positions, offsets, strict=True)])
    return states[send(wanted, states.device)]


class SubwordEncoder:
    def __init__(self, model: Model, hardware: Hardware, layer: int | None) -> None:
        self.encoder = PackedEncoder(model, trainable_family(model), hardware, depth=layer)
        self.hardware = hardware

    def __call__(self, sentences: Sequence[Subwords]) -> VectorBatches:
        """A batch has a row for each subword of its sentences."""
        return self._batches(sentences, [sentence.positions for sentence in sentences], self.encoder)

    def in_all_layers(self, sentences: Sequence[Subwords], positions: Sequence[np.ndarray]) -> VectorBatches:
        """A row has the layers' states side by side."""
        return self._batches(sentences, positions, lambda batch: torch.cat(list(self.encoder.layers(batch)), 1))

    def _batches(
        self, sentences: Sequence[Subwords], positions: Sequence[np.ndarray], encode: Callable[[Batch], Tensor]
    ) -> VectorBatches:
        def forward(chosen: np.ndarray) -> Tensor:
            return states_at([positions[at] for at in chosen], [sentences[at] for at in chosen], encode)

        lengths = [sentence.length for sentence in sentences]
        return in_batches(lengths, forward, self.hardware.batch_tokens, on_cpu=self.hardware.kind == "cpu")
