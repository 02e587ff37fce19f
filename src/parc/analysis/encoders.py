"""How an encoder treats a language: the analyses of Wu's thesis."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from parc.retrieval.search import unit


def overlap(test: Iterable[Sequence[int]], pool: Iterable[Sequence[int]], unknown: int | None) -> dict[str, float]:
    """The shares of the test set's subword types and tokens that the pool has too. The unknown token is left out."""
    counts = Counter(token for ids in test for token in ids if token != unknown)
    seen = {token for ids in pool for token in ids}
    shared = [count for token, count in counts.items() if token in seen]
    return {"type_overlap": len(shared) / max(1, len(counts)), "token_overlap": sum(shared) / max(1, counts.total())}


def linear_cka(x: np.ndarray, y: np.ndarray) -> float:
    """‖YᵀX‖² / (‖XᵀX‖ ‖YᵀY‖) with centred columns, by way of the rows' inner products."""
    first = _centred_gram(x)
    second = _centred_gram(y)
    return float(np.vdot(first, second) / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-30))


def _centred_gram(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(0)
    return (centred @ centred.T).astype(np.float64)


def precision_at_one(target: np.ndarray, source: np.ndarray) -> float:
    """How often a row's nearest by cosine, among all of `source`, is its translation."""
    nearest = (unit(target) @ unit(source).T).argmax(1)
    return float(np.mean(nearest == np.arange(len(target))))


def language_id(states: np.ndarray, languages: np.ndarray, held_out: np.ndarray) -> float:
    """A linear classifier's accuracy on the `held_out` sentences."""
    probe = make_pipeline(StandardScaler(), RidgeClassifier(alpha=0.1 * states.shape[1]))
    probe.fit(states[~held_out], languages[~held_out])
    return float(probe.score(states[held_out], languages[held_out]))
