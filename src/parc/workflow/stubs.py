"""An engine that counts what it would compute, and makes the answers up. Only a sample reaches a model, to time it."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from parc.models.engine import Engine
from parc.models.tokenizer import Tokens
from parc.storage.cache import Cache, Compute
from parc.training.per_query import BATCH, Episode

Batches = Iterator[tuple[np.ndarray, np.ndarray]]
Work = tuple[str, str]  # what is counted, and the model

TRAINING_PASSES, STEP_TOKENS = 3, 800  # a training step costs its tokens three times, and the optimiser this many more


class Pace(NamedTuple):
    token: float  # seconds
    loading: float
    width: int  # of the output


@dataclass
class Bill:
    items: Counter[Work] = field(default_factory=Counter)
    tokens: Counter[Work] = field(default_factory=Counter)
    paces: dict[Work, Pace] = field(default_factory=dict)
    loads: int = 0  # of a model, by a job
    timing: float = 0  # the seconds that finding the paces took

    def seconds(self, work: Work) -> float:
        return self.tokens[work] * self.paces[work].token


class Rehearsal(Engine):
    """Give it a cache that can be thrown away. `real` lends its tokenizers, and its models for timing."""

    def __init__(
        self,
        bill: Bill,
        real: Engine,
        cache: Path | None,
        precision: str,
        device: str = "auto",
        prefixes: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(cache, precision, device=device, prefixes=prefixes)
        self.bill, self.real = bill, real
        self.model, self.tokenizer = real.model, real.tokenizer  # type: ignore[method-assign]

    def masked(self, name: str) -> Any:
        return self.once("stand-in", name, lambda: StandIn(self, name))

    encoder = episodic = masked

    def _audit(self, cache: Cache, keys: np.ndarray, texts: Sequence[str], compute: Compute) -> None:
        """Made-up answers would agree with no stored one."""


class StandIn:
    def __init__(self, engine: Rehearsal, name: str) -> None:
        self.bill, self.real, self.name = engine.bill, engine.real, name
        self.bill.loads += 1
        self.random = np.random.default_rng(self.bill.loads)

    def __call__(self, texts: Sequence[str]) -> Batches:
        lengths = self.real.lengths(self.name, texts)
        pace = self._charge("texts", lengths, lambda chosen: self.real.encoder(self.name)([texts[at] for at in chosen]))
        vectors = self.random.standard_normal((len(texts), pace.width), np.float32) / np.float32(pace.width**0.5)
        yield np.arange(len(texts)), vectors

    def score(self, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], mask: int, careful: bool) -> Batches:
        yield np.arange(len(prompts)), self._scores("prompts", prompts, words, mask)

    def episode(self, episode: Episode, words: Sequence[Sequence[int]], mask: int) -> np.ndarray:
        self.bill.tokens["episodes", self.name] += TRAINING_PASSES * sum(len(one.ids) for one in episode.examples)
        self.bill.tokens["episodes", self.name] += STEP_TOKENS * -(-len(episode.examples) // BATCH)
        return self._scores("episodes", [episode.query], words, mask)

    def _scores(self, kind: str, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], mask: int) -> np.ndarray:
        passes = len(set(map(len, words)))
        self._charge(
            kind,
            [passes * len(prompt.ids) for prompt in prompts],
            lambda chosen: self.real.masked(self.name).score([prompts[at] for at in chosen], words, mask),
        )
        return -self.random.random((len(prompts), len(words)), np.float32)

    def _charge(self, kind: str, lengths: Sequence[int], run: Callable[[np.ndarray], Batches]) -> Pace:
        work = kind, self.name
        if work not in self.bill.paces:
            count, times = 1 + int(self.real.hardware.batch_tokens / np.mean(lengths)), [time.perf_counter()]
            chosen = self.random.integers(len(lengths), size=count)
            for rows in (chosen[:1], chosen, chosen):  # to load, to warm up, and to time
                width = list(run(rows))[0][1].shape[1]
                times.append(time.perf_counter())
            tokens = sum(lengths[at] for at in chosen)
            self.bill.paces[work] = Pace((times[3] - times[2]) / tokens, times[1] - times[0], width)
            self.bill.timing += times[3] - times[0]
        self.bill.items[work] += len(lengths)
        self.bill.tokens[work] += sum(lengths)
        return self.bill.paces[work]
