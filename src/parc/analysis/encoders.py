"""How an encoder treats a language: the analyses of Wu's thesis."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from parc.retrieval.search import unit

FEWEST_USES = 3  # sentences that hold a word
LEAST_DICE = 0.5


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


def translated_words(targets: Sequence[str], sources: Sequence[str]) -> list[tuple[str, str]]:
    """The words that are each other's best match, by the Dice score of the parallel sentences that hold them."""
    try:
        target_words, in_targets = _common_words(targets)
        source_words, in_sources = _common_words(sources)
    except ValueError:  # no word is used so often
        return []
    dice = 2 * (in_targets.T @ in_sources).toarray() / np.asarray(in_targets.sum(0).T + in_sources.sum(0))
    is_best = (dice == dice.max(0)) & (dice == dice.max(1, keepdims=True)) & (dice >= LEAST_DICE)
    is_sole = is_best & (is_best.sum(0) == 1) & (is_best.sum(1, keepdims=True) == 1)
    return [(target_words[target], source_words[source]) for target, source in np.argwhere(is_sole)]


def _common_words(sentences: Sequence[str]) -> tuple[np.ndarray, csr_matrix]:
    """With which sentences hold each, [sentences, words]."""
    vectorizer = CountVectorizer(binary=True, lowercase=False, min_df=FEWEST_USES)
    in_sentences = vectorizer.fit_transform(sentences)
    return vectorizer.get_feature_names_out(), in_sentences


def language_id(states: np.ndarray, languages: np.ndarray, held_out: np.ndarray) -> float:
    """A linear classifier's accuracy on the `held_out` sentences."""
    probe = make_pipeline(StandardScaler(), RidgeClassifier(alpha=0.1 * states.shape[1]))
    probe.fit(states[~held_out], languages[~held_out])
    return float(probe.score(states[held_out], languages[held_out]))
