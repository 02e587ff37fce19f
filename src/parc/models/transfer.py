"""Fine-tuned models behind the cache: none is trained twice, and a job that needs none imports no torch."""

import hashlib
import json
import time
from collections.abc import Iterator, Sequence

import numpy as np

from parc.data.arrays import Arrays, as_array
from parc.data.cache import keys_of
from parc.models.course import Course
from parc.models.engine import Engine
from parc.models.tokens import Tokens


def trained(engine: Engine, model: str, course: Course) -> Arrays:
    """The weights that changed, with their `digest`, their `base` model and each epoch's `held_out` score."""
    shelf, name, base = engine.shelf("checkpoints", model), course.digest, engine.model(model)
    if (found := shelf.get(name)) is not None:
        engine.tally["checkpoints cached"] += 1
        return found
    from parc.models.finetuning import Network, finetune

    regime, mask = course.regime, engine.tokenizer(model).mask or 0
    network = Network(base, engine.hardware, regime.head, course.classes, regime, course.words, mask)
    started, on_disk = time.monotonic(), engine.hardware.kind == "cpu"  # a GPU computes states faster than it reads
    weights, training = finetune(
        network, course, name, shelf, lambda depth: engine.shelf("states", model, depth, used=on_disk)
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

    def compute(missing: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        from parc.models.finetuning import Network

        network = engine.latest("classifier", tuned.identity, lambda: Network(tuned, engine.hardware, head, classes))
        return network.scores([inputs[at] for at in missing])

    found = engine.cache("classes", model, tuned.tuning).fetch(keys_of(one.content for one in inputs), compute)
    return found.reshape(len(inputs), classes)
