"""Trained encoders behind the cache: none is trained twice, and an interrupted one resumes."""

import hashlib
from collections.abc import Iterable
from itertools import chain

import numpy as np

from parc.models.engine import Engine
from parc.storage.arrays import Arrays
from parc.storage.checkpoint_store import CheckpointStore
from parc.storage.files import digest
from parc.training.checkpoints import timed, train_once
from parc.training.config import EncoderConfig
from parc.training.encoders.linked_pairs import LinkedDataset, Side
from parc.training.encoders.texts import TextDataset
lazy from parc.training.encoders.alignment import alignment_trainer
lazy from parc.training.encoders.bilingual import bilingual_trainer
lazy from parc.training.encoders.masked_lm import masked_lm_trainer
lazy from parc.training.loop import Trainer


def train_masked_lm(engine: Engine, base: str, dataset: TextDataset) -> Arrays:
    """A checkpoint, as `training.checkpoints.train` gives one."""
    inputs = (tokens.content for tokens in chain(dataset.inputs, dataset.held_out))
    key = _key(dataset.config, chain(inputs, [dataset.languages.tobytes()]), dataset.epochs)

    def run(store: CheckpointStore) -> Trainer:
        trainer = bilingual_trainer if dataset.languages.any() else masked_lm_trainer
        with timed(engine):
            return trainer(engine.model(base), engine.tokenizer(base), engine.hardware, dataset, key, store)

    return train_once(engine, base, key, run)


def train_aligned(engine: Engine, base: str, dataset: LinkedDataset) -> Arrays:
    key = _key(dataset.config, map(_content, chain(dataset.sources, dataset.targets)), dataset.epochs)

    def run(store: CheckpointStore) -> Trainer:
        with timed(engine):
            return alignment_trainer(engine.model(base), engine.hardware, dataset, key, store)

    return train_once(engine, base, key, run)


def _content(side: Side) -> bytes:
    return b"".join([side.linked.tobytes(), *(window.content for window in side.sentence.windows)])


def _key(config: EncoderConfig, inputs: Iterable[bytes], epochs: list[list[np.ndarray]]) -> str:
    content = hashlib.sha256()
    for part in chain(inputs, (rows.tobytes() for epoch in epochs for rows in epoch)):
        content.update(len(part).to_bytes(4) + part)
    return digest([content.hexdigest(), config.model_dump()])
