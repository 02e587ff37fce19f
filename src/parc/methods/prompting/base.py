"""What the methods that prompt have in common."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from parc.methods.base import Method, Needs, Queries, State, Step
from parc.methods.prompting.params import PatternParams, PromptParams
from parc.methods.prompting.tuning import PATTERN_TUNING
from parc.methods.retrieving import RetrievalParams
from parc.models.engine import Engine
from parc.prompts.prompter import Prompter, texts_of
from parc.tasks.base import Scores, Task


class ContextParams(PromptParams, RetrievalParams):
    pass


class Prompting[P: PromptParams](Method[P]):
    pool: ClassVar[Literal["labelled", "any", "none"]] = "labelled"

    def needs(self, params: P) -> Needs:
        retriever = params.encoder if isinstance(params, RetrievalParams) else None
        if params.weights == "pretrained":
            return Needs(pool=self.pool, masked_lm=params.model, retriever=retriever)
        tuning = Step(PATTERN_TUNING, PatternParams.checked(params.model_dump()))
        return Needs(masked_lm=params.model, retriever=retriever, starts_from=tuning)

    def check(self, task: Task, params: P, engine: Engine) -> None:
        params.prompter(task, engine)

    def predict(self, task: Task, state: State, queries: Queries, sweep: Sequence[P], engine: Engine) -> list[Scores]:
        params = sweep[0]
        model = engine.with_checkpoint(params.model, state.arrays) if params.weights == "finetuned" else None
        return self.prompt(task, state, queries, sweep, params.prompter(task, engine, model, queries.name))

    def prompt(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[P], prompter: Prompter
    ) -> list[Scores]:
        raise NotImplementedError

    def context_labels(self, task: Task, state: State, rows: np.ndarray, prompter: Prompter) -> np.ndarray:
        """The label that each of these pool rows shows: its own, or else the model's direct prediction for it."""
        if self.pool == "labelled":
            return state.targets(task)[rows]
        retrieved = np.unique(rows[rows >= 0])
        labels = prompter.self_predict([state.texts[row] for row in retrieved])
        return labels[np.searchsorted(retrieved, rows)]

    def bag_of_retrieval(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[Any], prompter: Prompter, rows: np.ndarray
    ) -> list[Scores]:
        """One prompt for each of `rows`, [queries, ranks]. Every k is a prefix of the same ranking."""
        labels = self.context_labels(task, state, rows, prompter)
        present = rows >= 0
        contexts = zip(np.nonzero(present)[0].tolist(), rows[present].tolist(), labels[present].tolist(), strict=True)
        requests = [(query, ((row, label),)) for query, row, label in contexts]
        probabilities, was_shortened = prompter.score(texts_of(queries.rows), requests, state.texts)
        if sweep[0].bor == "vote":
            probabilities = np.eye(len(task.classes))[probabilities.argmax(1)]
        by_rank = np.zeros((*rows.shape, len(task.classes)))
        by_rank[present] = probabilities
        shortened = np.zeros(rows.shape, bool)
        shortened[present] = was_shortened
        return [
            Scores(
                by_rank[:, : params.k].sum(1) / present[:, : params.k].sum(1, keepdims=True),
                context_label=labels[:, 0],
                shortened=shortened[:, : params.k].max(1),
            )
            for params in sweep
        ]


def nearest_rows(queries: Queries, sweep: Sequence[RetrievalParams]) -> np.ndarray:
    return queries.ranked.rows[:, : max(params.k for params in sweep)]
