"""The baselines that need no language model."""

from collections.abc import Sequence

import numpy as np

from parc.methods.base import Method, Needs, Queries, State
from parc.methods.retrieving import RetrievalParams
from parc.models.engine import Engine
from parc.params import Params
from parc.tasks.base import Scores, Task


class Majority(Method[Params]):
    """The pool's commonest label."""

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[Params], engine: Engine
    ) -> list[Scores]:
        shares = np.bincount(state.targets(task), minlength=len(task.classes)) / len(state.pool)
        return [Scores(np.tile(shares, (len(queries), 1))) for _ in sweep]


class Vote(Method[RetrievalParams]):
    """The commonest label among the k neighbours. Of tied labels, that of the nearest neighbour."""

    Params = RetrievalParams

    def needs(self, params: RetrievalParams) -> Needs:
        return Needs(retriever=params.encoder)

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[RetrievalParams], engine: Engine
    ) -> list[Scores]:
        labels = state.targets(task)[queries.ranked.rows]
        present = queries.ranked.rows >= 0
        each_query = np.arange(len(queries))
        found = []
        for params in sweep:
            voters = labels[:, : params.k]
            counts = np.zeros((len(queries), len(task.classes)))
            np.add.at(counts, (each_query[:, None], voters), present[:, : params.k])
            nearest_winner = np.take_along_axis(counts, voters, 1).argmax(1)
            found.append(Scores(counts / counts.sum(1, keepdims=True), choices=voters[each_query, nearest_winner]))
        return found
