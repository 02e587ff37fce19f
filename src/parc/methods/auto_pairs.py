"""`auto` for pairs of texts: a logistic regression for each encoder, mixed by each row's trust."""

import numpy as np
import polars as pl
from scipy.special import softmax

from parc.methods.auto import nearest, pool_vectors
from parc.methods.lesson import Lesson
from parc.methods.probe import logistic, pair_features
from parc.methods.problem import Answer
from parc.methods.space import Arrays, Points, points, shipped
from parc.models.engine import Engine


def fit(engine: Engine, lesson: Lesson) -> Arrays:
    statistics = shipped() if lesson.encoder is None else {}
    views, pool = _views(engine, lesson, statistics, lesson.pool.rows)
    heads = [logistic(view, lesson.pool.labels, len(lesson.pool.classes)) for view in views]
    return statistics | pool_vectors(pool) | {name: np.stack([head[name] for head in heads]) for name in heads[0]}


def predict(engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> Answer:
    views, queries = _views(engine, lesson, learnt, rows)
    logits = np.stack(views) @ learnt["weights"] + learnt["bias"][:, None]
    mixed = logits[0] + queries.trust * (logits.mean(0) - logits[0])
    return Answer.of(softmax(mixed, 1)).near(nearest(queries, learnt, 1))


def _views(engine: Engine, lesson: Lesson, statistics: Arrays, rows: pl.DataFrame) -> tuple[list[np.ndarray], Points]:
    first, second = (points(engine, rows[name].to_list(), lesson.encoder, statistics) for name in ("text", "text_b"))
    both = Points(second.features, np.minimum(first.trust, second.trust), np.hstack([first.meaning, second.meaning]))
    if lesson.encoder:
        return [pair_features(first.features, second.features)], both
    labse, _, paraphrase = zip(*(np.hsplit(one.features, 3) for one in (first, second)), strict=True)
    return [pair_features(*labse), pair_features(*paraphrase)], both
