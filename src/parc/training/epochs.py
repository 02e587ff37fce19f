"""Which epoch's weights are kept."""

from collections.abc import Sequence

import numpy as np


def best_epoch(scores: Sequence[float]) -> int:
    """Counted from 1. Of equals, the last."""
    return len(scores) - int(np.argmax(scores[::-1]))
