"""`auto`, the default method with a labelled pool."""

from collections.abc import Sequence

import numpy as np

from parc.methods.base import Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.linear import auto_pairs, auto_texts
from parc.methods.linear.adaptive import Adaptive, AutoParams
from parc.methods.linear.evidence import Reading
from parc.methods.linear.space import encoders_of
from parc.models.engine import Engine
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task


class Auto(Adaptive):
    def needs(self, params: AutoParams) -> Needs:
        return Needs(encoders=encoders_of(params.encoder))

    def fit(self, task: Task, data: TrainingData, params: AutoParams, engine: Engine) -> Arrays:
        if task.pair:
            return auto_pairs.fit(task, data, params.encoder, engine)
        return auto_texts.fit(task, data, params.encoder, engine)

    def read(self, task: Task, arrays: Arrays, params: AutoParams, engine: Engine, texts: list[str]) -> Reading:
        return auto_texts.read(task, arrays, texts, params.encoder, engine)

    def english_rows(self, task: Task, state: State, data: TrainingData) -> tuple[list[str], np.ndarray]:
        return data.pool["text"].to_list(), task.indicators(data.pool)

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[AutoParams], engine: Engine
    ) -> list[Scores]:
        if task.pair:
            return [auto_pairs.predict(task, state.arrays, queries.rows, sweep[0].encoder, engine)]
        return super().predict(task, state, queries, sweep, engine)
