"""The paper's Finetune baseline: for each query, train on its k neighbours, then predict it directly."""

from collections.abc import Sequence

import numpy as np

from parc.methods.problem import Answer, Problem
from parc.training.per_query import Episode, score_episodes


def neighbour_finetune(problem: Problem, ks: Sequence[int]) -> list[Answer]:
    prompter, pool = problem.prompting, problem.pool
    ranked = [[row for row in rows if row >= 0] for rows in problem.neighbours[:, : max(ks)].tolist()]
    retrieved = sorted({row for rows in ranked for row in rows})
    examples = dict(zip(retrieved, prompter.prompts(pool.texts, [(row, ()) for row in retrieved])[0], strict=True))
    queries, shortened = prompter.prompts(problem.queries, [(query, ()) for query in range(len(ranked))])
    answers = []
    for k in ks:
        episodes = [
            Episode([examples[row] for row in rows[:k]], pool.labels[rows[:k]].tolist(), query)
            for rows, query in zip(ranked, queries, strict=True)
        ]
        scores = score_episodes(prompter.engine, prompter.model, episodes, prompter.builder.label_ids, prompter.shelf)
        probabilities = np.exp(scores).reshape(len(episodes), len(pool.classes))
        answers.append(Answer.of(probabilities, shortened, pool.labels[problem.neighbours[:, 0]]))
    return answers
