"""The ways in which the tasks on words compute on a device. `checks.py` lists them."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import torch

from parc.datasets.words.sentences import Sentence, rows_from
from parc.datasets.words.trees import ROOT, Arc
from parc.device_check.random_models import random_texts
from parc.methods.words.fitting import finetune, tag
from parc.models.backends.batches import send
from parc.models.engine import Engine
from parc.models.word_states import subword_states
from parc.tasks.words.parsing import Parsing
from parc.tasks.words.pos import PartsOfSpeech
from parc.training.config import WordConfig
from parc.training.word_network import word_counts, word_network

LENGTHS = [3, 7, 7, 10, 18, 300]  # the last takes two windows
TAGS = PartsOfSpeech(["a", "b", "c"])
TREES = Parsing(["a", ROOT])
CONFIG = WordConfig(dropout=0, freeze=1, depth=4, epochs=2, batch=3)


def states_to_align(engine: Engine, model: str) -> np.ndarray:
    sentences = TAGS.encode(_rows(TAGS.classes), engine.tokenizer(model))
    return np.concatenate(subword_states(engine, model, 2, sentences))


def tags_after_training(engine: Engine, model: str) -> np.ndarray:
    rows = _rows(TAGS.classes)
    return np.log(tag(TAGS, rows, model, CONFIG, finetune(TAGS, rows, model, CONFIG, engine), engine).probabilities)


def parser_gradients(engine: Engine, model: str) -> np.ndarray:
    """Of two batches."""
    network = word_network(engine.model(model), engine.hardware, TREES, CONFIG, to_train=True)
    by_batch = []
    for rows in _rows([Arc("X", 0, ROOT).tag, Arc("X", 1, "a").tag, Arc("X", 2, "a").tag]).iter_slices(3):
        sentences = TREES.encode(rows, engine.tokenizer(model))
        states = network.head(sentences)
        loss = network.task_head.loss(states, word_counts(sentences), send(TREES.targets(rows), states.device))
        parts = torch.autograd.grad(loss / len(states), network.parameters)
        by_batch.append(torch.cat([part.ravel()[::97] for part in parts]).cpu().numpy())
    return np.stack(by_batch)


def _rows(tags: Sequence[str]) -> pl.DataFrame:
    """The tags take turns."""
    sentences = [text.split() for text in random_texts(LENGTHS)]
    return rows_from([Sentence(words, [tags[at % len(tags)] for at in range(len(words))]) for words in sentences])
