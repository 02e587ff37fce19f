"""A file's rows as totals, and the weights that let a random sample speak for the rest of them.

An answer settles every copy of its text, and a text with more copies was likelier to be drawn. So the drawn texts count
as they are, and stand for the other rows with Horvitz and Thompson's weights.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from parc.review.summary.score_interval import Groups

BISECTIONS = 50


@dataclass(frozen=True)
class Totals:
    """What the classifier said of some sets of rows. A row with no guess counts only in the first two."""

    rows: np.ndarray  # [sets]
    learnt: np.ndarray  # [sets]: rows that have no guess because the classifier was told their label
    guessed: np.ndarray  # [sets]
    confidence: np.ndarray  # [sets], summed
    label_guessed: np.ndarray  # [sets, labels]
    label_confidence: np.ndarray  # [sets, labels], summed over the rows whose guess has the label

    def without(self, parts: Totals, sets: np.ndarray) -> Totals:
        """Less the `parts`, each of which is in one of the `sets`."""
        sums = {name: sums_by_group(values, sets, len(self.rows)) for name, values in vars(parts).items()}
        return Totals(**{name: (values - sums[name]).clip(0) for name, values in vars(self).items()})

    def as_learnt(self) -> Totals:
        nothing = {name: np.zeros_like(values) for name, values in vars(self).items()}
        return Totals(**nothing | {"rows": self.rows, "learnt": self.rows})


@dataclass(frozen=True)
class Sample:
    """An item for each drawn text in each group that has it, sorted by group."""

    totals: Totals
    group: np.ndarray  # [items]
    chance: np.ndarray  # [items], that its text would be drawn
    is_answered: np.ndarray  # [items]; the others were skipped
    truth: np.ndarray  # [items, labels], 0 or 1
    right: np.ndarray  # [items]: how many of its rows have the answer as their guess

    @property
    def has_no_guess(self) -> np.ndarray:
        """Of the classifier's own, because it has learnt from the item."""
        return self.totals.learnt == self.totals.rows

    @property
    def weights(self) -> np.ndarray:
        """How many rows that were not drawn each item stands for."""
        return self.totals.rows * (1 - self.chance) / self.chance


@dataclass(frozen=True)
class Extrapolation:
    """From the items that stand for other rows, to the groups that have such items and such rows."""

    items: np.ndarray  # positions in the sample
    reached: np.ndarray  # positions among the groups
    groups: Groups

    @classmethod
    def of(cls, group: np.ndarray, copies: np.ndarray, weights: np.ndarray, undrawn: np.ndarray) -> Self:
        """`undrawn` is each group's number of rows that were not drawn; the others are by item."""
        items = np.flatnonzero((weights > 0) & (undrawn[group] > 0))
        reached, of_row = np.unique(group[items], return_inverse=True)
        shares = weights[items] / np.bincount(of_row, weights[items])[of_row]
        # Both the sample and the undrawn rows stray from what is typical. The latter are fewer if they are copies.
        variance = np.bincount(of_row, shares**2) + np.bincount(of_row, shares * copies[items]) / undrawn[reached]
        return cls(items, reached, Groups(of_row, shares, 1 / variance))


@dataclass(frozen=True)
class Estimates:
    """Each is [groups, labels], or [items, labels] for what is known of a sample."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def __getitem__(self, groups: list[int]) -> Estimates:
        return Estimates(self.value[groups], self.low[groups], self.high[groups])


def for_all_rows(
    drawn: Estimates, copies: np.ndarray, group: np.ndarray, rest: Estimates, undrawn: np.ndarray
) -> Estimates:
    """From what is known of the sample's items, and what is estimated of the `undrawn` rows of each group."""
    rows = (sums_by_group(copies, group, len(undrawn)) + undrawn).clip(1)

    def mean(of_items: np.ndarray, of_rest: np.ndarray) -> np.ndarray:
        total = sums_by_group(copies[:, None] * of_items, group, len(undrawn)) + undrawn[:, None] * of_rest
        return total / rows[:, None]

    return Estimates(mean(drawn.value, rest.value), mean(drawn.low, rest.low), mean(drawn.high, rest.high))


def sampling_rate(copies: np.ndarray, rows: int) -> float:
    """The chance of drawing a row under which texts with these numbers of copies stand for all `rows`."""
    if copies.sum() >= rows:
        return 1.0
    low = 0.0
    high = 1.0
    for _ in range(BISECTIONS):
        rate = (low + high) / 2
        if (copies / chance_of_drawing(copies, rate)).sum() > rows:
            low = rate
        else:
            high = rate
    return rate


def chance_of_drawing(copies: np.ndarray, rate: float) -> np.ndarray:
    return 1 - (1 - rate) ** copies


def sums_by_group(values: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    sums = np.zeros((groups, *values.shape[1:]))
    np.add.at(sums, group, values)
    return sums
