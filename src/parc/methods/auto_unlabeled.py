"""`auto-unlabeled`: match each row to the labels' descriptions. Given a pool, label it that way and learn from it."""

import numpy as np
import polars as pl
from scipy.special import softmax

from parc.datasets.normalisation import normalise
from parc.datasets.rows import joined
from parc.methods.auto import fit_heads, head_scores, nearest, pool_vectors
from parc.methods.lesson import Lesson
from parc.methods.problem import Answer
from parc.methods.space import Points, points, shipped
from parc.models.engine import Engine
from parc.retrieval.search import unit
from parc.storage.arrays import Arrays

SHARPNESS = 1 / 0.3  # of the pool's guessed labels, in standard deviations of their scores
ROUNDS, ANCHOR = 1, 0.6  # of moving the classes to their rows' centres, and how much the descriptions still count
RIDGE = 1.5e-3
HALFWAY = 3  # rows a class at which the pool counts as much as the descriptions
DESCRIBED, LEARNT = 16, 7  # what turns each kind of score into a logit


def fit(engine: Engine, lesson: Lesson) -> Arrays:
    statistics = shipped() if lesson.encoder is None else {}
    descriptions = [normalise(text.replace("_", " ")) or text for text in lesson.descriptions]
    described = engine.embed(lesson.encoder or "paraphrase", descriptions)
    texts = joined(lesson.pool.rows).to_list()
    return learn(described, points(engine, texts, lesson.encoder, statistics) if texts else None, statistics)


def predict(engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> Answer:
    return answer(points(engine, joined(rows).to_list(), lesson.encoder, learnt), learnt)


def learn(described: np.ndarray, pool: Points | None, statistics: Arrays) -> Arrays:
    learnt = statistics | {"described": described}
    if pool is None:
        return learnt
    guesses = softmax(SHARPNESS * _standardised(pool.meaning @ described.T), 1)
    for _ in range(ROUNDS):
        # The mean of the classes' centres, unlike that of the rows, is the same in a pool that is mostly one class.
        centres = guesses.T @ pool.meaning / guesses.sum(0)[:, None]
        centred = pool.meaning - centres.mean(0)
        anchor, moved = (_standardised(centred @ one.T) for one in (described, unit(centres - centres.mean(0))))
        guesses = softmax(SHARPNESS * (ANCHOR * anchor + (1 - ANCHOR) * moved), 1)
    heads, _ = fit_heads(pool, guesses, statistics, np.arange(0), [RIDGE])
    # The rarest class decides how far the pool is believed: it cannot teach a class that it does not have.
    share = guesses.sum(0).min() / (guesses.sum(0).min() + HALFWAY)
    return learnt | heads | pool_vectors(pool) | {"share": np.array([share])}


def answer(queries: Points, learnt: Arrays) -> Answer:
    logits = DESCRIBED * queries.meaning @ learnt["described"].T
    if "pool" not in learnt:
        return Answer.of(softmax(logits, 1))
    logits += learnt["share"] * (LEARNT * head_scores(queries, learnt) - logits)
    return Answer.of(softmax(logits, 1)).near(nearest(queries, learnt, 1))


def _standardised(scores: np.ndarray) -> np.ndarray:
    centred = scores - scores.mean(1, keepdims=True)
    return centred / max(float(centred.std()), 1e-6)
