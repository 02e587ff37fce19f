"""`auto-unlabeled`: match each row to the labels' descriptions. Given a pool, label it that way and learn from it."""

from collections.abc import Sequence

import numpy as np

from parc.datasets.normalisation import normalise
from parc.datasets.rows import joined
from parc.methods.base import Method, Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.linear.heads import fit_heads, head_scores, nearest, pool_vectors
from parc.methods.linear.space import Points, SpaceParams, encoders_of, points, statistics_for
from parc.models.engine import Engine
from parc.retrieval.search import unit
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.text import by_label

SHARPNESS = 1 / 0.3  # of the pool's guessed labels, in standard deviations of their scores
ANCHOR = 0.6  # how much the descriptions still count once the classes have moved to their rows' centres
RIDGE = 1.5e-3
HALFWAY = 3  # rows a class at which the pool counts as much as the descriptions
DESCRIPTION_SCALE = 16  # turns a cosine into a logit
HEAD_SCALE = 7  # and a head's score


class AutoUnlabeled(Method[SpaceParams]):
    Params = SpaceParams

    def needs(self, params: SpaceParams) -> Needs:
        return Needs(pool="optional", descriptions=True, encoders=encoders_of(params.encoder))

    def fit(self, task: Task, data: TrainingData, params: SpaceParams, engine: Engine) -> Arrays:
        statistics = statistics_for(params.encoder)
        descriptions = by_label(data.descriptions, task.classes).values()
        texts = [normalise(text.replace("_", " ")) or text for text in descriptions]
        described = engine.embed(params.encoder or "paraphrase", texts)
        arrays = statistics | {"described": described}
        if data.pool.is_empty():
            return arrays
        pool = points(engine, joined(data.pool).to_list(), params.encoder, statistics)
        guesses = _guess_labels(task, pool, described)
        heads, _ = fit_heads(pool, guesses, statistics, np.arange(0), [RIDGE])
        # The rarest class decides how far the pool is believed: it cannot teach a class that it does not have.
        rarest = guesses.sum(0).min()
        return arrays | heads | pool_vectors(pool) | {"share": np.array([rarest / (rarest + HALFWAY)])}

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[SpaceParams], engine: Engine
    ) -> list[Scores]:
        (params,) = sweep
        arrays = state.arrays
        found = points(engine, joined(queries.rows).to_list(), params.encoder, arrays)
        logits = DESCRIPTION_SCALE * found.meaning @ arrays["described"].T
        if "pool" not in arrays:
            return [Scores(task.probabilities(logits))]
        logits += arrays["share"] * (HEAD_SCALE * head_scores(found, arrays) - logits)
        return [Scores(task.probabilities(logits)).near(nearest(found, arrays, 1))]


def _guess_labels(task: Task, pool: Points, described: np.ndarray) -> np.ndarray:
    """Soft labels from the descriptions, and again after moving each class toward its rows' centre."""
    guesses = task.probabilities(SHARPNESS * _standardised(pool.meaning @ described.T))
    centres = guesses.T @ pool.meaning / guesses.sum(0)[:, None]
    # The mean of the classes' centres, unlike that of the rows, is the same in a pool that is mostly one class.
    origin = centres.mean(0)
    centred = pool.meaning - origin
    by_description = _standardised(centred @ described.T)
    by_centre = _standardised(centred @ unit(centres - origin).T)
    return task.probabilities(SHARPNESS * (ANCHOR * by_description + (1 - ANCHOR) * by_centre))


def _standardised(scores: np.ndarray) -> np.ndarray:
    centred = scores - scores.mean(1, keepdims=True)
    return centred / max(float(centred.std()), 1e-6)
