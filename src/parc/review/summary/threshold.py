"""The confidence from which the classifier's guesses can be shown to reach an accuracy.

Going down from the surest checked row, a likelihood ratio grows with each right guess and shrinks with each wrong one.
The chance that it reaches 20 at any threshold where accuracy falls short is at most 5% (Ville's inequality). So
every threshold may be tried on the one sample.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

STEPS = 1000  # thresholds are multiples of a thousandth
RISK = 0.05
TUNED_FOR = 0.4  # the test is at its keenest when this share of the sample is above the threshold
ALTERNATIVES = 1000
FEWEST_TO_SHOW = 10  # checked rows above a threshold, for their accuracy to be worth a mention


@dataclass(frozen=True)
class Cut:
    threshold: float
    under: int  # rows
    to_check: int  # those of them that nobody has answered


@dataclass(frozen=True)
class Triage:
    """What each threshold would leave. The arrays have a value for each step from 0 to 1."""

    target: float
    checked: float  # rows of the sample that have a guess
    unanswered: int  # rows of the file
    accuracy: np.ndarray  # of the sample's rows at or above it; NaN where they are too few
    under: np.ndarray
    to_check: np.ndarray
    is_safe: np.ndarray

    @classmethod
    def of(
        cls,
        target: float,
        right: np.ndarray,
        wrong: np.ndarray,
        known_right: np.ndarray,
        rows: np.ndarray,
        unanswered: np.ndarray,
        unguessed: int,
    ) -> Self:
        """The arrays count by step: `right` and `wrong` the sample's draws, and the others the file's rows.

        The `unguessed` rows are under every threshold.
        """
        right, wrong, known_right, rows, unanswered = map(_from_top, (right, wrong, known_right, rows, unanswered))
        is_certain = (known_right >= target * rows) & (rows > 0)  # as it can be when most of the file was checked
        checked = right + wrong
        return cls(
            target,
            checked=checked[0],
            unanswered=int(unanswered[0]) + unguessed,
            accuracy=right / np.where(checked.round() >= FEWEST_TO_SHOW, checked, np.nan),
            under=rows[0] - rows + unguessed,
            to_check=unanswered[0] - unanswered + unguessed,
            is_safe=passes_test(right, wrong, target) | is_certain,
        )

    @property
    def safe(self) -> Cut | None:
        """The lowest threshold that is shown to meet the target."""
        return self._lowest(self.is_safe)

    @property
    def apparent(self) -> Cut | None:
        """The lowest at which the sample itself meets it, which may be luck."""
        return self._lowest(self.accuracy >= self.target)

    @property
    def left_to_check(self) -> int:
        """With no safe threshold, all the rows that nobody has answered."""
        return self.safe.to_check if self.safe else self.unanswered

    def _lowest(self, meets: np.ndarray) -> Cut | None:
        if not meets.any():
            return None
        step = int(meets.argmax())
        return Cut(step / STEPS, int(self.under[step]), int(self.to_check[step]))


def passes_test(right: np.ndarray, wrong: np.ndarray, target: float) -> np.ndarray:
    """`right` and `wrong` count the drawn rows at or above each threshold, from the lowest."""
    allowed = 1 - target
    hoped = _hoped_error_rate(allowed, TUNED_FOR * (right[0] + wrong[0]))
    return right * np.log((1 - hoped) / target) + wrong * np.log(hoped / allowed) >= -np.log(RISK)


def fewest_rows(target: float) -> int:
    """That any test needs above a threshold, if all are right."""
    return int(np.ceil(np.log(RISK) / np.log(target)))


def _hoped_error_rate(allowed: float, rows: float) -> float:
    """The highest that so many rows can tell from the allowed one. It must not depend on the answers."""
    rates = allowed * np.arange(1, ALTERNATIVES) / ALTERNATIVES
    divergence = rates * np.log(rates / allowed) + (1 - rates) * np.log((1 - rates) / (1 - allowed))
    return float(rates[rows * divergence >= -np.log(RISK)].max(initial=rates[0]))


def _from_top(by_step: np.ndarray) -> np.ndarray:
    return by_step[::-1].cumsum()[::-1]
