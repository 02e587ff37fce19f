"""From a row's guess and confidence to the chance of each label, as far as the sample bears them out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from parc.review.summary.sampling import Sample, Totals, sums_by_group

# Ridge penalties, in rows, on how far a guess is trusted
OVERALL_PENALTY = 0.5
CONFIDENCE_PENALTY = 0.2
LABEL_PENALTY = 5.0
GROUP_PENALTY = 5.0


@dataclass(frozen=True)
class Predictor:
    """Predicts a row's labels as base + trust × (guess - base), where trust is linear in the guess's confidence."""

    base: np.ndarray  # [labels]: their shares in the sample
    trust: np.ndarray  # [labels], at a confidence of 0
    slope: float
    confidences: tuple[float, float]  # the sample's lowest and highest
    error: np.ndarray  # [labels]: its mean over the sample
    spent: float  # the share of the sample's degrees of freedom that fitting took

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        """By least squares, to a sample that is all one group."""
        totals = sample.totals
        weights = _fitting_weights(sample)
        labels = sample.truth.shape[1]
        if not weights.any():
            base = sample.truth[sample.is_answered].mean(0)
            return cls(base, np.zeros(labels), 0, (0, 0), np.zeros(labels), 0)

        def centred(values: np.ndarray) -> np.ndarray:
            return np.sqrt(weights)[:, None] * (values - np.average(values, 0, weights))

        base = np.average(sample.truth, 0, weights)
        confidence = totals.confidence / totals.guessed.clip(1)
        usual = np.average(confidence, 0, weights)
        lead, confident_lead = _leads(totals, base)
        features = np.stack([centred(lead).ravel(), centred(confident_lead - usual * lead).ravel()])
        gram = features @ features.T + np.diag([OVERALL_PENALTY, CONFIDENCE_PENALTY])
        trust, slope = np.linalg.solve(gram, features @ centred(sample.truth).ravel())
        trust -= slope * usual
        errors = centred(sample.truth - trust * lead - slope * confident_lead)
        trust += (centred(lead) * errors).sum(0) / ((centred(lead) ** 2).sum(0) + LABEL_PENALTY)
        error = np.average(sample.truth - base - trust * lead - slope * confident_lead, 0, weights)
        seen = confidence[weights > 0]
        parameters = 2 / max(1, labels - 1) + 0.5  # for each label: its part of the shared two, and its shrunken own
        return cls(base, trust, slope, (seen.min(), seen.max()), error, parameters / (len(seen) + parameters))

    def trust_by_group(self, sample: Sample, groups: int) -> np.ndarray:
        """[groups, labels]. The classifier may be good in one language and useless in another."""
        weights = _fitting_weights(sample)[:, None]
        total = sums_by_group(weights, sample.group, groups).clip(1e-12)

        def centred(values: np.ndarray) -> np.ndarray:
            return values - (sums_by_group(weights * values, sample.group, groups) / total)[sample.group]

        lead = centred(_leads(sample.totals, self.base)[0])
        errors = centred(sample.truth - self.predict(sample.totals, self.trust))
        covariance = sums_by_group(weights * lead * errors, sample.group, groups).sum(1)
        variance = sums_by_group(weights * lead**2, sample.group, groups).sum(1)
        return self.trust + (covariance / (variance + GROUP_PENALTY))[:, None]

    def predict(self, totals: Totals, trust: np.ndarray) -> np.ndarray:
        """The mean over each set of rows, [sets, labels]."""
        lead, confident_lead = _leads(totals, self.base)
        return self.base + trust * lead + self.slope * confident_lead

    def extremes(self, totals: Totals, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that it may predict for a row of each set."""
        leads = [-self.base, (totals.label_guessed > 0) - self.base]
        corners = [self.base + (trust + self.slope * at) * lead for at in self.confidences for lead in leads]
        return np.min(corners, 0), np.max(corners, 0)


def _leads(totals: Totals, base: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means of guess - base, and of that times the confidence."""
    rows = (totals.rows - totals.learnt).clip(1)[:, None]
    lead = totals.label_guessed - totals.guessed[:, None] * base
    confident_lead = totals.label_confidence - totals.confidence[:, None] * base
    return lead / rows, confident_lead / rows


def _fitting_weights(sample: Sample) -> np.ndarray:
    """1 for an ordinary item, and less for one that stands for fewer rows."""
    weights = sample.weights * sample.is_answered * (sample.totals.guessed > 0)
    return weights / weights.max() if weights.any() else weights
