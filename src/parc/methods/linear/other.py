"""Tell that a row fits no class, with no example of such rows.

A row's fit to a class adds up the heads' score, its cosine with the description, and how far it is about the same
general subjects as the description and the class's examples. The bar is set on the pool's own held-out rows.
"""

from dataclasses import replace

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
OTHER_CLASS = f"{PREFIX}class"  # the array with its position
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
SHORT_BAR = 0.8  # by up to which the bar rises as a text gets shorter, since a few letters are near anything
SHARPNESS = 2  # turns a shortfall of fit into a logit


def fit_to_descriptions(task: Task, data: TrainingData, encoder: str | None, engine: Engine) -> Arrays:
    assert data.other is not None
    texts = description_texts(task, data)
    other = task.classes.index(data.other)
    described = embed_descriptions(engine, encoder, texts) * says_something(texts)[:, None]
    arrays = {"class": np.array(other), "subjects": embed_subjects(engine, encoder), "described": described}
    return with_prefix(arrays | _description_bars(arrays), PREFIX)


def fit_to_examples(
    arrays: Arrays, meanings: np.ndarray, targets: np.ndarray, rows: np.ndarray, held_out_scores: np.ndarray
) -> Arrays:
    """In place of `fit_to_descriptions`'s arrays, given the pool and the heads' scores for some held-out `rows`."""
    own = prefixed(arrays, PREFIX)
    judged = targets.sum(0) >= FEWEST_EXAMPLES
    judged[own["class"]] = False
    stand_ins = ~own["described"].any(1) & ~judged  # for these, their few examples are all the description there is
    own["described"] = np.where(stand_ins[:, None], unit(targets.T @ meanings), own["described"])
    own |= _description_bars(own)
    kept = targets[rows][:, judged].any(1)
    if not kept.any():
        return with_prefix(own, PREFIX)

    profiles = _profiles(meanings, own["subjects"])
    totals = targets.T @ profiles
    rows = rows[kept]
    labels = targets[rows].argmax(1)
    like_examples = profiles[rows] @ unit(totals).T
    like_examples[np.arange(len(rows)), labels] = np.vecdot(profiles[rows], unit(totals[labels] - profiles[rows]))
    fits = _fits_to_descriptions(meanings[rows], own) + _fits_to_examples(held_out_scores[kept], like_examples)
    best = fits[:, judged].max(1)
    own["bars"][judged] = min(best.mean() - BAR_DEVIATIONS * best.std(), np.quantile(best, MOST_BELOW_BAR))
    return with_prefix(own | {"profiles": unit(totals), "judged by examples": judged}, PREFIX)


def with_other(reading: Reading, arrays: Arrays) -> Reading:
    """That class leads in the rows that reach no other's bar, and in those that its own examples give it."""
    own = prefixed(arrays, PREFIX)
    if not own:
        return reading
    meanings = reading.points.meaning
    fits = _fits_to_descriptions(meanings, own)
    if "profiles" in own and reading.head_scores is not None:
        like_examples = _profiles(meanings, own["subjects"]) @ own["profiles"].T
        fits += np.where(own["judged by examples"], _fits_to_examples(reading.head_scores, like_examples), 0)
    shortfall = (own["bars"] - fits).min(1)
    readability = confidence.readability(reading.points, arrays)
    if readability is not None:
        short = confidence.shortness(reading.texts, arrays)
        shortfall += (
            SHORT_BAR * short + (short == 1) - (1 - short) * BENEFIT_OF_DOUBT * (DOUBTFUL - readability).clip(0)
        )

    other = int(own["class"])
    logits = reading.logits.copy()
    best = np.delete(logits, other, 1).max(1)
    logits[:, other] = np.maximum(logits[:, other], best + SHARPNESS * shortfall)
    return replace(reading, logits=logits)


def _description_bars(own: Arrays) -> Arrays:
    topicality = np.delete(own["described"] @ own["subjects"].T, own["class"], 0).max(1).min()
    bars = np.full(len(own["described"]), np.interp(topicality, TOPICALITY, DESCRIPTION_BARS))
    bars[own["class"]] = np.inf
    return {"bars": bars}


def _profiles(meanings: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Which subjects stand out for each text, as a unit vector."""
    return unit((standing(meanings, subjects, subjects) - 1).clip(0))


def _fits_to_descriptions(meanings: np.ndarray, own: Arrays) -> np.ndarray:
    subjects = own["subjects"]
    same_subjects = _profiles(meanings, subjects) @ _profiles(own["described"], subjects).T
    odds = np.exp(meanings @ subjects.T / SUBJECT_TEMPERATURE)
    nearest_subject = SUBJECT_TEMPERATURE * np.log(odds.sum(1, keepdims=True))  # a smooth maximum
    return DESCRIPTION_WEIGHT * (meanings @ own["described"].T + same_subjects) - SUBJECT_WEIGHT * nearest_subject


def _fits_to_examples(head_scores: np.ndarray, like_examples: np.ndarray) -> np.ndarray:
    return HEAD_WEIGHT * head_scores + EXAMPLES_WEIGHT * like_examples
