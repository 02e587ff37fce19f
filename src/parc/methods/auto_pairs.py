"""`auto` for pairs of texts: an encoder fine-tuned to read both at once, and a logistic regression for each encoder.

The regressions are mixed by each row's trust. Held-out pool rows weigh them against the fine-tuned encoder.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from parc.methods import finetune
from parc.methods.auto import nearest, pool_vectors
from parc.methods.lesson import Lesson
from parc.methods.probe import logistic, pair_features
from parc.methods.problem import Answer, Pool
from parc.methods.space import Points, points, shipped
from parc.methods.table import JOINED
from parc.models.engine import Engine
from parc.models.families import family_of
from parc.storage.arrays import Arrays
from parc.training.config import TrainingConfig

FEWEST_TUNED = 1000  # pool rows; with fewer, too few are held out to tell whether fine-tuning helped
EPOCHS, RATE, FROZEN_SHARE = 2, 8e-5, 0.25


def fit(engine: Engine, lesson: Lesson) -> Arrays:
    pool, learnt = lesson.pool, shipped() if lesson.encoder is None else {}
    tuning = _tuning(engine, lesson) if len(pool.rows) >= FEWEST_TUNED else None
    rows, held_out = finetune.split(tuning) if tuning else (pool.rows, pool.rows.clear())
    learnt |= finetune.fit(engine, tuning) if tuning else {}
    views, both = _views(engine, lesson, learnt, pool.rows)
    taught = rows.join(pool.rows.with_row_index("at"), on="id", maintain_order="left")["at"].to_numpy()
    heads = [logistic(view[taught], pool.labels[taught], len(pool.classes)) for view in views]
    learnt |= pool_vectors(both) | {name: np.stack([head[name] for head in heads]) for name in heads[0]}
    if tuning:
        evidence, truth = _evidence(engine, lesson, learnt, held_out)[0], Pool(held_out, pool.classes).labels

        def loss(mix: np.ndarray) -> float:
            return -float(log_softmax(evidence @ mix, 1)[np.arange(len(truth)), truth].mean())

        learnt["mix"] = minimize(loss, [0.5, 0.5], bounds=[(0.05, 3), (0, 3)]).x
    return learnt


def predict(engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> Answer:
    evidence, queries = _evidence(engine, lesson, learnt, rows)
    return Answer.of(softmax(evidence @ learnt.get("mix", np.ones(1)), 1)).near(nearest(queries, learnt, 1))


def _tuning(engine: Engine, lesson: Lesson) -> Lesson | None:
    """None for an encoder that cannot be fine-tuned."""
    model = lesson.encoder or JOINED[0]
    if (family := family_of(engine.model(model))) is None:
        return None
    freeze = int(FROZEN_SHARE * engine.model(model).settings()[family.layers_key])
    return replace(lesson, model=model, regime=TrainingConfig(freeze=freeze, epochs=EPOCHS, rate=RATE, dropout=0))


def _evidence(engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> tuple[np.ndarray, Points]:
    """Logits [rows, classes, 1 or 2]: the regressions', and those of the fine-tuned encoder if there is one."""
    views, queries = _views(engine, lesson, learnt, rows)
    logits = np.stack(views) @ learnt["weights"] + learnt["bias"][:, None]
    evidence = [logits[0] + queries.trust * (logits.mean(0) - logits[0])]
    if "digest" in learnt and (tuning := _tuning(engine, lesson)):
        evidence.append(np.log(finetune.predict(engine, tuning, learnt, rows).probabilities.clip(1e-30)))
    return np.stack(evidence, 2), queries


def _views(engine: Engine, lesson: Lesson, statistics: Arrays, rows: pl.DataFrame) -> tuple[list[np.ndarray], Points]:
    first, second = (points(engine, rows[name].to_list(), lesson.encoder, statistics) for name in ("text", "text_b"))
    both = Points(second.features, np.minimum(first.trust, second.trust), np.hstack([first.meaning, second.meaning]))
    if lesson.encoder:
        return [pair_features(first.features, second.features)], both
    labse, _, paraphrase = zip(*(np.hsplit(one.features, 3) for one in (first, second)), strict=True)
    return [pair_features(*labse), pair_features(*paraphrase)], both
