"""All that decides a fine-tuned model, bar the model that it starts from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from parc.models.tokenizer import Tokens
from parc.storage.files import digest
from parc.training.config import TrainingConfig

WINDOW = 8  # batches whose rows are sorted by length together, which makes attention quicker on a CPU


def batches_of(regime: TrainingConfig, lengths: np.ndarray) -> list[list[np.ndarray]]:
    """For each epoch, the rows of each batch."""
    random, epochs = np.random.default_rng(regime.seed), []
    for _ in range(regime.epochs):
        rows = random.permutation(len(lengths))
        rows = rows[np.lexsort((lengths[rows], np.arange(len(rows)) // (WINDOW * regime.batch)))]
        batches = np.split(rows, range(regime.batch, len(rows), regime.batch))
        epochs.append([batches[at] for at in random.permutation(len(batches))])
    return epochs


@dataclass(frozen=True)
class TokenizedDataset:
    regime: TrainingConfig
    inputs: Sequence[Tokens]
    labels: np.ndarray  # one an input
    classes: int
    epochs: list[list[np.ndarray]]  # positions in `inputs`
    held_out: np.ndarray  # likewise; they choose the checkpoint
    words: Sequence[Sequence[int]] = ()  # for the `mask` head

    @property
    def digest(self) -> str:
        content = hashlib.sha256()
        for tokens in self.inputs:
            content.update(tokens.content)
        for rows in (self.labels, self.held_out, *(batch for epoch in self.epochs for batch in epoch)):
            content.update(np.append(rows, -1).astype(np.int64).tobytes())
        return digest([content.hexdigest(), self.regime, self.classes, self.words])
