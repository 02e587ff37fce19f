"""Learning rates over a run."""

import math
from collections.abc import Callable, Sequence

WARM_UP = 0.1  # the share of the steps
LEAST_RATE = 1e-5

# From the step, the number of steps and the held-out scores so far, to the learning rate; None stops the training.
Schedule = Callable[[int, int, Sequence[float]], float | None]


def linear(peak: float) -> Schedule:
    def rate_at(step: int, steps: int, _scores: Sequence[float]) -> float:
        warm_steps = math.ceil(WARM_UP * steps)
        rising = (step + 1) / warm_steps
        falling = (steps - step) / max(1, steps - warm_steps)
        return peak * min(rising, falling)

    return rate_at


def halved_on_stalls(first: float) -> Schedule:
    def rate_at(_step: int, _steps: int, scores: Sequence[float]) -> float | None:
        stalls = sum(scores[epoch] <= max(scores[:epoch]) for epoch in range(1, len(scores)))
        rate = first / 2**stalls
        return rate if rate >= LEAST_RATE else None

    return rate_at
