"""What is trained on, as token ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from parc.models.tokenizer import Tokens
from parc.models.words import Subwords
from parc.training.config import EncoderConfig, TrainingConfig, WordConfig

WINDOW = 8  # batches whose rows are sorted by length together, which makes attention quicker on a CPU


@dataclass(frozen=True)
class TokenizedDataset:
    """All that decides a fine-tuned model, bar its task and the model that it starts from."""

    config: TrainingConfig
    inputs: Sequence[Tokens]
    targets: np.ndarray  # one an input, as the task's head takes them
    epochs: list[list[np.ndarray]]  # each batch's positions in `inputs`
    held_out: np.ndarray  # positions too; they choose the checkpoint
    words: Sequence[Sequence[int]] = ()  # for the `mask` head


@dataclass(frozen=True)
class WordDataset:
    """The same for a task on words."""

    config: WordConfig
    inputs: Sequence[Subwords]
    targets: Sequence[np.ndarray]  # for each input, a row for each word
    epochs: list[list[np.ndarray]]
    held_out_inputs: Sequence[Subwords]
    held_out_labels: pl.Series


@dataclass(frozen=True)
class PerQueryExample:
    """A query, and the labelled prompts that a model is trained on for it alone."""

    examples: Sequence[Tokens]
    labels: Sequence[int]
    query: Tokens


def batches_of(config: TrainingConfig | EncoderConfig, lengths: np.ndarray) -> list[list[np.ndarray]]:
    """For each epoch, the rows of each batch."""
    random = np.random.default_rng(config.seed)
    windows = np.arange(len(lengths)) // (WINDOW * config.batch)
    epochs = []
    for _ in range(config.epochs):
        rows = random.permutation(len(lengths))
        rows = rows[np.lexsort((lengths[rows], windows))]
        batches = np.split(rows, range(config.batch, len(rows), config.batch))
        epochs.append([batches[at] for at in random.permutation(len(batches))])
    return epochs
