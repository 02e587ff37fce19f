"""What the encoders make of some texts, before any doubt or help is weighed in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from parc.methods.linear.logistic import NEVER
from parc.methods.linear.space import Points
from parc.retrieval.search import Neighbours
from parc.tasks.base import Task


@dataclass(frozen=True)
class Reading:
    texts: list[str]
    logits: np.ndarray
    points: Points
    neighbours: Neighbours | None  # in the pool
    head_scores: np.ndarray | None = None


Reader = Callable[[list[str]], Reading]


def centred(task: Task, logits: np.ndarray) -> np.ndarray:
    """So that scaling them toward 0 gives less confidence. Classes that are never predicted do not count."""
    if task.kind == "multi-label":
        return logits.copy()
    possible = np.ma.masked_less(logits, NEVER / 100)
    return logits - np.ma.getdata(np.ma.median(possible, 1, keepdims=True))
