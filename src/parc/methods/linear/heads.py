"""The two least-squares heads of both kinds of auto, and the pool's vectors beside them.

One head reads LaBSE's features alone and the other reads both encoders'; each row's trust mixes them. Both are
penalised for leaning on directions that translation, or another kind of text, disturbs.
"""

from collections.abc import Sequence

import numpy as np

from parc.methods.linear.ridge import Ridge
from parc.methods.linear.space import Points, translation_noise
from parc.retrieval.search import Neighbours, top_k, unit
from parc.storage.arrays import Arrays

NOISE = 1.5  # the weight of that penalty
OFFSET_PENALTY = 10
RIDGES = (1.5e-3, 6e-3, 2.4e-2)
HELD_OUT = 3000  # pool rows that are each left out once, to choose and to calibrate on
HELD_OUT_CHECKED = 1000  # and checked rows


def fit_heads(
    pool: Points,
    targets: np.ndarray,
    shares: np.ndarray,
    statistics: Arrays,
    rows: np.ndarray,
    ridges: Sequence[float],
    offsets: Sequence[np.ndarray],
) -> tuple[Arrays, np.ndarray]:
    """The two heads at the ridge with the least leave-one-out error on `rows`, and those rows' held-out scores.

    `offsets` are directions among the features that the heads should not lean on.
    """
    ridge = Ridge(pool.features, targets, shares)
    width = pool.features.shape[1]
    identity = np.eye(width, dtype=np.float32)
    if statistics:
        # The features are centred on text in general, so their mean is what sets the pool's kind of text apart.
        noise = NOISE * translation_noise(statistics) + OFFSET_PENALTY * np.outer(ridge.mean, ridge.mean)
        labse_width = len(statistics["map_in"])
    else:  # the shipped features have a variance of one a view; give another encoder's the same footing
        noise = np.zeros_like(identity)
        labse_width = width
        identity *= max(float(np.trace(ridge.covariance)), 1e-6)
    for offset in offsets:
        noise += OFFSET_PENALTY * np.outer(offset, offset)
    fits = {size: ridge.solve(noise + size * identity, rows) for size in ridges}
    size = min(ridges, key=lambda size: ridge.shares[rows] @ ((fits[size].held_out - targets[rows]) ** 2).sum(1))
    joined = fits[size]
    alone = ridge.solve((noise + size * identity)[:labse_width, :labse_width], rows)
    heads = {"weights": np.stack([alone.weights, joined.weights]), "bias": np.stack([alone.bias, joined.bias])}
    return heads, _by_trust(pool.trust[rows], alone.held_out, joined.held_out)


def head_scores(queries: Points, arrays: Arrays) -> np.ndarray:
    alone, joined = queries.features @ arrays["weights"] + arrays["bias"][:, None]
    return _by_trust(queries.trust, alone, joined)


def pool_vectors(pool: Points) -> Arrays:
    centre = pool.meaning.mean(0) * (1 - 1 / len(pool.meaning))
    return {"centre": centre, "pool": unit(pool.meaning - centre)}


def nearest(queries: Points, arrays: Arrays, k: int) -> Neighbours:
    return top_k(unit(queries.meaning - arrays["centre"]), [arrays["pool"]], k)


def language_offsets(features: np.ndarray, targets: np.ndarray, checked: int) -> list[np.ndarray]:
    """How the last rows, the `checked` ones, lie from the pool, bar what any mix of classes would explain.

    A head that leaned on this would take the language itself for a sign of the checked rows' commonest class.
    """
    if not 0 < checked < len(targets):
        return []
    mass = targets[:-checked].sum(0)
    class_means = (targets[:-checked].T @ features[:-checked])[mass > 0] / mass[mass > 0, None]
    centre = class_means.mean(0)
    offset = features[-checked:].mean(0) - centre
    directions = (class_means - centre).T
    return [offset - directions @ np.linalg.lstsq(directions, offset, rcond=1e-4)[0]]


def _by_trust(trust: np.ndarray, alone: np.ndarray, joined: np.ndarray) -> np.ndarray:
    return (1 - trust) * alone + trust * joined
