"""An engine that counts the prompts that are not in the cache, and makes up their scores."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from parc.models.engine import Engine
from parc.models.hub import Model
from parc.models.tokenizer import Tokens
from parc.storage.arrays import Arrays, VectorBatches, json_in
from parc.storage.cache import Cache
from parc.tasks.base import Task
from parc.training.keys import per_query_key
from parc.training.per_query import BATCH, PerQueryExample
from parc.workflow.settings.base import Runtime

TRAINING_PASSES = 3.5  # a trained block costs its tokens so many times
STEP_TOKENS = 800  # and a step of the optimiser as much as this many more
TUNED = " as tuned by "


class DryRunEngine(Engine):
    def __init__(self, runtime: Runtime) -> None:
        cache = Path(runtime.cache) if runtime.cache else None
        super().__init__(cache, runtime.precision, device=runtime.device, prefixes=runtime.prefixes)
        # By the kind of work and the model. A token is one that passes all of the model's blocks.
        self.items: Counter[tuple[str, str]] = Counter()
        self.tokens: Counter[tuple[str, str]] = Counter()
        self.counted: set[object] = set()
        # How many prompts each one stands for.
        self.scale = 1.0
        self.scale_without_context = 1.0

    def count(self, kind: str, model: str, items: float, tokens: float) -> None:
        work = kind, model.partition(TUNED)[0]
        self.items[work] += items  # type: ignore[assignment]
        self.tokens[work] += round(tokens)

    def is_new(self, *work: object) -> bool:
        """False if an earlier job will have left it in the cache."""
        is_new = work not in self.counted or self.root is None
        self.counted.add(work)
        return is_new

    def with_checkpoint(self, name: str, arrays: Arrays) -> str:
        """`arrays` only name the `fit`, as it may not have run."""
        tuned = name + TUNED + json_in(arrays["fit"])
        self._trained[tuned] = replace(self.model(name), tuning=tuned)
        return tuned

    def network(self, kind: object, name: str, load: Callable[[Model], Any]) -> StubNetwork:
        return StubNetwork(self, name)

    def cache(self, kind: str, model: str, *scope: object, doubt_before: float = 0) -> Cache:
        cache = super().cache(kind, model, *scope)
        cache.folder = None  # it still finds what it has, and keeps nothing that is made up
        return cache


@dataclass(frozen=True)
class StubNetwork:
    """Stands in for a masked LM, and for per-query fine-tuning."""

    engine: DryRunEngine
    name: str

    def score(
        self, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], mask: int, careful: bool
    ) -> VectorBatches:
        scale = self.engine.scale_without_context if careful else self.engine.scale
        passes = len(set(map(len, words)))
        work = self.name, repr(words)
        lengths = [len(prompt.ids) for prompt in prompts if self.engine.is_new(work, prompt.content)]
        self.engine.count("prompts", self.name, scale * len(lengths), scale * passes * sum(lengths))
        return _made_up(len(prompts), len(words))

    def score_each(
        self, task: Task, examples: Sequence[PerQueryExample], words: Sequence[Sequence[int]], mask: int
    ) -> VectorBatches:
        for example in examples:
            if self.engine.is_new(self.name, per_query_key(example)):
                tokens = TRAINING_PASSES * sum(len(prompt.ids) for prompt in example.examples)
                tokens += STEP_TOKENS * math.ceil(len(example.examples) / BATCH) + len(example.query.ids)
                self.engine.count("per-query fine-tunings", self.name, self.engine.scale, self.engine.scale * tokens)
        return _made_up(len(examples), len(words))


def _made_up(rows: int, labels: int) -> VectorBatches:
    yield np.arange(rows), np.log(np.random.default_rng(rows).dirichlet(np.ones(labels), rows))
