"""Two-sided permutation tests. The same data always give the same p."""

import math
from functools import lru_cache
from itertools import combinations, permutations

import numpy as np
from scipy import signal, stats

SMALLEST_P = 1e-12  # below this, a sum of convolved probabilities is rounding error
MOST_ENUMERATED = 12  # points whose pairings are all counted
DRAWS = 49_999  # of the pairings of more points
BATCH = 1000
TIE = 1e-10  # correlations this close are equal


def sign_flip_p(differences: np.ndarray) -> float:
    """The exact chance that these whole numbers, given random signs, add up to a total as far from zero as theirs."""
    differences = differences[differences != 0]
    if differences.sum() == 0:
        return 1.0
    differences = differences // np.gcd.reduce(differences)
    # The total is set by the sum of the positive ones, which is symmetric about its middle.
    smaller_side = min(differences[differences > 0].sum(), -differences[differences < 0].sum())
    sizes, counts = np.unique(np.abs(differences), return_counts=True)
    if len(sizes) == 1:
        return min(1.0, 2 * float(stats.binom.cdf(smaller_side, counts[0], 0.5)))
    tail = _chances_of_sums(sizes, counts)[: smaller_side + 1].sum()
    return float(np.clip(2 * tail, SMALLEST_P, 1))


def _chances_of_sums(sizes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The chance of each sum from 0 up, when each of `counts` numbers of each size is taken or not on a coin's toss."""
    if len(sizes) > 1:
        middle = len(sizes) // 2
        lower = _chances_of_sums(sizes[:middle], counts[:middle])
        upper = _chances_of_sums(sizes[middle:], counts[middle:])
        return signal.fftconvolve(lower, upper)
    size = sizes[0]
    count = counts[0]
    chances = np.zeros(size * count + 1)
    chances[::size] = stats.binom.pmf(np.arange(count + 1), count, 0.5)
    return chances


def correlation_test(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Pearson's r, and its p: twice the smaller tail of r over the pairings of x with y."""
    order = np.lexsort((y, x))  # so that the draws do not depend on the points' order
    x = _standardised(x[order])
    y = _standardised(y[order])
    observed = float(x @ y)
    tails = _exact_tails(x, y, observed) if len(x) <= MOST_ENUMERATED else _sampled_tails(x, y, observed)
    return float(np.clip(observed, -1, 1)), min(1.0, 2 * min(tails))


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    return centred / np.linalg.norm(centred)


def _exact_tails(x: np.ndarray, y: np.ndarray, observed: float) -> tuple[float, float]:
    """Each half of x is paired by itself, which counts all n! pairings without listing them."""
    half = len(x) // 2
    first_orders = np.array(list(permutations(x[:half])))
    second_orders = np.array(list(permutations(x[half:])))
    at_most = 0
    below = 0
    for chosen in map(list, combinations(range(len(y)), half)):
        needed = observed - first_orders @ y[chosen]
        offered = np.sort(second_orders @ np.delete(y, chosen))
        at_most += int(np.searchsorted(offered, needed + TIE).sum())
        below += int(np.searchsorted(offered, needed - TIE).sum())
    pairings = math.factorial(len(x))
    return at_most / pairings, (pairings - below) / pairings


def _sampled_tails(x: np.ndarray, y: np.ndarray, observed: float) -> tuple[float, float]:
    orders = _random_orders(len(x))
    drawn = np.concatenate([y[orders[start : start + BATCH]] @ x for start in range(0, DRAWS, BATCH)])
    at_most = int((drawn <= observed + TIE).sum())
    at_least = int((drawn >= observed - TIE).sum())
    # The observed pairing counts as a draw, so p is never zero.
    return (at_most + 1) / (DRAWS + 1), (at_least + 1) / (DRAWS + 1)


@lru_cache(maxsize=3)
def _random_orders(count: int) -> np.ndarray:
    orders = np.tile(np.arange(count, dtype=np.min_scalar_type(count)), (DRAWS, 1))
    return np.random.default_rng(0).permuted(orders, axis=1, out=orders)
