"""A score interval for the mean of a bounded variable, in many groups at once.

A mean is kept if the likeliest distribution that has it fits the sample. That distribution may put weight on the
variable's bound although no row of the sample is there, so a sample with no error still leaves doubt.

With Pearson's statistic for the fit, this would be Wilson's interval for 0s and 1s, and Tango's for their differences.
It has Cressie and Read's, which is nearer its nominal level when counts are small.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from parc.tasks.intervals import Z

POWER = 2 / 3  # 1 would be Pearson's
BISECTIONS = 20
NEAREST_POLE = 1e-9
FARTHEST_POLE = 1e4


@dataclass(frozen=True)
class Groups:
    """A weighted sample that is sorted by group, with a row or more in each."""

    of_row: np.ndarray  # [rows], counting from 0
    weights: np.ndarray  # [rows], which sum to 1 in each group
    sizes: np.ndarray  # [groups]: how many independent rows each is worth

    def means(self, values: np.ndarray) -> np.ndarray:
        """From [rows, columns] to [groups, columns]."""
        return np.add.reduceat(self.weights[:, None] * values, self._starts)

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.searchsorted(self.of_row, np.arange(len(self.sizes)))


def lower_limits(values: np.ndarray, least: np.ndarray, groups: Groups, freedom: np.ndarray) -> np.ndarray:
    """Of 95% intervals. `values` is [rows, columns]; `least`, the lowest that they could be, is [groups, columns].

    So is `freedom`, the share of a group's size that is left where the values are the errors of a fit to them.

    The likeliest distribution weighs a row by 1 / (value - pole), for a pole at `least` or under it.
    """
    critical = Z**2 / (groups.sizes[:, None] * freedom)
    slack = (1 + POWER * (POWER + 1) / 2 * critical) ** (1 / POWER)
    slack = np.minimum(slack, 1 + critical)  # which is Pearson's, and the less for one row or two
    heights = np.maximum(values - least[groups.of_row], 0)

    near = np.full(least.shape, NEAREST_POLE)
    far = np.full(least.shape, FARTHEST_POLE)
    for _ in range(BISECTIONS):
        depth = np.sqrt(near * far)
        distances = heights + depth[groups.of_row]
        is_too_near = _power_means(distances, groups) * groups.means(1 / distances) > slack
        near = np.where(is_too_near, depth, near)
        far = np.where(is_too_near, far, depth)
    return least - far + _power_means(heights + far[groups.of_row], groups) / slack


def _power_means(values: np.ndarray, groups: Groups) -> np.ndarray:
    return groups.means(values**POWER) ** (1 / POWER)
