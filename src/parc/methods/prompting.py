"""PARC, and the baselines that prompt the same masked LM."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random

import numpy as np

from parc.datasets.rows import stable_hash
from parc.methods.neighbour_finetune import neighbour_finetune
from parc.methods.problem import Answer, Predict, Problem

# A problem and pool rows [queries, ranks], to the label that each row shows in its context.
Labeller = Callable[[Problem, np.ndarray], np.ndarray]


def gold(problem: Problem, rows: np.ndarray) -> np.ndarray:
    return problem.pool.labels[rows]


def self_predicted(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """The model's own direct prediction, for those pool rows only that something retrieved."""
    retrieved = np.unique(rows[rows >= 0])
    probabilities, _ = problem.prompting.direct([problem.pool.texts[row] for row in retrieved])
    return probabilities.argmax(1)[np.searchsorted(retrieved, rows)]


def direct(problem: Problem, ks: Sequence[int]) -> list[Answer]:
    return [Answer.of(*problem.prompting.direct(problem.queries)) for _ in ks]


def bag(labeller: Labeller, problem: Problem, ks: Sequence[int], rows: np.ndarray | None = None) -> list[Answer]:
    """Bag of Retrieval: one prompt a context. Every k is a prefix of the same ranking."""
    rows = (problem.neighbours if rows is None else rows)[:, : max(ks)]
    labels, present = labeller(problem, rows), rows >= 0
    contexts = zip(np.nonzero(present)[0].tolist(), rows[present].tolist(), labels[present].tolist(), strict=True)
    requests = [(query, ((row, label),)) for query, row, label in contexts]
    scores, cut = problem.prompting.score(problem.queries, requests, problem.pool.texts)
    each, shortened = np.zeros((*rows.shape, scores.shape[1])), np.zeros(rows.shape, bool)
    each[present] = np.eye(scores.shape[1])[scores.argmax(1)] if problem.bor == "vote" else scores
    shortened[present] = cut
    return [
        Answer.of(each[:, :k].sum(1) / present[:, :k].sum(1, keepdims=True), shortened[:, :k].max(1), labels[:, 0])
        for k in ks
    ]


def concatenated(labeller: Labeller, problem: Problem, ks: Sequence[int]) -> list[Answer]:
    """CONC: all k contexts in one prompt, nearest first."""
    rows = problem.neighbours[:, : max(ks)]
    labels = labeller(problem, rows)
    ranked = [
        [one for one in zip(*both, strict=True) if one[0] >= 0]
        for both in zip(rows.tolist(), labels.tolist(), strict=True)
    ]
    requests = [(query, contexts[:k]) for k in ks for query, contexts in enumerate(ranked)]
    scores, shortened = problem.prompting.score(problem.queries, requests, problem.pool.texts)
    return [
        Answer.of(*at_k, labels[:, 0])
        for at_k in zip(np.split(scores, len(ks)), np.split(shortened, len(ks)), strict=True)
    ]


def random_contexts(problem: Problem, ks: Sequence[int]) -> list[Answer]:
    """Contexts drawn by the seed and the query's text, so that no other row changes them."""
    order = problem.pool.by_text
    rows = np.full((len(problem.queries), max(ks)), -1)
    for query, text in enumerate(problem.queries):
        generator, own = Random(stable_hash(problem.seed, *text)), problem.own.get(query, set())
        drawn: dict[int, None] = {}
        while len(drawn) < min(max(ks), len(order) - len(own)):
            if (row := generator.choice(order)) not in own:
                drawn[row] = None
        rows[query, : len(drawn)] = list(drawn)
    return bag(gold, problem, ks, rows)


PROMPTING: dict[str, Predict] = {
    "direct": direct,
    "random": random_contexts,
    "neighbour-finetune": neighbour_finetune,
    "parc-labeled": partial(bag, gold),
    "parc-unlabeled": partial(bag, self_predicted),
    "conc-labeled": partial(concatenated, gold),
    "conc-unlabeled": partial(concatenated, self_predicted),
}
