"""Fine-tuned models behind the cache: none is trained twice, and a job that needs none imports no torch."""

import hashlib
import json
import time
from collections.abc import Sequence

import numpy as np

from parc.models.engine import Engine
from parc.models.finite import Batches, are_finite
from parc.models.hardware import memory_explained
from parc.models.tokenizer import Tokens
from parc.storage.arrays import Arrays, as_array
from parc.storage.cache import keys_of
from parc.training.dataset import TokenizedDataset


def trained(engine: Engine, model: str, course: TokenizedDataset) -> Arrays:
    """The weights that changed, with their `digest`, their `base` model and each epoch's `held_out` score."""
    trainer = engine
    if course.regime.head == "lstm" and engine.hardware.precision == "fp16":  # its gradients would need loss scaling
        trainer = engine.in_fp32()
    shelf = trainer.shelf("checkpoints", model)
    name = course.digest
    base = engine.model(model)
    found = shelf.get(name)
    if found is not None and are_finite(found.values()):
        engine.tally["checkpoints cached"] += 1
        return found
    from parc.training.finetuning import Network, finetune

    regime, mask = course.regime, engine.tokenizer(model).mask or 0
    on_disk = engine.hardware.kind == "cpu"  # a GPU computes states faster than it reads
    with memory_explained(model, "Lower `batch`, raise `freeze`"):
        network = Network(base, trainer.hardware, regime.head, course.classes, regime, course.words, mask)
        started = time.monotonic()
        weights, training = finetune(
            network, course, name, shelf, lambda depth: trainer.shelf("states", model, depth, used=on_disk)
        )
    engine.training_seconds += time.monotonic() - started
    engine.tally["checkpoints computed"] += 1
    weights, content = {**base.changes, **weights}, hashlib.sha256()
    for array in weights.values():
        content.update(np.ascontiguousarray(array).data)
    weights |= {
        "digest": as_array(content.hexdigest()[:16]),
        "base": as_array(json.dumps([base.pinned_name, base.pretrained])),
        "held_out": np.array(training.scores),
    }
    shelf.put(name, weights)
    training.forget()
    return weights


def class_scores(engine: Engine, model: str, weights: Arrays, head: str, inputs: Sequence[Tokens]) -> np.ndarray:
    """A fine-tuned classifier's log-probabilities, [inputs, classes]."""
    tuned, classes = engine.model(model).with_changes(weights), len(weights["head.output.bias"])

    def compute(runner: Engine, missing: np.ndarray) -> Batches:
        from parc.training.finetuning import Network

        kind = f"classifier in {runner.hardware.precision}"
        network = runner.latest(kind, tuned.identity, lambda: Network(tuned, runner.hardware, head, classes))
        return network.scores([inputs[at] for at in missing])

    keys = keys_of(one.content for one in inputs)
    found = engine.cache("classes", model, tuned.tuning).fetch(keys, engine.guarded(model, compute))
    return found.reshape(len(inputs), classes)
