"""Per-query fine-tuning behind the cache: train a masked LM on a few prompts, and score one more."""

from collections.abc import Sequence

import numpy as np

from parc.models.engine import Engine
from parc.models.hub import Model
from parc.models.hub.families import family_of
from parc.models.numerics import training_scope
from parc.storage.arrays import VectorBatches
from parc.storage.cache import keys_of
from parc.tasks.base import Task
from parc.training.dataset import PerQueryExample
from parc.training.keys import per_query_key, task_key
lazy from parc.training.per_query_model import PerQueryModel

RATE = 1e-5
BATCH = 4


def score_after_finetuning(
    engine: Engine,
    model: str,
    task: Task,
    examples: Sequence[PerQueryExample],
    words: Sequence[Sequence[int]],
    namespace: str,
) -> np.ndarray:
    """Each query's log-probabilities over the labels, after one epoch on its examples from the pretrained weights."""
    # Gradients in fp16 would need loss scaling. The packed path avoids them by itself.
    if engine.hardware.precision == "fp16" and family_of(engine.model(model)) is None:
        engine = engine.in_fp32()

    def compute(runner: Engine, missing: np.ndarray) -> VectorBatches:
        def load(pretrained: Model) -> PerQueryModel:
            return PerQueryModel(pretrained, runner.hardware, RATE, BATCH)

        network = runner.network("per-query", model, load)
        return network.score_each(task, [examples[at] for at in missing], words, runner.tokenizer(model).mask)

    cache = engine.cache("episodes", model, words, namespace, RATE, BATCH, *task_key(task), *training_scope())
    return cache.fetch(keys_of(map(per_query_key, examples)), engine.guarded(model, compute))
