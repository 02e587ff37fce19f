"""Each label's share by prediction-powered inference, with a 95% interval.

A share is the mean of a prediction over the rows that were not drawn, plus the mean of its error over the sample.
That holds for any prediction. A better one only leaves smaller errors, and so a narrower interval.
"""

from dataclasses import dataclass

import numpy as np

from parc.review.summary.predictor import Predictor
from parc.review.summary.sampling import Estimates, Extrapolation, Sample, Totals, for_all_rows
from parc.review.summary.score_interval import Groups, lower_limits

BORROWED_ROWS = 2  # a group's share, though never its interval, leans on the whole sample as on so many rows
TOO_FEW = 3  # rows of a group, for its limits to use the prediction at all
HALFWAY = 5  # further rows that are expected to have a label, at which its lower limit uses half of it
SIGHTING = 0.1  # of a row, by which a rare label's lower limit is eased
ENOUGH_TO_EASE = 15  # rows


@dataclass(frozen=True)
class Side:
    """What one end of the intervals rests on. The upper end is the lower one of the rows that lack the label."""

    truth: np.ndarray  # [rows, labels]
    predicted: np.ndarray  # [rows, labels]
    expected: np.ndarray  # [groups, labels]: the mean prediction for the rows that were not drawn
    most: np.ndarray  # [groups, labels]: the highest prediction that one of those may have

    def opposite(self) -> Side:
        return Side(1 - self.truth, 1 - self.predicted, 1 - self.expected, 1 - self.most)

    def limits(self, groups: Groups, undrawn: np.ndarray, spent: float) -> np.ndarray:
        """For each group's `undrawn` rows, [groups, 1]. `spent` is the predictor's."""
        # A sample with few rows of a label cannot vouch for its predictions, and then does better without them.
        sizes = groups.sizes[:, None]
        positives = (sizes - TOO_FEW).clip(0) * self.expected.clip(0, 1)
        used = positives / (positives + HALFWAY)
        errors = self.truth - used[groups.of_row] * self.predicted
        limits = used * self.expected + lower_limits(errors, -used * self.most, groups, 1 - used * spent)
        # Or else one sighting would rule out a share that gives one in every eighth sample.
        limits -= SIGHTING * (1 - used) * (sizes >= ENOUGH_TO_EASE) / sizes
        # Rows are whole: a common label's are rounded to the nearest, and a rare one's down.
        return np.floor(limits.clip(0, 1) * undrawn + used / 2) / undrawn


def estimate_shares(undrawn: Totals, sample: Sample, predictor: Predictor, sum_to_one: bool) -> Estimates:
    """`undrawn` has a set of rows for each group."""
    trust = predictor.trust_by_group(sample, len(undrawn.rows))
    expected = predictor.predict(undrawn, trust)
    predicted = predictor.predict(sample.totals, trust[sample.group])
    predicted[sample.has_no_guess] = expected[sample.group[sample.has_no_guess]]  # so these count as in a plain sample
    least, most = predictor.extremes(undrawn, trust)

    def as_shares(values: np.ndarray) -> np.ndarray:
        values = values.clip(0, 1)
        if not sum_to_one:
            return values
        values = np.where(values.any(1, keepdims=True), values, predictor.base)
        return values / values.sum(1, keepdims=True)

    is_answered = sample.is_answered[:, None]
    drawn = Estimates(
        value=np.where(is_answered, sample.truth, as_shares(predicted + predictor.error)),
        low=np.where(is_answered, sample.truth, 0),
        high=np.where(is_answered, sample.truth, 1),
    )

    reach = Extrapolation.of(sample.group, sample.totals.rows, sample.weights, undrawn.rows)
    at = reach.reached
    items = reach.items
    groups = reach.groups
    own = (groups.sizes / (groups.sizes + BORROWED_ROWS))[:, None]
    error = np.tile(predictor.error, (len(expected), 1))
    error[at] = own * groups.means((drawn.value - predicted)[items]) + (1 - own) * predictor.error
    value = as_shares(expected + error)

    low = np.zeros(value.shape)
    high = np.ones(value.shape)
    rows = undrawn.rows[at, None]
    lower = Side(drawn.low[items], predicted[items], expected[at], most[at])
    upper = Side(drawn.high[items], predicted[items], expected[at], least[at])
    low[at] = lower.limits(groups, rows, predictor.spent)
    high[at] = 1 - upper.opposite().limits(groups, rows, predictor.spent)
    rest = Estimates(value, np.minimum(low, value), np.maximum(high, value))
    return for_all_rows(drawn, sample.totals.rows, sample.group, rest, undrawn.rows)
