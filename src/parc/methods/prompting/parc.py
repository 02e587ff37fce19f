"""PARC: the nearest pool rows as contexts, each in a prompt of its own (BoR) or all in one (CONC)."""

from collections.abc import Sequence

import numpy as np

from parc.methods.base import Queries, State
from parc.methods.prompting.base import ContextParams, Prompting, nearest_rows
from parc.methods.prompting.params import BagParams
from parc.prompts.prompter import Prompter, texts_of
from parc.tasks.base import Scores, Task


class ParcParams(ContextParams, BagParams):
    pass


class ParcLabeled(Prompting[ParcParams]):
    Params = ParcParams

    def prompt(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[ParcParams], prompter: Prompter
    ) -> list[Scores]:
        return self.bag_of_retrieval(task, state, queries, sweep, prompter, nearest_rows(queries, sweep))


class ParcUnlabeled(ParcLabeled):
    pool = "any"


class ConcLabeled(Prompting[ContextParams]):
    Params = ContextParams

    def prompt(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[ContextParams], prompter: Prompter
    ) -> list[Scores]:
        rows = nearest_rows(queries, sweep)
        labels = self.context_labels(task, state, rows, prompter)
        contexts = [
            [(row, label) for row, label in zip(its_rows, its_labels, strict=True) if row >= 0]
            for its_rows, its_labels in zip(rows.tolist(), labels.tolist(), strict=True)
        ]
        requests = [(query, ranked[: params.k]) for params in sweep for query, ranked in enumerate(contexts)]
        probabilities, shortened = prompter.score(texts_of(queries.rows), requests, state.texts)
        each_k = zip(np.split(probabilities, len(sweep)), np.split(shortened, len(sweep)), strict=True)
        return [Scores(at_k, context_label=labels[:, 0], shortened=cut) for at_k, cut in each_k]


class ConcUnlabeled(ConcLabeled):
    pool = "any"
