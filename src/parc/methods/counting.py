"""The baselines that need no language model."""

from collections.abc import Sequence

import numpy as np

from parc.methods.problem import Answer, Predict, Problem


def majority(problem: Problem, ks: Sequence[int]) -> list[Answer]:
    """The pool's commonest label."""
    shares = np.bincount(problem.pool.labels, minlength=len(problem.pool.classes)) / len(problem.pool.labels)
    return [Answer.of(np.tile(shares, (len(problem.queries), 1))) for _ in ks]


def vote(problem: Problem, ks: Sequence[int]) -> list[Answer]:
    """The commonest label among the k neighbours. Of tied labels, that of the nearest neighbour."""
    labels, present = problem.pool.labels[problem.neighbours], problem.neighbours >= 0
    queries, answers = np.arange(len(labels)), []
    for k in ks:
        counts = np.zeros((len(labels), len(problem.pool.classes)))
        np.add.at(counts, (queries[:, None], labels[:, :k]), present[:, :k])
        nearest_winner = np.take_along_axis(counts, labels[:, :k], 1).argmax(1)
        answers.append(Answer(counts / counts.sum(1, keepdims=True), labels[queries, nearest_winner]))
    return answers


COUNTING: dict[str, Predict] = {"majority": majority, "vote": vote}
