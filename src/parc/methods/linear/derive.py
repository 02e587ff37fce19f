"""Derive the shipped statistics of `space` and `confidence` from unlabelled English text and its translations."""

from collections.abc import Sequence

import numpy as np

from parc.retrieval.search import unit
from parc.storage.arrays import Arrays

VIEWS = 3  # LaBSE's embedding, its middle layer, and the paraphrase embedding, all of one width
# The ranks are as much as fits in 5 MB.
MAP_RANK = 320
WHITENING_RANK = 320
NOISE_RANK = 512
MAP_RIDGE = 1e-3
WHITENING_RIDGE = 3e-3
READABILITY_RIDGE = 1e-3

Weighted = tuple[np.ndarray, float]  # some rows' vectors, and their share of the whole


def derive(corpora: Sequence[Weighted], shifts: Sequence[Weighted]) -> Arrays:
    """`shifts` are translations' vectors less their originals'. The first corpus sets the views' scales."""
    english, _ = corpora[0]
    width = english.shape[1] // VIEWS
    scale = np.repeat([view.var(0).sum() ** -0.5 for view in np.hsplit(english, VIEWS)], width)
    mean = scale * sum(share * corpus.mean(0) for corpus, share in corpora)
    covariance = np.sum([share * _moment(corpus * scale - mean) for corpus, share in corpora], 0)
    noise = np.sum([share * _moment(shift * scale) for shift, share in shifts], 0)
    labse = slice(-width)
    paraphrase = slice(-width, None)

    # A ridge regression that is also penalised for leaning on what translation disturbs, cut to its strongest outputs.
    inputs = (covariance + noise)[labse, labse] + MAP_RIDGE * np.eye((VIEWS - 1) * width)
    mapping = np.linalg.solve(inputs, covariance[labse, paraphrase])
    _, outputs = _strongest(mapping.T @ inputs @ mapping, MAP_RANK)
    variances, axes = _strongest(covariance[paraphrase, paraphrase], WHITENING_RANK)
    strengths, directions = _strongest(noise, NOISE_RANK)
    factor = directions * np.sqrt(strengths)
    large = {"map_in": mapping @ outputs, "map_out": outputs.T, "noise": factor}
    large["whitening"] = axes / np.sqrt(variances + WHITENING_RIDGE)
    small = {"scale": scale, "mean": mean, "noise_rest": np.diag(noise) - (factor**2).sum(1)}
    return {
        name: np.ascontiguousarray(values, np.float16 if name in large else np.float32)
        for name, values in (large | small).items()
    }


def derive_readability(english: np.ndarray, translations: Sequence[np.ndarray]) -> Arrays:
    """A ridge regression from a row's features to the cosine of its LaBSE embedding with its English original's."""
    labse = slice(english.shape[1] // VIEWS)
    centre = english[:, labse].mean(0)
    originals = unit(english[:, labse] - centre)
    cosines = np.concatenate([np.vecdot(unit(rows[:, labse] - centre), originals) for rows in translations])
    features = np.concatenate(translations)
    features -= features.mean(0)
    penalty = READABILITY_RIDGE * np.eye(features.shape[1])
    weights = np.linalg.solve(_moment(features) + penalty, features.T @ (cosines - cosines.mean()) / len(features))
    return {"weights": weights.astype(np.float32), "of_english": np.array([(english @ weights).mean()], np.float32)}


def _moment(rows: np.ndarray) -> np.ndarray:
    return (rows.T @ rows).astype(np.float64) / len(rows)


def _strongest(symmetric: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(symmetric)
    return values[-rank:], vectors[:, -rank:]
