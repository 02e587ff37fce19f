"""The paper's baselines: no context, random contexts, and fine-tuning on each query's neighbours."""

from collections.abc import Sequence
from random import Random

import numpy as np

from parc.datasets.rows import stable_hash
from parc.methods.base import Queries, State
from parc.methods.prompting.base import ContextParams, Prompting, nearest_rows
from parc.methods.prompting.params import BagParams, PromptParams
from parc.methods.retrieving import KParams
from parc.prompts.prompter import Prompter, texts_of
from parc.tasks.base import Scores, Task
from parc.training.per_query import PerQueryExample, score_after_finetuning


class Direct(Prompting[PromptParams]):
    Params = PromptParams
    pool = "none"

    def prompt(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[PromptParams], prompter: Prompter
    ) -> list[Scores]:
        probabilities, shortened = prompter.direct(texts_of(queries.rows))
        return [Scores(probabilities, shortened=shortened) for _ in sweep]


class RandomParams(PromptParams, KParams, BagParams):
    def unused(self) -> set[str]:
        return super().unused() - {"seed"}


class RandomContexts(Prompting[RandomParams]):
    """The contexts are drawn by the seed and the query's text, so that no other row changes them."""

    Params = RandomParams

    def prompt(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[RandomParams], prompter: Prompter
    ) -> list[Scores]:
        k = max(params.k for params in sweep)
        rows = np.full((len(queries), k), -1)
        for query, text in enumerate(texts_of(queries.rows)):
            generator = Random(stable_hash(sweep[0].seed, *text))
            leaked = queries.leaked.get(query, set())
            drawn: dict[int, None] = {}
            while len(drawn) < min(k, len(state.pool) - len(leaked)):
                row = generator.choice(state.text_order)
                if row not in leaked:
                    drawn[row] = None
            rows[query, : len(drawn)] = list(drawn)
        return self.bag_of_retrieval(task, state, queries, sweep, prompter, rows)


class NeighbourFinetune(Prompting[ContextParams]):
    """The paper's Finetune: for each query, train on its k neighbours, then predict it directly."""

    Params = ContextParams

    def prompt(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[ContextParams], prompter: Prompter
    ) -> list[Scores]:
        labels = state.targets(task)
        rankings = [[row for row in rows if row >= 0] for rows in nearest_rows(queries, sweep).tolist()]
        retrieved = sorted({row for rows in rankings for row in rows})
        pool_prompts, _ = prompter.prompts(state.texts, [(row, ()) for row in retrieved])
        prompt_of = dict(zip(retrieved, pool_prompts, strict=True))
        prompts, shortened = prompter.prompts(texts_of(queries.rows), [(query, ()) for query in range(len(queries))])
        found = []
        for params in sweep:
            examples = [
                PerQueryExample([prompt_of[row] for row in rows[: params.k]], labels[rows[: params.k]].tolist(), prompt)
                for rows, prompt in zip(rankings, prompts, strict=True)
            ]
            log_probabilities = score_after_finetuning(
                prompter.engine, prompter.model, task, examples, prompter.builder.label_ids, prompter.namespace
            )
            first_label = labels[queries.ranked.rows[:, 0]]
            found.append(Scores(np.exp(log_probabilities), context_label=first_label, shortened=shortened))
        return found
