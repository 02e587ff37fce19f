"""An engine that counts what it would compute, and makes the answers up. Only a sample reaches a model, to time it."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from parc.models.engine import Engine
from parc.models.hub import Model
from parc.models.tokenizer import Tokenizer, Tokens
from parc.storage.arrays import Arrays, VectorBatches
from parc.storage.cache import Cache
from parc.tasks.base import Task
from parc.training.per_query import BATCH, PerQueryExample

Workload = tuple[str, str]  # what is counted, and the model

TRAINING_PASSES = 3  # a training step costs its tokens so many times
STEP_TOKENS = 800  # and the optimiser as much as this many more


@dataclass(frozen=True)
class Pace:
    token: float  # seconds
    loading: float  # seconds
    width: int  # of the output


@dataclass
class CostEstimate:
    items: Counter[Workload] = field(default_factory=Counter)
    tokens: Counter[Workload] = field(default_factory=Counter)
    paces: dict[Workload, Pace] = field(default_factory=dict)
    loads: int = 0  # of a model, by a job
    timing: float = 0  # the seconds that finding the paces took

    def seconds(self, work: Workload) -> float:
        return self.tokens[work] * self.paces[work].token


class DryRunEngine(Engine):
    """Give it a cache that can be thrown away. `real` lends its settings, its tokenizers, and its models for timing."""

    def __init__(self, estimate: CostEstimate, real: Engine, cache: Path | None) -> None:
        super().__init__(cache, real.hardware.precision, device=real.hardware.kind, prefixes=real.prefixes)
        self.estimate = estimate
        self.real = real

    def add_trained(self, name: str, folder: str, base: str | None) -> None:
        super().add_trained(name, folder, base)
        self.real.add_trained(name, folder, base)

    def model(self, name: str) -> Model:
        return self.real.model(name)

    def with_checkpoint(self, name: str, arrays: Arrays) -> str:
        return self.real.with_checkpoint(name, arrays)

    def tokenizer(self, name: str) -> Tokenizer:
        return self.real.tokenizer(name)

    def network(self, kind: object, name: str, load: Callable[[Model], Any]) -> StubNetwork:
        return self.once("stub", name, lambda: StubNetwork(self.estimate, self.real, name))

    def cache(self, kind: str, model: str, *scope: object, doubt_before: float = 0) -> Cache:
        """No part is doubted, as made-up answers would agree with no stored one."""
        return super().cache(kind, model, *scope)


class StubNetwork:
    """Stands in for a sentence encoder, a masked LM, and per-query fine-tuning."""

    def __init__(self, estimate: CostEstimate, real: Engine, name: str) -> None:
        self.estimate = estimate
        self.real = real
        self.name = name
        estimate.loads += 1
        self.random = np.random.default_rng(estimate.loads)

    def __call__(self, texts: Sequence[str]) -> VectorBatches:
        def embed(chosen: np.ndarray) -> VectorBatches:
            return self.real.encoder(self.name)([texts[at] for at in chosen])

        width = self._count("texts", self.real.lengths(self.name, texts), embed).width
        vectors = self.random.standard_normal((len(texts), width), np.float32) / np.float32(width**0.5)
        yield np.arange(len(texts)), vectors

    def too_long(self, texts: Sequence[str]) -> np.ndarray:
        return np.zeros(len(texts), bool)

    def score(
        self, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], mask: int, careful: bool
    ) -> VectorBatches:
        yield np.arange(len(prompts)), self._scores("prompts", prompts, words, mask)

    def score_each(
        self, task: Task, examples: Sequence[PerQueryExample], words: Sequence[Sequence[int]], mask: int
    ) -> VectorBatches:
        for example in examples:
            tokens = sum(len(prompt.ids) for prompt in example.examples)
            steps = math.ceil(len(example.examples) / BATCH)
            self.estimate.tokens["per-query fine-tunings", self.name] += TRAINING_PASSES * tokens + STEP_TOKENS * steps
        queries = [example.query for example in examples]
        yield np.arange(len(queries)), self._scores("per-query fine-tunings", queries, words, mask)

    def _scores(self, kind: str, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], mask: int) -> np.ndarray:
        def score(chosen: np.ndarray) -> VectorBatches:
            return self.real.masked(self.name).score([prompts[at] for at in chosen], words, mask)

        passes = len(set(map(len, words)))
        self._count(kind, [passes * len(prompt.ids) for prompt in prompts], score)
        return np.log(self.random.dirichlet(np.ones(len(words)), len(prompts))).astype(np.float32)

    def _count(self, kind: str, lengths: Sequence[int], compute: Callable[[np.ndarray], VectorBatches]) -> Pace:
        work = kind, self.name
        if work not in self.estimate.paces:
            self.estimate.paces[work] = self._time(lengths, compute)
        self.estimate.items[work] += len(lengths)
        self.estimate.tokens[work] += sum(lengths)
        return self.estimate.paces[work]

    def _time(self, lengths: Sequence[int], compute: Callable[[np.ndarray], VectorBatches]) -> Pace:
        one_batch = 1 + int(self.real.hardware.batch_tokens / np.mean(lengths))
        chosen = self.random.integers(len(lengths), size=one_batch)
        started = time.perf_counter()
        list(compute(chosen[:1]))
        loaded = time.perf_counter()
        list(compute(chosen))
        warmed_up = time.perf_counter()
        _, vectors = list(compute(chosen))[0]
        finished = time.perf_counter()
        self.estimate.timing += finished - started
        tokens = sum(lengths[at] for at in chosen)
        return Pace(token=(finished - warmed_up) / tokens, loading=loaded - started, width=vectors.shape[1])
