"""The share of guesses that are right, with Clopper and Pearson's 95% interval at the sample's effective size."""

import numpy as np
from scipy.special import betaincinv

from parc.review.summary.sampling import Estimates, Extrapolation, Sample, Totals, for_all_rows, sums_by_group

TAIL = 0.025


def estimate_accuracy(undrawn: Totals, sample: Sample) -> Estimates:
    """Among the rows that have a guess, as one column. It is NaN for a group in which no such row was answered."""
    groups = len(undrawn.rows)
    guessed = sample.totals.guessed
    right = (sample.right / guessed.clip(1))[:, None]
    drawn = Estimates(right, low=right, high=np.where(sample.is_answered[:, None], right, 1))
    weights = (sample.is_answered * guessed / sample.chance)[:, None]
    total = sums_by_group(weights, sample.group, groups)
    value = sums_by_group(weights * right, sample.group, groups) / np.where(total > 0, total, np.nan)

    reach = Extrapolation.of(sample.group, guessed, sample.weights * guessed / sample.totals.rows, undrawn.guessed)
    sizes = reach.groups.sizes[:, None]
    rows = undrawn.guessed[reach.reached, None]
    low = np.zeros((groups, 1))
    high = np.ones((groups, 1))
    low[reach.reached] = _lower_limit(reach.groups.means(drawn.low[reach.items]), sizes, rows)
    high[reach.reached] = 1 - _lower_limit(reach.groups.means(1 - drawn.high[reach.items]), sizes, rows)
    limits = for_all_rows(drawn, guessed, sample.group, Estimates(value, low, high), undrawn.guessed)
    return Estimates(value, np.minimum(limits.low, value), np.maximum(limits.high, value))


def _lower_limit(share: np.ndarray, size: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For so many other `rows`, of which only a whole number can be right."""
    limit = np.where(share > 0, betaincinv(share * size, (1 - share) * size + 1, TAIL), 0)
    return np.floor(limit * rows) / rows
