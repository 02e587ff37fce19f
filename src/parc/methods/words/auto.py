"""The default tagger: LaBSE, its middle layers fine-tuned on the pool, and then on what there is in the language."""

from collections.abc import Sequence
from random import Random
from typing import Annotated

from pydantic import Field

from parc.alignment.word_links import Aligner
from parc.datasets.words.entities import entities_in
from parc.datasets.words.sentences import ENTITIES, Sentence, rows_from
from parc.methods.adaptation.params import TrainedAdaptationParams
from parc.methods.base import Queries, State
from parc.methods.data import TrainingData
from parc.methods.words.fitting import finetune, finetune_further
from parc.methods.words.presets import WordFinetune, WordParams, drawn, in_text_order, repeated
from parc.methods.words.silver import projected
from parc.methods.words.switching import Switcher
from parc.models.engine import Engine
from parc.params import InGrid, NoBoolean
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.tasks.words.entities import Entities
from parc.training.config import MAX_EPOCHS, WordConfig

SENTENCES = 10_000  # that it trains on, unless `examples` says otherwise
WITH_ENTITIES = 0.8  # the least share of them
SHORTEST = 4  # words; in web text, shorter sentences are mostly greetings and dates
AGAINST_PIECES = 20  # the odds against a name just after another; in a new language, names come out in pieces
# How many sentences each kind of help comes to, as far as a few passes over it allow.
SWITCHED = 1500
PROJECTED = 1500
CHECKED = 1000
PASSES_OVER_CHECKED = 10
REPLAYED = 0.25  # pool sentences for each of those, so that the pool is not forgotten


class WordAutoParams(TrainedAdaptationParams, WordParams):
    model: Annotated[str, InGrid("models")] = "labse"
    freeze: Annotated[int, Field(ge=0, le=1000), NoBoolean] = 4
    depth: Annotated[int, Field(ge=1, le=1000), NoBoolean] | None = 8
    epochs: Annotated[int, Field(ge=1, le=MAX_EPOCHS), NoBoolean] = 20  # at most, for a small pool
    batch: Annotated[int, Field(ge=1, le=4096), NoBoolean] = 16
    rate: Annotated[float, Field(ge=1e-6, le=1)] = 1e-4


class WordAuto(WordFinetune):
    Params = WordAutoParams

    def config(self, params: WordParams) -> WordConfig:
        """All passes over the pool make one epoch."""
        return params.model_copy(update={"epochs": 1})

    def training(self, params: WordParams, pool_rows: int) -> tuple[WordConfig, int]:
        return self.config(params), min(params.examples or SENTENCES, params.epochs * pool_rows)

    def fit(self, task: Task, data: TrainingData, params: WordParams, engine: Engine) -> Arrays:
        random = Random(params.seed)
        pool = in_text_order(data.pool)
        config, count = self.training(params, len(pool))
        sentences = _drawn(task.kind, pool, count, random)
        return finetune(task, rows_from(sentences), params.model, config, engine)

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[WordParams], engine: Engine
    ) -> list[Scores]:
        (scores,) = super().predict(task, state, queries, sweep, engine)
        if isinstance(task, Entities):
            scores = task.joining_pieces(scores, AGAINST_PIECES)
        return [scores]

    def adapt(self, task: Task, state: State, data: TrainingData, params: WordParams, engine: Engine) -> Arrays:
        random = Random(params.seed)
        pool = in_text_order(data.pool)
        sentences: list[Sentence] = []
        if data.dictionary:
            switch = Switcher(task.kind, data.dictionary)
            originals = _drawn(task.kind, pool, min(SWITCHED, params.epochs * len(pool)), random)
            sentences += [switch(one, random) for one in originals]
        if data.bitext is not None:
            tagger = self.tagger(task, state, params, engine)
            silver = projected(task.kind, data.bitext, data.pool, tagger, Aligner.of(engine, params.model), engine)
            sentences += repeated(silver, PROJECTED, most_passes=2)
        sentences += repeated(in_text_order(data.checked), CHECKED, PASSES_OVER_CHECKED)
        sentences += _drawn(task.kind, pool, round(REPLAYED * len(sentences)), random)
        return finetune_further(task, rows_from(sentences), params.model, params, state.arrays, engine)


def _drawn(kind: str, pool: Sequence[Sentence], count: int, random: Random) -> list[Sentence]:
    """Those that teach most come oftenest."""
    if kind != ENTITIES:
        return drawn([one for one in pool if len(one.words) >= SHORTEST] or pool, count, random)
    with_entities = [one for one in pool if entities_in(one.tags or [])]
    without = [one for one in pool if not entities_in(one.tags or [])]
    if not (with_entities and without):
        return drawn(pool, count, random)
    wanted = round(count * max(WITH_ENTITIES, len(with_entities) / len(pool)))
    return drawn(with_entities, wanted, random) + drawn(without, count - wanted, random)
