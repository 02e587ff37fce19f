"""The cache keys of what is trained. Their wording is a stored format: a change to it empties every user's cache."""

import hashlib
from itertools import chain

import numpy as np

from parc.storage.files import digest
from parc.tasks.base import Task
from parc.training.config import TrainingConfig
from parc.training.dataset import PerQueryExample, TokenizedDataset

ALWAYS_IN_KEY = ("head", "freeze", "examples", "seed", "epochs", "batch", "rate", "dropout")


def checkpoint_key(task: Task, dataset: TokenizedDataset) -> str:
    content = hashlib.sha256()
    for tokens in dataset.inputs:
        content.update(tokens.content)
    content.update(_targets_key(dataset.targets))
    for rows in chain([dataset.held_out], *dataset.epochs):
        content.update(_terminated(rows))
    return digest([content.hexdigest(), _config_key(dataset.config), len(task.classes), dataset.words, *task_key(task)])


def per_query_key(example: PerQueryExample) -> bytes:
    labels = [int(label) for label in example.labels]
    return f"Episode(examples={list(example.examples)!r}, labels={labels!r}, query={example.query!r})".encode()


def task_key(task: Task) -> list[str]:
    """Another kind of task has another loss."""
    kind = type(task).__name__
    return [] if kind == "Classification" else [kind]


def _config_key(config: TrainingConfig) -> str:
    """Any further field counts when it is off its default, so that adding one keeps the checkpoints there are."""
    values = {name: getattr(config, name) for name in ALWAYS_IN_KEY}
    if config.dropout == 0:
        values["dropout"] = 0  # not 0.0
    for name, field in sorted(TrainingConfig.model_fields.items()):
        if name not in values and getattr(config, name) != field.get_default(call_default_factory=True):
            values[name] = getattr(config, name)
    return f"Regime({', '.join(f'{name}={value!r}' for name, value in values.items())})"


def _targets_key(targets: np.ndarray) -> bytes:
    if targets.ndim == 1 and np.issubdtype(targets.dtype, np.integer):
        return _terminated(targets)
    return f"{targets.dtype} {targets.shape}".encode() + targets.tobytes()


def _terminated(numbers: np.ndarray) -> bytes:
    return np.append(numbers, -1).astype(np.int64).tobytes()
