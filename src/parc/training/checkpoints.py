"""Fine-tuned models behind the cache: none is trained twice, and a job that needs none imports no torch."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from parc.models.engine import Engine
from parc.models.finite import are_finite
from parc.models.hardware import memory_explained
from parc.models.hub import Model
from parc.models.numerics import training_scope
from parc.models.tokenizer import Tokens
from parc.storage.arrays import Arrays, VectorBatches, as_array
from parc.storage.cache import keys_of
from parc.storage.checkpoint_store import CheckpointStore
from parc.storage.files import digest
from parc.tasks.base import Task
from parc.training.config import TrainingConfig
from parc.training.dataset import TokenizedDataset
from parc.training.epochs import best_epoch
from parc.training.keys import checkpoint_key
lazy from parc.training.loop import Trainer
lazy from parc.training.network import Network
lazy from parc.training.supervised import finetune

METADATA = ("digest", "base", "held_out")  # the arrays of a checkpoint that are not weights

log = logging.getLogger(__name__)


def is_checkpoint(arrays: Arrays) -> bool:
    """Whether they hold one, whatever else they hold."""
    return "digest" in arrays and "base" in arrays


def train(engine: Engine, model: str, task: Task, dataset: TokenizedDataset) -> Arrays:
    """The weights that changed, with their `digest`, their `base` model and each epoch's `held_out` score."""
    runner = training_runner(engine, dataset.config)
    key = checkpoint_key(task, dataset)

    def run(store: CheckpointStore) -> Trainer:
        mask = engine.tokenizer(model).mask or 0
        network = Network.to_train(engine.model(model), runner.hardware, task, dataset.config, dataset.words, mask)
        with timed(engine):
            return finetune(network, dataset, key, store, partial(states_store, runner, model))

    return train_once(runner, model, key, run)


@contextmanager
def timed(engine: Engine) -> Iterator[None]:
    """Count the block's time as the model's."""
    started = time.monotonic()
    yield
    engine.uncached_seconds += time.monotonic() - started


def training_runner(engine: Engine, config: TrainingConfig) -> Engine:
    if config.head == "lstm" and engine.hardware.precision == "fp16":  # its gradients would need loss scaling
        return engine.in_fp32()
    return engine


def states_store(engine: Engine, model: str, layers: int | str) -> CheckpointStore:
    if engine.hardware.kind != "cpu":  # a GPU computes states faster than it reads them
        return CheckpointStore(None)
    return engine.checkpoint_store("states", model, layers, *training_scope())


def train_once(engine: Engine, model: str, key: str, run: Callable[[CheckpointStore], Trainer]) -> Arrays:
    """The checkpoint with this key, for any objective. If none is cached, `run` runs a trainer named by the key."""
    store = engine.checkpoint_store("checkpoints", model, *training_scope())
    checkpoint = store.get(key)
    if checkpoint is not None and are_finite(checkpoint.values()):
        engine.checkpoint_counts["cached"] += 1
        log.info("The trained model is in the cache: %s.", _chosen_epoch(checkpoint))
        return checkpoint
    with memory_explained(model, "Lower `batch`, raise `freeze`"):
        trainer = run(store)
    engine.checkpoint_counts["computed"] += 1
    checkpoint = _as_checkpoint(engine.model(model), trainer.best, trainer.scores)
    store.put(key, checkpoint)
    store.drop(f"{key}-*")  # what the trainer saved to resume from
    log.info("Training keeps %s.", _chosen_epoch(checkpoint))
    return checkpoint


def predict_probabilities(
    engine: Engine, model: str, task: Task, checkpoint: Arrays, head: str, inputs: Sequence[Tokens]
) -> np.ndarray:
    """[inputs, classes]. A checkpoint of the `mask` head is a model to prompt instead: see `Engine.with_checkpoint`."""
    trained = engine.model(model).with_changes(checkpoint)

    def compute(runner: Engine, missing: np.ndarray) -> VectorBatches:
        kind = f"classifier in {runner.hardware.precision}"
        load = partial(Network.to_predict, trained, runner.hardware, task, head)
        network = runner.latest(kind, trained.identity, load)
        return network.log_probabilities([inputs[at] for at in missing])

    cache = engine.cache("classes", model, trained.tuning, *training_scope())
    found = cache.fetch(keys_of(tokens.content for tokens in inputs), engine.guarded(model, compute))
    return np.exp(found.reshape(len(inputs), len(task.classes)))


def interpolated(first: Arrays, second: Arrays, mix: float) -> Arrays:
    """The checkpoint that is the first at a `mix` of 0, and the second at 1. Both have the same base and weights."""
    weights = {name: (1 - mix) * first[name] + mix * second[name] for name in first if name not in METADATA}
    name = digest([first["digest"].tobytes().decode(), second["digest"].tobytes().decode(), mix])
    return first | weights | {"digest": as_array(name)}


def _as_checkpoint(base: Model, trained: Arrays, scores: Sequence[float]) -> Arrays:
    weights = {**base.changes, **trained}
    content = hashlib.sha256()
    for array in weights.values():
        content.update(np.ascontiguousarray(array).data)
    return weights | {
        "digest": as_array(content.hexdigest()[:16]),
        "base": as_array(json.dumps([base.pinned_name, base.pretrained])),
        "held_out": np.array(scores),
    }


def _chosen_epoch(checkpoint: Arrays) -> str:
    scores = checkpoint["held_out"].tolist()
    chosen = f"epoch {best_epoch(scores)} of {len(scores)}"
    if any(scores):
        return f"{chosen}, with a held-out score of {max(scores):.4f}"
    return chosen
