"""How much of a text a model reads, and how much of it its vocabulary knows."""

from collections.abc import Sequence

import numpy as np

from parc.models.hub.pooling import PoolingConfig, needs_library
from parc.models.runtime import Runtime
from parc.storage.arrays import VectorBatches
from parc.storage.cache import keys_of_texts

MANY_TEXTS = 1000
COUNTED = 10_000  # characters at the start of a text, for its coverage


def token_limit(runtime: Runtime, model: str) -> int:
    pooling = runtime.pooling(model) or PoolingConfig()
    return runtime.tokenizer(model).limit_given(pooling.limit)


def too_long(runtime: Runtime, model: str, texts: Sequence[str]) -> np.ndarray:
    """Cached where the answer would cost far less than loading what gives it."""
    by_library = needs_library(runtime.pooling(model))

    def measure(some: Sequence[str]) -> np.ndarray:
        if by_library:
            return runtime.encoder(model).too_long(some)  # type: ignore[union-attr]
        return runtime.tokenizer(model).too_long(some, token_limit(runtime, model))

    def compute(missing: np.ndarray) -> VectorBatches:
        yield np.arange(len(missing)), measure([texts[at] for at in missing])[:, None].astype(np.float32)

    if len(texts) >= MANY_TEXTS and not by_library:
        return measure(texts)
    return runtime.cache("tokens", model, "too long").fetch(keys_of_texts(texts), compute).ravel() > 0


def coverage(runtime: Runtime, model: str, texts: Sequence[str]) -> dict[str, float]:
    texts = [text[:COUNTED] for text in texts]
    tokens, unknown = _token_counts(runtime, model, texts).sum(0, dtype=np.float64).tolist()
    words = sum(len(text.split()) for text in texts)
    return {"unknown_rate": unknown / max(1, tokens), "subwords_per_word": tokens / max(1, words)}


def _token_counts(runtime: Runtime, model: str, texts: Sequence[str]) -> np.ndarray:
    """Each text's number of tokens, and of unknown tokens: [texts, 2]."""

    def compute(missing: np.ndarray) -> VectorBatches:
        tokenizer = runtime.tokenizer(model)
        encoded = tokenizer.encode([texts[at] for at in missing])
        counts = [(len(ids), ids.count(tokenizer.unknown)) for ids in encoded]
        yield np.arange(len(missing)), np.array(counts, np.float32)

    return runtime.cache("tokens", model).fetch(keys_of_texts(texts), compute).reshape(-1, 2)
