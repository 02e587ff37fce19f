"""Score queries under one model, pattern, verbalizer and layout."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from parc.models.engine import Engine
from parc.models.tokenizer import Tokens
from parc.prompts.builder import Part, PromptBuilder, Text

Context = tuple[int, int]  # a pool row, and the label that fills its mask
Request = tuple[int, Sequence[Context]]  # a query, and its contexts


def texts_of(rows: pl.DataFrame) -> list[Text]:
    return rows.select("text", "text_b").rows()


class Prompter:
    def __init__(
        self,
        engine: Engine,
        model: str,
        template: str,
        words: Mapping[str, str],
        layout: str = "plain",
        queries: str = "",
    ) -> None:
        """`words` maps each label to its word, in the order of the probabilities. `queries` names their set."""
        self.engine, self.model, self.shelf, self.queries = engine, model, f"{layout} {template}", queries
        self.builder = PromptBuilder(engine.tokenizer(model), template, words, layout)

    def prompts(
        self, queries: Sequence[Text], requests: Sequence[Request], pool: Sequence[Text] = ()
    ) -> tuple[list[Tokens], np.ndarray]:
        """One prompt a request, and which were shortened. Each row is tokenised once."""
        query_parts: dict[tuple[int, bool], Part] = {}
        context_parts: dict[tuple[Context, bool], Part] = {}
        for opening in (True, False):
            rows = list({row for row, contexts in requests if opening != bool(contexts)})
            parts = self.builder.queries([queries[row] for row in rows], opening)
            query_parts.update(zip([(row, opening) for row in rows], parts, strict=True))
            used = list({one for _, contexts in requests for one in (contexts[:1] if opening else contexts[1:])})
            parts = self.builder.contexts([pool[row] for row, _ in used], [label for _, label in used], opening)
            context_parts.update(zip([(one, opening) for one in used], parts, strict=True))
        built = [
            self.builder.prompt(
                query_parts[row, not contexts], [context_parts[one, not at] for at, one in enumerate(contexts)]
            )
            for row, contexts in requests
        ]
        return [prompt for prompt, _ in built], np.array([shortened for _, shortened in built], bool)

    def score(
        self, queries: Sequence[Text], requests: Sequence[Request], pool: Sequence[Text] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Label probabilities [requests, labels], and which prompts were shortened."""
        prompts, shortened = self.prompts(queries, requests, pool)
        # Prompts with contexts are nearly all of the cache, and no other test set has them. Those without are few and
        # short, are shared between languages, and are the ones whose labels often nearly tie.
        direct = not any(contexts for _, contexts in requests)
        shelf = self.shelf if direct else f"{self.shelf} {self.queries}"
        scores = self.engine.score(self.model, prompts, self.builder.label_ids, shelf, careful=direct)
        return np.exp(scores).reshape(len(requests), len(self.builder.words)), shortened

    def direct(self, queries: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
        return self.score(queries, [(row, ()) for row in range(len(queries))])
