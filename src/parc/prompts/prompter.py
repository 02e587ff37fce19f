"""Score queries under one model, pattern, verbalizer and layout."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from parc.models.engine import Engine
from parc.models.tokenizer import Tokens
from parc.prompts.builder import Part, PromptBuilder, Text
from parc.prompts.remembered import Remembered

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
        self.engine = engine
        self.model = model
        self.namespace = f"{layout} {template}"
        self.queries = queries
        self.builder = PromptBuilder(engine.tokenizer(model), template, words, layout)
        self._key = model, template, tuple(words.values()), layout

    def prompts(
        self, queries: Sequence[Text], requests: Sequence[Request], pool: Sequence[Text] = ()
    ) -> tuple[list[Tokens], np.ndarray]:
        """One prompt a request, and which were shortened. Each row is tokenised once."""
        # What opens a prompt has no space before it, and so may have other tokens.
        direct = list({row for row, contexts in requests if not contexts})
        preceded = list({row for row, contexts in requests if contexts})
        opening_queries = self._query_parts(queries, direct, opening=True)
        later_queries = self._query_parts(queries, preceded, opening=False)
        first = list({contexts[0] for _, contexts in requests if contexts})
        later = list({context for _, contexts in requests for context in contexts[1:]})
        opening_contexts = self._context_parts(pool, first, opening=True)
        later_contexts = self._context_parts(pool, later, opening=False)
        built = []
        for row, contexts in requests:
            if contexts:
                parts = [opening_contexts[contexts[0]]]
                parts += [later_contexts[context] for context in contexts[1:]]
                built.append(self.builder.prompt(later_queries[row], parts))
            else:
                built.append(self.builder.prompt(opening_queries[row]))
        return [prompt for prompt, _ in built], np.array([shortened for _, shortened in built], bool)

    def score(
        self, queries: Sequence[Text], requests: Sequence[Request], pool: Sequence[Text] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Label probabilities [requests, labels], and which prompts were shortened."""
        prompts, shortened = self.prompts(queries, requests, pool)
        # Prompts with contexts are nearly all of the cache, and no other test set has them. Those without are few and
        # short, are shared between languages, and are the ones whose labels often nearly tie.
        direct = not any(contexts for _, contexts in requests)
        namespace = self.namespace if direct else f"{self.namespace} {self.queries}"
        scores = self.engine.score(self.model, prompts, self.builder.label_ids, namespace, careful=direct)
        return np.exp(scores).reshape(len(requests), len(self.builder.words)), shortened

    def direct(self, queries: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
        return self.score(queries, [(row, ()) for row in range(len(queries))])

    def self_predict(self, pool: Sequence[Text]) -> np.ndarray:
        """The label that the model gives each of these pool rows with no context."""
        known = self.engine.once("self-predictions", self._key, Remembered)
        return np.array(known.get(pool, lambda new: self.direct(new)[0].argmax(1).tolist()), np.int64)

    def _query_parts(self, queries: Sequence[Text], rows: list[int], opening: bool) -> dict[int, Part]:
        parts = self.builder.queries([queries[row] for row in rows], opening)
        return dict(zip(rows, parts, strict=True))

    def _context_parts(self, pool: Sequence[Text], contexts: list[Context], opening: bool) -> dict[Context, Part]:
        def tokenise(new: list[tuple[Text, int]]) -> list[Part]:
            return self.builder.contexts([text for text, _ in new], [label for _, label in new], opening)

        known = self.engine.once("contexts", (self._key, opening), Remembered)
        parts = known.get([(pool[row], label) for row, label in contexts], tokenise)
        return dict(zip(contexts, parts, strict=True))
