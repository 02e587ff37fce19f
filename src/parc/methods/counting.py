"""The baselines that need no language model."""

from collections.abc import Sequence

import numpy as np

from parc.methods.base import Method, Needs, Queries, State
from parc.methods.retrieving import RetrievalParams
from parc.models.engine import Engine
from parc.params import Params
from parc.tasks.base import Scores, Task
from parc.tasks.kinds import WHOLE_TEXT_KINDS
from parc.tasks.multi_label import MultiLabel


class Majority(Method[Params]):
    """The pool's commonest label or, for multi-label, those that at least half of its rows have."""

    kinds = WHOLE_TEXT_KINDS

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[Params], engine: Engine
    ) -> list[Scores]:
        counts: np.ndarray
        if isinstance(task, MultiLabel):
            counts = state.targets(task).sum(0, dtype=np.float64)
        else:
            counts = np.bincount(state.targets(task), minlength=len(task.classes))
        shares = counts / len(state.pool)
        return [Scores(np.tile(shares, (len(queries), 1))) for _ in sweep]


class Vote(Method[RetrievalParams]):
    """The commonest label among the k neighbours or, for multi-label, those that most have. The nearest breaks ties."""

    Params = RetrievalParams
    kinds = WHOLE_TEXT_KINDS

    def needs(self, params: RetrievalParams) -> Needs:
        return Needs(retriever=params.encoder)

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[RetrievalParams], engine: Engine
    ) -> list[Scores]:
        targets = state.targets(task)
        neighbours = [queries.ranked.rows[:, : params.k] for params in sweep]
        if isinstance(task, MultiLabel):
            return [_vote_on_each_label(targets, rows) for rows in neighbours]
        return [vote_for_one_label(targets, rows, len(task.classes)) for rows in neighbours]


def vote_for_one_label(labels: np.ndarray, neighbours: np.ndarray, classes: int) -> Scores:
    """`neighbours` is [queries, k], with -1 where the pool has run out."""
    voters = labels[neighbours]
    each_query = np.arange(len(neighbours))
    counts = np.zeros((len(neighbours), classes))
    np.add.at(counts, (each_query[:, None], voters), neighbours >= 0)
    nearest_winner = np.take_along_axis(counts, voters, 1).argmax(1)
    return Scores(counts / counts.sum(1, keepdims=True), choices=voters[each_query, nearest_winner])


def _vote_on_each_label(indicators: np.ndarray, neighbours: np.ndarray) -> Scores:
    present = neighbours >= 0
    counts = np.zeros((len(neighbours), indicators.shape[1]))
    for rank in range(neighbours.shape[1]):  # all at once would be [queries, k, classes]
        counts += indicators[neighbours[:, rank]] * present[:, [rank]]
    shares = counts / present.sum(1, keepdims=True)
    nearest_has = indicators[neighbours[:, 0]] > 0
    return Scores(shares, choices=np.where(shares == 0.5, nearest_has, shares > 0.5))
