"""Sentence embeddings and the states of layers, behind the cache."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from parc.models.runtime import Runtime
from parc.storage.arrays import VectorBatches
from parc.storage.cache import Cache, keys_of_texts

Encode = Callable[[Runtime, list[str]], VectorBatches]


def embed(runtime: Runtime, model: str, texts: Sequence[str]) -> np.ndarray:
    def encode(runner: Runtime, some: list[str]) -> VectorBatches:
        return runner.encoder(model)(some)

    return _fetch(runtime, model, _embedding_cache(runtime, model), texts, keys_of_texts(texts), encode)


def embed_with_layer(runtime: Runtime, model: str, texts: Sequence[str], layer: int) -> np.ndarray:
    def encode(runner: Runtime, some: list[str]) -> VectorBatches:
        return runner.encoder(model).with_layer(some, layer)  # type: ignore[union-attr]

    keys = keys_of_texts(texts)
    both = _fetch(runtime, model, _layer_cache(runtime, model, layer), texts, keys, encode)
    _embedding_cache(runtime, model).offer(keys, both[:, : -runtime.model(model).width])
    return both


def layer_means(runtime: Runtime, model: str, texts: Sequence[str]) -> np.ndarray:
    def encode(runner: Runtime, some: list[str]) -> VectorBatches:
        return runner.encoder(model, for_layers=True).layer_means(some)

    found = _fetch(runtime, model, _layer_cache(runtime, model, "all"), texts, keys_of_texts(texts), encode)
    return found.reshape(len(texts), -1, runtime.model(model).width)


def are_embedded(runtime: Runtime, model: str, texts: Iterable[str]) -> np.ndarray:
    """Which of the texts are in the cache."""
    return _embedding_cache(runtime, model).holds(keys_of_texts(texts))


def _embedding_cache(runtime: Runtime, model: str) -> Cache:
    # Vectors that were made without heeding these are not the model's, and must not be found.
    heeded: Sequence[str] = ()
    if pooling := runtime.pooling(model):
        heeded = pooling.unknown
    elif runtime.model(model).tuning:
        heeded = ["tuning"]
    return runtime.cache("embeddings", model, *heeded, doubt_before=runtime.model(model).settled)


def _layer_cache(runtime: Runtime, model: str, layer: int | str) -> Cache:
    return runtime.cache("layers", model, layer, doubt_before=runtime.model(model).settled)


def _fetch(
    runtime: Runtime, model: str, cache: Cache, texts: Sequence[str], keys: np.ndarray, encode: Encode
) -> np.ndarray:
    compute = runtime.guarded(model, lambda runner, missing: encode(runner, [texts[at] for at in missing]))
    if cache.doubted:
        longest_first = np.argsort([-len(text) for text in texts])  # only a long text shows a wrong limit
        cache.audit(keys[longest_first], lambda chosen: compute(longest_first[chosen]))
    return cache.fetch(keys, compute)
