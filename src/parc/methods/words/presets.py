"""The thesis's methods: fine-tuning, an LSTM on fixed layers, and learning from a bitext."""

from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar

import polars as pl

from parc.alignment.word_links import Aligner
from parc.datasets.words.sentences import WORD_KINDS, Sentence, rows_from, sentences_in
from parc.methods.adaptation.params import BitextParams
from parc.methods.base import Method, Needs, Queries, State
from parc.methods.bitext import only_bitext
from parc.methods.data import TrainingData, text_order
from parc.methods.finetune.mapping import MappedParams, Mapping
from parc.methods.finetune.presets import FeatureBasedParams
from parc.methods.finetune.transforms import split_pool
from parc.methods.words.fitting import finetune, finetune_further, tag
from parc.methods.words.silver import Predict, projected, self_tagged, target_side
from parc.models.engine import Engine
from parc.params import ModelParams, Params
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.training.config import TrainingConfig, WordConfig

FEWEST_STEPS = 60  # of learning from a bitext, so that a small one is gone through several times
MOST_PASSES = 5


class WordParams(ModelParams, WordConfig):
    pass


class WordFinetune(Method[Any]):
    Params: ClassVar[type[Params]] = WordParams
    kinds = WORD_KINDS
    adapts_in_place = True

    def needs(self, params: WordParams) -> Needs:
        return Needs(finetuned=params.model)

    def config(self, params: WordParams) -> WordConfig:
        return params

    def training(self, params: WordParams, pool_rows: int) -> tuple[TrainingConfig, int]:
        return super().training(self.config(params), pool_rows)

    def fit(self, task: Task, data: TrainingData, params: WordParams, engine: Engine) -> Arrays:
        data = split_pool(data, params.examples, label_sets=True)
        return finetune(task, data.pool, params.model, self.config(params), engine, data.held_out)

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[WordParams], engine: Engine
    ) -> list[Scores]:
        (params,) = sweep
        return [tag(task, queries.rows, params.model, self.config(params), state.arrays, engine)]

    def tagger(self, task: Task, state: State, params: WordParams, engine: Engine) -> Predict:
        def predictions(rows: pl.DataFrame) -> pl.Series:
            return task.decode(self.predict(task, state, Queries(rows), [params], engine)[0])["prediction"]

        return predictions


class WordFeatureBased(WordFinetune):
    """An LSTM on the encoder's fixed layers."""

    Params = FeatureBasedParams

    def config(self, params: Any) -> WordConfig:
        return WordConfig(head="lstm", freeze=0, epochs=30, rate=1e-3, examples=params.examples, seed=params.seed)


class WordMapped(Mapping, WordFeatureBased):
    Params = MappedParams


class WordBitextParams(BitextParams, WordParams):
    pass


class WordSelfTrained(WordFinetune):
    """Goes on from the fine-tuned model, with the bitext's target side as it tags that, and as much of the pool."""

    Params = WordBitextParams
    runs_after = "finetune"

    def silver(self, task: Task, state: State, bitext: pl.DataFrame, params: Any, engine: Engine) -> list[Sentence]:
        return self_tagged(target_side(bitext), self.tagger(task, state, params, engine))

    def adapt(self, task: Task, state: State, data: TrainingData, params: WordBitextParams, engine: Engine) -> Arrays:
        bitext = only_bitext(self.name, data)
        silver = repeated(self.silver(task, state, bitext, params, engine), FEWEST_STEPS * params.batch // 2)
        gold = drawn(in_text_order(data.pool), len(silver), Random(params.seed))
        return finetune_further(task, rows_from(silver + gold), params.model, params, state.arrays, engine)


class WordProjected(WordSelfTrained):
    """The same, with the tags that word links carry over from the source side."""

    def silver(self, task: Task, state: State, bitext: pl.DataFrame, params: Any, engine: Engine) -> list[Sentence]:
        tagger = self.tagger(task, state, params, engine)
        return projected(task.kind, bitext, state.pool, tagger, Aligner.of(engine, params.model), engine)


def in_text_order(rows: pl.DataFrame) -> list[Sentence]:
    return sentences_in(rows[text_order(rows)])


def drawn(sentences: Sequence[Sentence], count: int, random: Random) -> list[Sentence]:
    """None is drawn again until all have been."""
    passes, rest = divmod(count, len(sentences))
    return [*sentences] * passes + random.sample(sentences, rest)


def repeated(sentences: list[Sentence], wanted: int, most_passes: int = MOST_PASSES) -> list[Sentence]:
    """As often as comes nearest to so many, and at least once."""
    return sentences * min(most_passes, max(1, round(wanted / max(1, len(sentences)))))
