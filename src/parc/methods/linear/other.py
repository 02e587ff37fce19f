"""Tell that a row fits no class, with no example of such rows.

A row's fit to a class adds up the heads' score, its cosine with the description, and how far it is about the same
general subjects as the description and the class's examples. The bar is set on the pool's own held-out rows.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from parc.methods.data import TrainingData
from parc.methods.linear import confidence
from parc.methods.linear.descriptions import (
    description_texts,
    embed_descriptions,
    embed_subjects,
    says_something,
    standing,
)
from parc.methods.linear.reading import Reading
from parc.models.engine import Engine
from parc.retrieval.search import unit
from parc.storage.arrays import Arrays, prefixed, with_prefix
from parc.tasks.base import Task

PREFIX = "other/"
OTHER_CLASS = f"{PREFIX}position"  # the array that says which class it is
HEAD_WEIGHT = 3.5
EXAMPLES_WEIGHT = 1.4
DESCRIPTION_WEIGHT = 2.3
SUBJECT_WEIGHT = 2.5  # a row that is plainly about some subject has to fit a class the better
SUBJECT_TEMPERATURE = 0.05
FEWEST_EXAMPLES = 3  # of a class; with fewer it is judged by its description
BAR_DEVIATIONS = 1.45  # below the held-out rows' mean fit
MOST_BELOW_BAR = 0.1  # of those rows
# Descriptions that name no subject, as those of sentiments, are fitted less closely.
TOPICALITY = (0.25, 0.6)
DESCRIPTION_BARS = (-1.0, -0.4)
# A row that the encoders can hardly read fits nothing, and is no likelier to be off topic for that.
DOUBTFUL = -0.25  # readability
BENEFIT_OF_DOUBT = 3
SHORT_BAR = 0.5  # by up to which the bar rises as a text gets shorter, since a few letters are near anything
NO_LETTERS_BAR = 1.8
SHARPNESS = 2  # turns a shortfall of fit into a logit


@dataclass(frozen=True)
class Bars:
    """For each class, the fit that a row has to reach, and what that fit is measured against."""

    position: np.ndarray  # of the class for the rest, whose own bar is infinite
    subjects: np.ndarray
    described: np.ndarray  # zeros for a class whose name only numbers it
    heights: np.ndarray
    by_examples: np.ndarray  # whether the class is judged by its examples too
    profiles: np.ndarray  # of those examples

    @classmethod
    def from_descriptions(cls, task: Task, data: TrainingData, encoder: str | None, engine: Engine) -> Self:
        assert data.other is not None
        texts = description_texts(task, data)
        described = embed_descriptions(engine, encoder, texts) * says_something(texts)[:, None]
        return cls._of(np.array(task.classes.index(data.other)), embed_subjects(engine, encoder), described)

    @classmethod
    def _of(cls, position: np.ndarray, subjects: np.ndarray, described: np.ndarray) -> Self:
        topicality = np.delete(described @ subjects.T, position, 0).max(1).min()
        heights = np.full(len(described), np.interp(topicality, TOPICALITY, DESCRIPTION_BARS))
        heights[position] = np.inf
        no_profiles = np.zeros((len(described), len(subjects)), np.float32)
        return cls(position, subjects, described, heights, np.zeros(len(described), bool), no_profiles)

    def with_examples(self, meanings: np.ndarray, targets: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> Self:
        """Given the pool, and the heads' `scores` for some `rows` of it that were each held out."""
        by_examples = targets.sum(0) >= FEWEST_EXAMPLES
        by_examples[self.position] = False
        # For a class with no description, its few examples stand in for one.
        has_neither = ~(self.described.any(1) | by_examples)
        described = np.where(has_neither[:, None], unit(targets.T @ meanings), self.described)
        bars = self._of(self.position, self.subjects, described)
        is_of_those = targets[rows][:, by_examples].any(1)
        if not is_of_those.any():
            return bars

        profiles = self._profiles(meanings)
        totals = targets.T @ profiles
        rows = rows[is_of_those]
        labels = targets[rows].argmax(1)
        like_examples = profiles[rows] @ unit(totals).T
        without_itself = unit(totals[labels] - profiles[rows])
        like_examples[np.arange(len(rows)), labels] = np.vecdot(profiles[rows], without_itself)
        fits = bars._fits_to_descriptions(meanings[rows]) + _fits_to_examples(scores[is_of_those], like_examples)
        best = fits[:, by_examples].max(1)
        height = min(best.mean() - BAR_DEVIATIONS * best.std(), np.quantile(best, MOST_BELOW_BAR))
        heights = np.where(by_examples, height, bars.heights)
        return replace(bars, heights=heights, by_examples=by_examples, profiles=unit(totals))

    def shortfalls(self, meanings: np.ndarray, head_scores: np.ndarray | None) -> np.ndarray:
        """By how much each row misses the bar that it comes nearest to."""
        fits = self._fits_to_descriptions(meanings)
        if head_scores is not None:
            like_examples = self._profiles(meanings) @ self.profiles.T
            fits += np.where(self.by_examples, _fits_to_examples(head_scores, like_examples), 0)
        return (self.heights - fits).min(1)

    def arrays(self) -> Arrays:
        return with_prefix(vars(self), PREFIX)

    def _profiles(self, meanings: np.ndarray) -> np.ndarray:
        """Which subjects stand out for each text, as a unit vector."""
        return unit((standing(meanings, self.subjects, self.subjects) - 1).clip(0))

    def _fits_to_descriptions(self, meanings: np.ndarray) -> np.ndarray:
        same_subjects = self._profiles(meanings) @ self._profiles(self.described).T
        odds = np.exp(meanings @ self.subjects.T / SUBJECT_TEMPERATURE)
        nearest_subject = SUBJECT_TEMPERATURE * np.log(odds.sum(1, keepdims=True))  # a smooth maximum
        return DESCRIPTION_WEIGHT * (meanings @ self.described.T + same_subjects) - SUBJECT_WEIGHT * nearest_subject


def is_other_class(task: Task, data: TrainingData) -> np.ndarray:
    return np.array([label == data.other for label in task.classes])


def with_other(reading: Reading, arrays: Arrays) -> Reading:
    """That class leads in the rows that reach no other's bar, and in those that its own examples give it."""
    if OTHER_CLASS not in arrays:
        return reading
    shortfall = Bars(**prefixed(arrays, PREFIX)).shortfalls(reading.points.meaning, reading.head_scores)
    readability = confidence.readability(reading.points, arrays)
    if readability is not None:
        short = confidence.shortness(reading.texts, arrays)
        shortfall += np.where(short < 1, SHORT_BAR * short, NO_LETTERS_BAR)
        shortfall -= (1 - short) * BENEFIT_OF_DOUBT * (DOUBTFUL - readability).clip(0)

    other = int(arrays[OTHER_CLASS])
    logits = reading.logits.copy()
    best = np.delete(logits, other, 1).max(1)
    logits[:, other] = np.maximum(logits[:, other], best + SHARPNESS * shortfall)
    return replace(reading, logits=logits)


def _fits_to_examples(head_scores: np.ndarray, like_examples: np.ndarray) -> np.ndarray:
    return HEAD_WEIGHT * head_scores + EXAMPLES_WEIGHT * like_examples
