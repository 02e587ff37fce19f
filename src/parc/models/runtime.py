"""What all work on models shares: the hardware, the models that are loaded, and their caches."""

import copy
import gc
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from parc.errors import ParcError
from parc.models.finite import finite_batches
from parc.models.hardware import detect, memory_explained
from parc.models.hub import Model, resolve
from parc.models.hub.families import alterations
from parc.models.hub.pooling import PoolingConfig, needs_library, read_pooling
from parc.models.numerics import NUMERICS, forward_scope
from parc.models.tokenizer import Tokenizer
from parc.storage.arrays import Arrays, VectorBatches, json_in
from parc.storage.cache import Cache, Compute
from parc.storage.checkpoint_store import CheckpointStore
from parc.storage.files import canonical, digest
lazy from parc.models.backends.library import LibraryEncoder
lazy from parc.models.backends.masked import MaskedLM
lazy from parc.models.backends.sentence import SentenceEncoder, load_encoder


class Runtime:
    def __init__(self, cache: Path | None, precision: str, fewest: int, device: str) -> None:
        self.root = cache
        self.hardware = detect(precision, device)
        self.fewest = fewest
        self.checkpoint_counts: Counter[str] = Counter()
        self.uncached_seconds = 0.0  # in a model, for work that no cache of vectors times
        self._trained: dict[str, Model] = {}
        self._folders: dict[str, str] = {}  # of the models that a config defines
        self._kept: dict[tuple[str, object], Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as joblib makes, loads its models anew."""
        return vars(self) | {"_kept": {}}

    def once(self, kind: str, name: object, make: Callable[[], Any]) -> Any:
        if (kind, name) not in self._kept:
            self._kept[kind, name] = make()
        return self._kept[kind, name]

    def latest(self, kind: str, name: object, make: Callable[[], Any]) -> Any:
        """Like `once`, but the one before it is let go."""
        if (kind, name) not in self._kept:
            for key in [key for key in self._kept if key[0] == kind]:
                del self._kept[key]
            gc.collect()  # a network refers to itself, and is too large to wait for
        return self.once(kind, name, make)

    def model(self, name: str) -> Model:
        if name in self._trained:
            return self._trained[name]
        return self.once("model", name, lambda: resolve(self._folders.get(name, name)))

    def with_checkpoint(self, name: str, arrays: Arrays) -> str:
        """A name under which this engine, and any copy of it, knows the model with these trained weights."""
        base = self.model(name)
        base_name, base_identity = json_in(arrays["base"])
        if base.pretrained != base_identity:
            raise ParcError(f"This checkpoint was trained from {base_name}, and {name} differs from that. Train again.")
        trained = base.with_changes(arrays)
        trained_name = f"{name}+{trained.tuning}"
        self._trained.setdefault(trained_name, trained)
        return trained_name

    def tokenizer(self, name: str) -> Tokenizer:
        model = self.model(name)
        return self.once("tokenizer", (model.location, model.revision), lambda: Tokenizer(model))

    def pooling(self, name: str) -> PoolingConfig | None:
        return self.once("pooling", name, lambda: read_pooling(self.model(name)))

    def network(self, kind: object, name: str, load: Callable[[Model], Any]) -> Any:
        """A model's weights in a form that computes, loaded once. A dry run gives a stub instead."""
        return self.once("network", (kind, name, self.hardware), lambda: load(self.model(name)))

    def encoder(self, name: str, for_layers: bool = False) -> SentenceEncoder | LibraryEncoder:
        """The library shows no layers, so `for_layers` leaves aside the settings that only it would follow."""
        pooling = self.pooling(name)
        if needs_library(pooling) and not for_layers:
            pooling = None

        def load(model: Model) -> SentenceEncoder | LibraryEncoder:
            return load_encoder(model, self.hardware, lambda: self.tokenizer(name), pooling)

        return self.network(("encoder", pooling), name, load)

    def masked(self, name: str) -> MaskedLM:
        def load(model: Model) -> MaskedLM:
            return MaskedLM(model, self.hardware)

        return self.network("masked", name, load)

    def in_fp32(self) -> Self:
        """One that shares this one's tokenizers and counts."""
        exact = copy.copy(self)
        exact.hardware = replace(self.hardware, precision="fp32")
        exact._kept = self._kept
        return exact

    def guarded(self, model: str, compute: Callable[[Self, np.ndarray], VectorBatches]) -> Compute:
        """`compute`, such that rows that are not finite are done again in fp32, or stop the run."""

        def checked(batches: VectorBatches, missing: np.ndarray) -> VectorBatches:
            def again(rows: np.ndarray) -> VectorBatches:
                return compute(self.in_fp32(), missing[rows])

            with memory_explained(model):
                yield from finite_batches(batches, model, None if self.hardware.precision == "fp32" else again)

        def start(missing: np.ndarray) -> VectorBatches:
            with memory_explained(model):  # the model loads here, before the cache starts its clock
                return checked(compute(self, missing), missing)

        return start

    def cache(self, kind: str, model: str, *scope: object, doubt_before: float = 0) -> Cache:
        scope = self._scope(model, scope)
        make = partial(Cache, self.root, kind, scope, self.fewest, doubt_before)
        return self.once("cache", canonical([kind, scope]), make)

    def checkpoint_store(self, kind: str, model: str, *scope: object) -> CheckpointStore:
        if self.root is None:
            return CheckpointStore(None)
        return CheckpointStore(self.root / kind / digest(self._scope(model, scope)))

    def _scope(self, model: str, more: Sequence[object]) -> tuple[object, ...]:
        altered = self.once("alterations", model, lambda: alterations(self.model(model)))
        return self.model(model).identity, self.hardware.precision, NUMERICS, *more, *altered, *forward_scope()

    @property
    def models_used(self) -> list[str]:
        return [str(name) for kind, name in self._kept if kind == "model"]

    @property
    def model_seconds(self) -> float:
        return self.uncached_seconds + sum(cache.seconds for cache in self._caches())

    @property
    def counts(self) -> dict[str, int]:
        """How many checkpoints, and vectors of each kind, were computed, and how many came from the cache."""
        total = Counter({f"checkpoints {how}": count for how, count in self.checkpoint_counts.items()})
        for cache in self._caches():
            if cache.kind != "tokens":
                total.update({f"{cache.kind} {how}": count for how, count in cache.counts.items()})
        return dict(total)

    def _caches(self) -> list[Cache]:
        return [kept for kept in self._kept.values() if isinstance(kept, Cache)]
