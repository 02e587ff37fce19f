"""A word gets the commonest tag of its nearest pool words. Nothing is trained."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from parc.alignment.word_links import Aligner
from parc.datasets.rows import sample
from parc.datasets.words.sentences import ENTITIES, POS
from parc.methods.base import Method, Needs, Queries, State
from parc.methods.counting import vote_for_one_label
from parc.methods.data import TrainingData, text_order
from parc.methods.retrieving import MAX_K
from parc.methods.words.fitting import on_words
from parc.models.engine import Engine
from parc.models.word_states import subword_states
from parc.params import InGrid, ModelParams, NoBoolean
from parc.retrieval.search import POOL_BLOCK, top_k, unit
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.tasks.words.base import NO_TARGET
from parc.training.config import SampleParams

MOST_SENTENCES = 20_000  # of the pool, unless `examples` says otherwise; a word takes 1.5 kB
BLOCK_SENTENCES = 1024


class WordVoteParams(ModelParams, SampleParams):
    model: Annotated[str, InGrid("models")] = "labse"
    """mbert, xlmr, labse, a hub name or a folder."""
    k: Annotated[int, Field(ge=1, le=MAX_K), NoBoolean] = 10
    """How many pool words vote."""

    def unused(self) -> set[str]:
        return super().unused() | {"seed"}


class WordVote(Method[WordVoteParams]):
    Params = WordVoteParams
    kinds = (ENTITIES, POS)

    def needs(self, params: WordVoteParams) -> Needs:
        return Needs(encoders=(params.model,))

    def fit(self, task: Task, data: TrainingData, params: WordVoteParams, engine: Engine) -> Arrays:
        rows = data.pool[text_order(data.pool)].with_row_index("position")
        rows = sample(rows, params.examples or MOST_SENTENCES, "examples", by="position", label_sets=True)
        targets = task.targets(rows)
        vectors = np.concatenate([block.astype(np.float16) for block in _vectors(task, rows, params.model, engine)])
        return {"vectors": vectors[targets != NO_TARGET], "targets": targets[targets != NO_TARGET]}

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[WordVoteParams], engine: Engine
    ) -> list[Scores]:
        (params,) = sweep
        pool = state.arrays["vectors"]
        blocks = (pool[start : start + POOL_BLOCK].astype(np.float32) for start in range(0, len(pool), POOL_BLOCK))
        neighbours = top_k(np.concatenate([*_vectors(task, queries.rows, params.model, engine)]), blocks, params.k)
        votes = vote_for_one_label(state.arrays["targets"], neighbours.rows, len(task.outputs))
        return [Scores(votes.probabilities, votes.choices, shortened=np.zeros(len(queries), bool))]


def _vectors(task: Task, rows: pl.DataFrame, model: str, engine: Engine) -> Iterator[np.ndarray]:
    """A word's is the mean of its subwords' states, in the layer that aligns words best."""
    layer = Aligner.of(engine, model).layer
    for block in rows.iter_slices(BLOCK_SENTENCES):
        sentences = on_words(task).encode(block, engine.tokenizer(model))
        sizes = np.concatenate([sentence.sizes for sentence in sentences])
        states = np.concatenate(subword_states(engine, model, layer, sentences))
        yield unit(np.add.reduceat(states, sizes.cumsum() - sizes))
