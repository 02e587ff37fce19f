"""Train an encoder on a pool that `split_pool` has prepared, and predict with the checkpoint."""

from collections.abc import Callable

import numpy as np
import polars as pl

from parc.methods.data import TrainingData
from parc.methods.finetune.switching import switched
from parc.models.engine import Engine
from parc.models.tokenizer import Tokens
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.training.checkpoints import predict_probabilities, train
from parc.training.config import TrainingConfig
from parc.training.dataset import TokenizedDataset, batches_of

LONGEST = 128  # tokens


def finetune(task: Task, data: TrainingData, model: str, config: TrainingConfig, engine: Engine) -> Arrays:
    def encode(rows: pl.DataFrame) -> list[Tokens]:
        return task.encode(rows, engine.tokenizer(model), _limit(engine, model))

    return train(engine, model, task, tokenize(task, data, config, encode))


def predict_finetuned(
    task: Task, rows: pl.DataFrame, model: str, head: str, checkpoint: Arrays, engine: Engine
) -> Scores:
    limit = _limit(engine, model)
    inputs = task.encode(rows, engine.tokenizer(model), limit)
    shortened = np.array([len(tokens.ids) for tokens in inputs]) >= limit
    return Scores(predict_probabilities(engine, model, task, checkpoint, head, inputs), shortened=shortened)


def tokenize(
    task: Task, data: TrainingData, config: TrainingConfig, encode: Callable[[pl.DataFrame], list[Tokens]]
) -> TokenizedDataset:
    """With a dictionary, each batch is code-switched afresh in each epoch."""
    rows = data.pool
    inputs = encode(rows)
    epochs = batches_of(config, np.array([len(tokens.ids) for tokens in inputs]))
    if data.dictionary:
        rows, epochs = switched(rows, epochs, data.dictionary, config.seed)
        inputs = encode(rows)
    targets = task.targets(pl.concat([rows, data.held_out]))
    held_out = len(rows) + np.arange(len(data.held_out))
    return TokenizedDataset(config, [*inputs, *encode(data.held_out)], targets, epochs, held_out)


def _limit(engine: Engine, model: str) -> int:
    return min(LONGEST, engine.tokenizer(model).positions)
