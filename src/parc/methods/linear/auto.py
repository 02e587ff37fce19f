"""`auto`, the default method with a labelled pool."""

from collections.abc import Sequence

from parc.methods.base import Method, Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.linear import auto_pairs, auto_texts
from parc.methods.linear.space import SpaceParams, encoders_of
from parc.models.engine import Engine
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task


class Auto(Method[SpaceParams]):
    Params = SpaceParams

    def needs(self, params: SpaceParams) -> Needs:
        return Needs(encoders=encoders_of(params.encoder))

    def fit(self, task: Task, data: TrainingData, params: SpaceParams, engine: Engine) -> Arrays:
        if task.pair:
            return auto_pairs.fit(task, data, params.encoder, engine)
        return auto_texts.fit(task, data, params.encoder, engine)

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[SpaceParams], engine: Engine
    ) -> list[Scores]:
        (params,) = sweep
        if task.pair:
            return [auto_pairs.predict(task, state.arrays, queries.rows, params.encoder, engine)]
        return [auto_texts.predict(task, state.arrays, queries.rows, params.encoder, engine)]
