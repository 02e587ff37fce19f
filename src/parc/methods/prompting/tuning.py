"""Fine-tune the masked LM itself, to fill the mask with each pool row's label word."""

from dataclasses import replace

import polars as pl

from parc.methods.base import Method, Needs
from parc.methods.data import TrainingData
from parc.methods.finetune.fitting import tokenize
from parc.methods.finetune.transforms import split_pool
from parc.methods.prompting.params import PatternParams
from parc.models.engine import Engine
from parc.models.tokenizer import Tokens
from parc.prompts.prompter import texts_of
from parc.storage.arrays import Arrays
from parc.tasks.base import Task
from parc.training.checkpoints import train


class PatternTuning(Method[PatternParams]):
    Params = PatternParams

    def needs(self, params: PatternParams) -> Needs:
        return Needs(finetuned=params.model)

    def fit(self, task: Task, data: TrainingData, params: PatternParams, engine: Engine) -> Arrays:
        prompter = params.prompter(task, engine)

        def encode(rows: pl.DataFrame) -> list[Tokens]:
            prompts, _ = prompter.prompts(texts_of(rows), [(row, ()) for row in range(len(rows))])
            return prompts

        config = params.model_copy(update={"head": "mask"})
        dataset = tokenize(task, split_pool(data, params.examples), config, encode)
        return train(engine, params.model, task, replace(dataset, words=prompter.builder.label_ids))


PATTERN_TUNING = PatternTuning("pattern")
