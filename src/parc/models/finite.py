"""A model's outputs are numbers, or the run stops. Half precision can overflow where fp32 does not."""

import logging
from collections.abc import Callable, Iterable

import numpy as np

from parc.errors import ParcError
from parc.storage.arrays import VectorBatches

log = logging.getLogger(__name__)


def finite_batches(
    batches: VectorBatches, model: str, in_fp32: Callable[[np.ndarray], VectorBatches] | None
) -> VectorBatches:
    """The rows that hold NaN or infinity are held back, and computed again by `in_fp32` if there is one."""
    failed: list[int] = []
    for positions, vectors in batches:
        sound = np.isfinite(vectors).all(1)
        if sound.all():
            yield positions, vectors
        elif in_fp32 is None:
            raise not_finite(model)
        else:
            failed += positions[~sound].tolist()
            yield positions[sound], vectors[sound]
    if failed and in_fp32:
        warn_of_overflow(model)
        rows = np.array(failed)
        for positions, vectors in finite_batches(in_fp32(rows), model, None):
            yield rows[positions], vectors


def are_finite(arrays: Iterable[np.ndarray]) -> bool:
    return all(np.isfinite(array).all() for array in arrays)


def warn_of_overflow(model: str) -> None:
    log.warning(
        "%s overflows in half precision, so some rows are done again in fp32. Ask for fp32 to save time.", model
    )


def not_finite(model: str) -> ParcError:
    return ParcError(
        f"The model {model} gives NaN or infinity, even in fp32, so its weights are probably damaged. "
        "Save or download it again, or choose another."
    )


def diverged() -> ParcError:
    return ParcError(
        "Fine-tuning gave NaN or infinity, so nothing of it is kept. "
        "Lower `rate`, set the precision to fp32, or check that the model's weights are sound."
    )
