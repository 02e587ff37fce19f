"""Rotate the target language's vectors onto the source's, by sentences that translate each other."""

import numpy as np

from parc.retrieval.search import unit
from parc.storage.arrays import Arrays

SHRINKAGE = 1.0  # chosen by translation retrieval on held-out pairs of a bitext

# The arrays' names in saved classifiers.
TARGET_CENTRE = "own_centre"
SOURCE_CENTRE = "other_centre"
ROTATION = "rotation"


def procrustes(target: np.ndarray, source: np.ndarray, shrinkage: float = 0) -> np.ndarray:
    """The orthogonal W that minimises ‖target W − source‖² + shrinkage ‖W − I‖².

    With fewer pairs than dimensions, the second term is what leaves the unseen directions as they are.
    """
    return best_rotation(target.T @ source, shrinkage)


def best_rotation(products: np.ndarray, shrinkage: float) -> np.ndarray:
    """The same from targetᵀ source, which can be summed block by block."""
    left, _, right = np.linalg.svd(products + shrinkage * np.eye(len(products), dtype=products.dtype))
    return left @ right


def fit_procrustes(target: np.ndarray, source: np.ndarray, shrinkage: float = SHRINKAGE) -> Arrays:
    """Row i of each is the same sentence. The centres are the bitext's, so no input's mix of labels counts."""
    target_centre = target.mean(0)
    source_centre = source.mean(0)
    rotation = procrustes(unit(target - target_centre), unit(source - source_centre), shrinkage)
    return {TARGET_CENTRE: target_centre, SOURCE_CENTRE: source_centre, ROTATION: rotation}


def is_fitted(arrays: Arrays) -> bool:
    """Whether they hold an alignment. With none, the maps below leave vectors as they are."""
    return ROTATION in arrays


def centred_target(alignment: Arrays, vectors: np.ndarray) -> np.ndarray:
    if not is_fitted(alignment):
        return vectors
    return vectors - alignment[TARGET_CENTRE]


def map_target(alignment: Arrays, vectors: np.ndarray) -> np.ndarray:
    if not is_fitted(alignment):
        return vectors
    return unit(centred_target(alignment, vectors)) @ alignment[ROTATION]


def map_source(alignment: Arrays, vectors: np.ndarray) -> np.ndarray:
    if not is_fitted(alignment):
        return vectors
    return unit(vectors - alignment[SOURCE_CENTRE])
