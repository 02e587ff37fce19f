"""A class-balanced logistic regression on one encoder's embeddings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl

from parc.methods.base import Method, Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.linear.logistic import logistic, one_vs_rest, pair_features
from parc.methods.linear.space import shortened_apart
from parc.methods.retrieving import EncoderParams
from parc.models.engine import Engine
from parc.params import InGrid
from parc.retrieval.search import top_k
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.tasks.kinds import WHOLE_TEXT_KINDS
from parc.tasks.multi_label import MultiLabel


class ProbeParams(EncoderParams):
    retriever: Annotated[str, InGrid("retrievers")] = "labse"


class Probe(Method[ProbeParams]):
    Params = ProbeParams
    kinds = WHOLE_TEXT_KINDS
    runs_after = "auto"  # whose pass through LaBSE also gives its embeddings

    def needs(self, params: ProbeParams) -> Needs:
        assert params.encoder
        return Needs(encoders=(params.encoder,))

    def fit(self, task: Task, data: TrainingData, params: ProbeParams, engine: Engine) -> Arrays:
        features, vectors = _features(task, data.pool, params, engine)
        targets = task.targets(data.pool)
        if isinstance(task, MultiLabel):
            return one_vs_rest(features, targets) | {"pool": vectors}
        return logistic(features, targets, len(task.classes)) | {"pool": vectors}

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[ProbeParams], engine: Engine
    ) -> list[Scores]:
        (params,) = sweep
        features, vectors = _features(task, queries.rows, params, engine)
        scores = Scores(task.probabilities(features @ state.arrays["weights"] + state.arrays["bias"]))
        if task.pair:
            scores = replace(scores, shortened=shortened_apart(engine, params.encoder, queries.rows))
        return [scores.near(top_k(vectors, [state.arrays["pool"]], 1))]


def _features(task: Task, rows: pl.DataFrame, params: ProbeParams, engine: Engine) -> tuple[np.ndarray, np.ndarray]:
    """What the classifier sees, and unit vectors for finding the nearest pool row."""
    assert params.encoder
    first = engine.embed(params.encoder, rows["text"].to_list())
    if not task.pair:
        return first, first
    second = engine.embed(params.encoder, rows["text_b"].to_list())
    return pair_features(first, second), np.hstack([first, second]) * np.float32(0.5**0.5)
