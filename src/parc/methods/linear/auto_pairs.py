"""`auto` for pairs of texts: an encoder fine-tuned to read both at once, and a logistic regression for each encoder.

The regressions are mixed by each row's trust. Held-out pool rows weigh them against the fine-tuned encoder.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from parc.methods.calibration import best_mix, log_likelihoods
from parc.methods.data import TrainingData
from parc.methods.finetune.fitting import finetune, predict_finetuned
from parc.methods.finetune.transforms import split_pool
from parc.methods.linear.heads import nearest, pool_vectors
from parc.methods.linear.logistic import logistic, pair_features
from parc.methods.linear.space import Points, encoders_of, points, shortened_apart, statistics_for
from parc.models.engine import Engine
from parc.models.hub import trainable_blocks
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.training.checkpoints import is_checkpoint
from parc.training.config import TrainingConfig

FEWEST_TUNED = 1000  # pool rows; with fewer, too few are held out to tell whether fine-tuning helped
EPOCHS = 2
RATE = 8e-5
FROZEN_SHARE = 0.25  # of the blocks


@dataclass(frozen=True)
class Evidence:
    logits: np.ndarray  # [rows, classes, 1 or 2]: the regressions', and the fine-tuned encoder's if there is one
    points: Points
    shortened: np.ndarray


def fit(task: Task, data: TrainingData, encoder: str | None, engine: Engine) -> Arrays:
    pool = data.pool
    arrays = statistics_for(encoder)
    model = encoders_of(encoder)[0]
    blocks = trainable_blocks(engine.model(model))
    if blocks is not None and len(pool) >= FEWEST_TUNED:
        data = split_pool(data, None)
        config = TrainingConfig(freeze=int(FROZEN_SHARE * blocks), epochs=EPOCHS, rate=RATE, dropout=0)
        arrays |= finetune(task, data, model, config, engine)

    views, pool_points = _views(pool, encoder, arrays, engine)
    train_rows = data.pool.join(pool.with_row_index("at"), on="id", maintain_order="left")["at"].to_numpy()
    heads = [logistic(view[train_rows], task.targets(data.pool), len(task.classes)) for view in views]
    arrays |= pool_vectors(pool_points)
    arrays |= {name: np.stack([head[name] for head in heads]) for name in heads[0]}

    if is_checkpoint(arrays):
        logits = _evidence(task, arrays, data.held_out, encoder, engine).logits
        labels = task.targets(data.held_out)

        def loss(mix: np.ndarray) -> float:
            return -float(log_likelihoods(logits, mix, labels).mean())

        arrays["mix"] = best_mix(loss, np.array([0.5, 0.5]), bounds=[(0.05, 3), (0, 3)])
    return arrays


def predict(task: Task, arrays: Arrays, rows: pl.DataFrame, encoder: str | None, engine: Engine) -> Scores:
    evidence = _evidence(task, arrays, rows, encoder, engine)
    probabilities = task.probabilities(evidence.logits @ arrays.get("mix", np.ones(1)))
    return Scores(probabilities, shortened=evidence.shortened).near(nearest(evidence.points, arrays, 1))


def _evidence(task: Task, arrays: Arrays, rows: pl.DataFrame, encoder: str | None, engine: Engine) -> Evidence:
    views, queries = _views(rows, encoder, arrays, engine)
    each_view = np.stack(views) @ arrays["weights"] + arrays["bias"][:, None]
    logits = [each_view[0] + queries.trust * (each_view.mean(0) - each_view[0])]
    shortened = shortened_apart(engine, encoder, rows)
    if is_checkpoint(arrays):
        tuned = predict_finetuned(task, rows, encoders_of(encoder)[0], "first", arrays, engine)
        logits.append(np.log(tuned.probabilities.clip(1e-30)))
        shortened = shortened | np.asarray(tuned.shortened)
    return Evidence(np.stack(logits, 2), queries, shortened)


def _views(
    rows: pl.DataFrame, encoder: str | None, statistics: Arrays, engine: Engine
) -> tuple[list[np.ndarray], Points]:
    """The features of each regression, and the two texts' points as one."""
    first = points(engine, rows["text"].to_list(), encoder, statistics)
    second = points(engine, rows["text_b"].to_list(), encoder, statistics)
    both = Points(second.features, np.minimum(first.trust, second.trust), np.hstack([first.meaning, second.meaning]))
    if encoder:
        return [pair_features(first.features, second.features)], both
    first_labse, _, first_paraphrase = np.hsplit(first.features, 3)
    second_labse, _, second_paraphrase = np.hsplit(second.features, 3)
    return [pair_features(first_labse, second_labse), pair_features(first_paraphrase, second_paraphrase)], both
