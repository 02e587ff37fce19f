"""What the labels' descriptions add to `auto`'s examples.

Each is one more row for the heads, and a row's cosine with each is a third kind of evidence. A class that has
hardly an example is predicted where the descriptions alone would predict it.
"""

import logging
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from parc.methods.calibration import best_mix, log_likelihoods
from parc.methods.data import TrainingData
from parc.methods.linear.descriptions import SCALE, description_texts, embed_descriptions, says_something
from parc.methods.linear.space import Points, points
from parc.models.engine import Engine
from parc.retrieval.search import Neighbours, unit
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

# The usual weights of the heads, the vote and the descriptions, between no examples and very many.
MIX_WITH_NONE = np.array([0.0, 0.0, SCALE])
MIX_WITH_MANY = np.array([7.0, 3.5, SCALE / 2])
HALFWAY = 18  # examples a class
CENTRING = 0.8  # how much of a description's cosine with the whole pool is taken off, with very many examples
# How firmly the weights are held near those. Held-out rows flatter the heads, being in the pool's own language.
RATIO_PULL = 100
SIZE_PULL = 3
REPEATING = (0.7, 1)  # the similarity to an example from which that outweighs the descriptions more and more
REPEAT_WEIGHT = 10
REFUTED = -2  # the log of how much likelier than by chance the pool's labels are by the descriptions

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Codebook:
    points: Points  # a row for each class
    vectors: np.ndarray  # to compare with a row's meaning
    is_described: np.ndarray

    @classmethod
    def of(cls, task: Task, data: TrainingData, encoder: str | None, statistics: Arrays, engine: Engine) -> Self | None:
        """None where there are no descriptions, or they only number the labels."""
        texts = description_texts(task, data)
        is_described = says_something(texts)
        if data.other is not None and data.other not in data.descriptions:
            is_described[task.classes.index(data.other)] = False
        if not (data.descriptions and is_described.any()):
            return None
        found = points(engine, texts, encoder, statistics)
        return cls(found, unit(found.meaning + embed_descriptions(engine, encoder, texts)), is_described)

    def unless_refuted(self, meanings: np.ndarray, targets: np.ndarray) -> Self | None:
        """Descriptions that tell the pool's rows apart worse than chance are kept only for classes with no example."""
        has_examples = targets.any(0)
        scores = described_scores(meanings, self.arrays(meanings, targets))[:, has_examples, None]
        labels = targets[:, has_examples].argmax(1)
        gains = log_likelihoods(scores, MIX_WITH_MANY[2:], labels) + np.log(has_examples.sum())
        if gains.sum() > REFUTED:
            return self
        log.info("The labels' descriptions do not fit the pool's examples, so the examples count alone.")
        is_described = self.is_described & ~has_examples
        return replace(self, is_described=is_described) if is_described.any() else None

    def arrays(self, meanings: np.ndarray, targets: np.ndarray) -> Arrays:
        """`meanings` and `targets` are the pool's. A description that is near to all of it counts for less."""
        counts = targets.sum(0)
        examples = counts[counts > 0].mean()
        centres = (targets.T @ meanings)[counts > 0] / counts[counts > 0, None]
        usual_cosines = CENTRING * _progress(examples) * self.vectors @ centres.mean(0)
        return {"described": self.vectors, "is described": self.is_described, "usual cosines": usual_cosines}


def described_scores(meanings: np.ndarray, arrays: Arrays) -> np.ndarray:
    """A class with no description gets the mean of the others."""
    scores = meanings @ arrays["described"].T - arrays["usual cosines"]
    is_described = arrays["is described"]
    return np.where(is_described, scores, scores[:, is_described].mean(1, keepdims=True))


def reliance_on_examples(counts: np.ndarray, is_described: np.ndarray) -> np.ndarray:
    """Under 1 for a described class with fewer examples than most, which the heads and the vote would slight."""
    reliance = _progress(counts) / _progress(np.median(counts[counts > 0]))
    return np.where(is_described, reliance.clip(max=1), 1)


def adjusted(logits: np.ndarray, meanings: np.ndarray, neighbours: Neighbours, arrays: Arrays) -> np.ndarray:
    """For the classes that have few examples or none, and for the rows that all but repeat one."""
    reliance = arrays["reliance on examples"]
    well_known = (reliance == 1) & arrays["has examples"]
    by_description = SCALE * meanings @ arrays["described"].T
    lead = by_description - by_description[:, well_known].max(1, keepdims=True)
    logits = reliance * logits + (1 - reliance) * (logits[:, well_known].max(1, keepdims=True) + lead)

    similarity = np.where(neighbours.rows[:, 0] < 0, 0, neighbours.similarities[:, 0])
    nearest_label = arrays["labels"][neighbours.rows[:, 0]]
    logits[np.arange(len(logits)), nearest_label] += np.interp(similarity, REPEATING, [0, REPEAT_WEIGHT])
    return logits


def calibrate(evidence: np.ndarray, labels: np.ndarray, weights: np.ndarray, examples: float) -> np.ndarray:
    """The three weights, given the number of `examples` a class."""
    usual = MIX_WITH_NONE + _progress(examples) * (MIX_WITH_MANY - MIX_WITH_NONE)

    def loss(mix: np.ndarray) -> float:
        change = np.log(mix / usual)
        pull = RATIO_PULL * ((change - change.mean()) ** 2).sum() + SIZE_PULL * change.mean() ** 2
        return float(pull - weights @ log_likelihoods(evidence, mix, labels)) / max(1, len(labels))

    return best_mix(loss, usual, bounds=[(0.05, 200)] * 3)


def _progress(examples: Any) -> Any:
    """From 0 with no examples, toward 1."""
    return examples / (examples + HALFWAY)
