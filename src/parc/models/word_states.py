"""Run a model over sentences, for results whose size depends on the sentence. None of those is cached."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from parc.models.finite import not_finite, warn_of_overflow
from parc.models.hardware import memory_explained
from parc.models.runtime import Runtime
from parc.models.words import Subwords
from parc.storage.arrays import VectorBatches
lazy from parc.models.backends.words import SubwordEncoder


def by_sentence(
    runtime: Runtime, model: str, sizes: Sequence[int], compute: Callable[[Runtime], VectorBatches]
) -> list[np.ndarray]:
    """`compute` gives batches with `sizes` rows for each of their sentences. If it overflows, it runs again in fp32."""
    started = time.monotonic()
    found: list[np.ndarray] = [np.empty(0)] * len(sizes)
    with memory_explained(model):
        for positions, rows in compute(runtime):
            if not np.isfinite(rows).all():
                if runtime.hardware.precision == "fp32":
                    raise not_finite(model)
                warn_of_overflow(model)
                return by_sentence(runtime.in_fp32(), model, sizes, compute)
            ends = np.cumsum([sizes[at] for at in positions])
            for at, its_rows in zip(positions, np.split(rows, ends[:-1]), strict=True):
                found[at] = its_rows
    runtime.uncached_seconds += time.monotonic() - started
    return found


def subword_states(runtime: Runtime, model: str, layer: int, sentences: Sequence[Subwords]) -> list[np.ndarray]:
    """For each sentence, [subwords, width] after so many blocks."""
    sizes = [int(sentence.sizes.sum()) for sentence in sentences]
    return by_sentence(runtime, model, sizes, lambda runner: _encoder(runner, model, layer)(sentences))


def states_in_all_layers(
    runtime: Runtime, model: str, sentences: Sequence[Subwords], positions: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """For each sentence, [its positions, layers * width], with the embeddings first."""

    def compute(runner: Runtime) -> VectorBatches:
        return _encoder(runner, model, None).in_all_layers(sentences, positions)

    return by_sentence(runtime, model, list(map(len, positions)), compute)


def _encoder(runtime: Runtime, model: str, layer: int | None) -> SubwordEncoder:
    return runtime.network(("subwords", layer), model, lambda weights: SubwordEncoder(weights, runtime.hardware, layer))
