"""How far a row's logits are to be believed. Each row is judged alone, against what is usual in the pool.

A shipped linear map tells from a row's features how well the encoders have read it: how close its embedding would lie
to that of its English translation.
"""

from collections.abc import Sequence

import numpy as np
import regex
from safetensors.numpy import load_file

from parc.methods.linear.heads import nearest
from parc.methods.linear.space import Points
from parc.retrieval.search import Neighbours
from parc.storage.arrays import Arrays
from parc.storage.places import READABILITY

UNREADABLE = -0.35  # readability is 0 for rows like the pool's, and about -0.8 in a script that the encoders lack
READABLE = -0.05
MANY_UNREADABLE = 0.2  # of a file's rows
LEAST_BELIEF = 0.2
EVERYDAY = 0.1  # by which English reviews and headlines read worse than the edited sentences behind the map

NEAREST = 3  # pool rows whose similarity says how familiar a row is
SAMPLED = 1000  # pool rows that say what is usual
UNFAMILIAR = 0.45  # of the usual similarity
UNFAMILIAR_IF_EMPTY = 1.0  # a few letters are near anything, so the bar rises as a text gets shorter
UNDESCRIBED_IF_EMPTY = 2.0  # and more so against descriptions, which are short themselves
RAMP = 0.3
LEAST_FAMILIARITY = 0.05
ENOUGH_BYTES = 50  # of letters; or half of what is usual in the pool
USUAL_COSINE = 0.17  # of a row with the nearest description
PRIOR_ROWS = 10  # that are taken to be right only by chance, beside the held-out ones
CLOSE_RAMP = (0.45, 0.6)  # of the nearest pool row's similarity, from which that row vouches for a query
DESCRIBED_RAMP = (0.12, 0.3)  # and of the nearest description's
NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}]+")


def usual_readability(pool: Points | None) -> Arrays:
    """What `readability` needs. With no pool, rows are judged against English."""
    shipped = load_file(READABILITY)
    usual = shipped["of_english"] - EVERYDAY
    if pool is not None:
        usual = (pool.features @ shipped["weights"]).mean(keepdims=True)
    return {"readability": shipped["weights"], "usual readability": usual}


def usual_in(pool: Points | None, texts: Sequence[str], rows: np.ndarray, arrays: Arrays) -> Arrays:
    """The same, and what `familiarity` needs, from these rows of the pool."""
    if pool is None or len(rows) <= NEAREST:
        return usual_readability(None)
    sample = pool.rows(rows)
    similarities = nearest(sample, arrays, NEAREST + 1).similarities[:, 1:]  # the first is the row itself
    return usual_readability(sample) | {
        "usual similarity": np.array([np.median(similarities.mean(1))]),
        "usual bytes": np.array([np.median(_letter_bytes([texts[row] for row in rows]))]),
    }


def readability(points: Points, arrays: Arrays) -> np.ndarray | None:
    """None unless the encoders are those that the map is for."""
    if "readability" not in arrays:
        return None
    return points.features @ arrays["readability"] - arrays["usual readability"]


def belief(readable: np.ndarray, slope: float) -> np.ndarray:
    """A factor for the logits."""
    return (1 + slope * (readable - READABLE)).clip(LEAST_BELIEF, 1)


def familiarity(texts: Sequence[str], neighbours: Neighbours, arrays: Arrays) -> np.ndarray:
    """Another factor, which is low for a row that is like nothing in the pool."""
    nearness = neighbours.similarities[:, :NEAREST].mean(1) / arrays["usual similarity"].clip(0.1)
    return _familiarity(nearness, shortness(texts, arrays), UNFAMILIAR_IF_EMPTY)


def familiarity_by_descriptions(texts: Sequence[str], cosines: np.ndarray) -> np.ndarray:
    """By the nearest one. Even an emoji is near to some description, so a text with no letters is never familiar."""
    short = shortness(texts, {})
    return _familiarity(np.where(short < 1, cosines.max(1) / USUAL_COSINE, 0), short, UNDESCRIBED_IF_EMPTY)


def shortness(texts: Sequence[str], arrays: Arrays) -> np.ndarray:
    """From 0 for a text with enough letters, to 1 for one with none."""
    enough = np.clip(arrays.get("usual bytes", np.inf) / 2, 1, ENOUGH_BYTES)
    return (1 - _letter_bytes(texts) / enough).clip(0, 1)


def _familiarity(nearness: np.ndarray, short: np.ndarray, bar_if_empty: float) -> np.ndarray:
    bar = UNFAMILIAR + (bar_if_empty - UNFAMILIAR) * short
    return ((nearness - bar) / RAMP).clip(LEAST_FAMILIARITY, 1)


def margins(scores: np.ndarray) -> np.ndarray:
    """By how much each row's best class leads its second."""
    second, first = np.sort(scores, 1)[:, -2:].T
    return first - second


def ceiling(neighbours: Neighbours, margin: np.ndarray, arrays: Arrays, classes: int) -> np.ndarray:
    """The most confidence that the pool can vouch for, by how many of its held-out rows were as hard as this one.

    A small pool of clear cases is calibrated to be sure of everything, as it has never met a doubtful row.
    """
    as_hard = np.searchsorted(arrays["held-out margins"], margin)
    vouched = (as_hard + PRIOR_ROWS / classes) / (as_hard + PRIOR_ROWS)
    return vouched + (1 - vouched) * closeness(neighbours)


def closeness(neighbours: Neighbours) -> np.ndarray:
    """From 0 to 1: how far the nearest pool row vouches for a row."""
    return np.interp(neighbours.similarities[:, 0], CLOSE_RAMP, [0, 1])


def capped(probabilities: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Mixed with an even spread, which leaves the classes in their order."""
    chance = 1 / probabilities.shape[1]
    kept = ((most - chance) / (probabilities.max(1) - chance).clip(1e-9)).clip(LEAST_FAMILIARITY, 1)[:, None]
    return kept * probabilities + (1 - kept) * chance


def _letter_bytes(texts: Sequence[str]) -> np.ndarray:
    """In UTF-8, where a letter that says more takes more bytes."""
    return np.array([len(NOT_LETTERS.sub("", text[:1000]).encode()) for text in texts])
