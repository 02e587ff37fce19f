"""Train an encoder on tagged sentences, and tag with the checkpoint."""

from dataclasses import replace

import numpy as np
import polars as pl

from parc.methods.base import CHECKED
from parc.methods.data import no_rows
from parc.models.engine import Engine
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.tasks.words.base import WordTask
from parc.training.config import WordConfig
from parc.training.dataset import WordDataset, batches_of
from parc.training.word_checkpoints import predict_words, train_words


def on_words(task: Task) -> WordTask:
    """A method's `kinds` have made sure of it."""
    assert isinstance(task, WordTask)
    return task


def finetune(
    task: Task, rows: pl.DataFrame, model: str, config: WordConfig, engine: Engine, held_out: pl.DataFrame | None = None
) -> Arrays:
    """With no `held_out` sentences to choose an epoch by, the last is kept."""
    words = on_words(task)
    held_out = no_rows() if held_out is None else held_out
    tokenizer = engine.tokenizer(model)
    inputs = words.encode(rows, tokenizer)
    targets = np.split(words.targets(rows), words.answer_counts(rows).cumsum()[:-1])
    epochs = batches_of(config, np.array([sentence.length for sentence in inputs]))
    dataset = WordDataset(config, inputs, targets, epochs, words.encode(held_out, tokenizer), held_out["label"])
    return train_words(engine, model, words, dataset)


def finetune_further(
    task: Task, rows: pl.DataFrame, model: str, config: WordConfig, checkpoint: Arrays, engine: Engine
) -> Arrays:
    """One pass over the rows, from the checkpoint's weights."""
    weights = {name: array for name, array in checkpoint.items() if name != CHECKED}
    return finetune(task, rows, engine.with_checkpoint(model, weights), config.model_copy(update={"epochs": 1}), engine)


def tag(task: Task, rows: pl.DataFrame, model: str, config: WordConfig, checkpoint: Arrays, engine: Engine) -> Scores:
    words = on_words(task)
    lengths = words.answer_counts(rows)
    scores = predict_words(engine, model, words, config, checkpoint, words.encode(rows, engine.tokenizer(model)))
    return replace(scores, lengths=lengths, shortened=np.zeros(len(rows), bool))
