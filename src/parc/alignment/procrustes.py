"""Rotate one language's vectors onto another's, by sentences that translate each other."""

import numpy as np

from parc.retrieval.search import unit
from parc.storage.arrays import Arrays

SHRINKAGE = 1.0  # chosen by translation retrieval on held-out pairs of a bitext


def procrustes(own: np.ndarray, other: np.ndarray, shrinkage: float = 0) -> np.ndarray:
    """The orthogonal W that minimises ‖own W − other‖² + shrinkage ‖W − I‖².

    With fewer pairs than dimensions, the second term is what leaves the unseen directions as they are.
    """
    left, _, right = np.linalg.svd(own.T @ other + shrinkage * np.eye(own.shape[1], dtype=own.dtype))
    return left @ right


def align(own: np.ndarray, other: np.ndarray, shrinkage: float = SHRINKAGE) -> Arrays:
    """Row i of `own` translates row i of `other`. The centres are the bitext's, so no input's mix of labels counts."""
    centres = {"own_centre": own.mean(0), "other_centre": other.mean(0)}
    rotation = procrustes(unit(own - centres["own_centre"]), unit(other - centres["other_centre"]), shrinkage)
    return centres | {"rotation": rotation}


def map_target(alignment: Arrays, vectors: np.ndarray) -> np.ndarray:
    """With no alignment, the vectors as they are."""
    return unit(vectors - alignment["own_centre"]) @ alignment["rotation"] if "rotation" in alignment else vectors


def map_source(alignment: Arrays, vectors: np.ndarray) -> np.ndarray:
    return unit(vectors - alignment["other_centre"]) if "rotation" in alignment else vectors
