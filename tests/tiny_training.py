"""A small dataset for the trainer, made without any method."""

import numpy as np
import oracle
from project import PATTERN, spelt

from parc.prompts.prompter import Prompter
from parc.tasks.classification import Classification
from parc.training.checkpoints import train
from parc.training.config import TrainingConfig
from parc.training.dataset import PerQueryExample, TokenizedDataset, batches_of

TASK = Classification(["billing", "outage"])
WORDS = {"billing": "Money", "outage": "ab"}
TEXTS, LABELS = spelt(0, 2, 5)
ROWS = [(text, None) for text in TEXTS]


def config(**settings):
    return TrainingConfig(**{"freeze": 1, "epochs": 2, "batch": 4, "rate": 2e-3} | settings)


def prompter(engine, model, words=WORDS):
    return Prompter(engine, model, PATTERN, words)


def prompts(engine, model):
    return prompter(engine, model).prompts(ROWS, [(row, ()) for row in range(len(ROWS))])[0]


def dataset(engine, model, held_out=1, pair=False, **settings):
    """The last rows are held out."""
    chosen = config(**settings)
    words = ()
    if chosen.head == "mask":
        inputs = prompts(engine, model)
        words = prompter(engine, model).builder.label_ids
    elif pair:
        inputs = engine.tokenizer(model).framed_pairs(TEXTS, [text[:5] for text in TEXTS], 64)
    else:
        inputs = engine.tokenizer(model).framed(TEXTS, 64)
    rows = len(inputs) - held_out
    epochs = batches_of(chosen, np.array([len(tokens.ids) for tokens in inputs[:rows]]))
    return TokenizedDataset(chosen, inputs, np.array(LABELS), epochs, np.arange(rows, len(inputs)), words)


def fit(engine, model, **settings):
    return train(engine, model, TASK, dataset(engine, model, **settings))


def per_query_examples(engine, model):
    """Each of the last three rows, after training on 6, 5 and 1 of the first."""
    inputs = prompts(engine, model)
    return [PerQueryExample(inputs[:k], LABELS[:k], query) for k, query in zip((6, 5, 1), inputs[-3:], strict=True)]


def oracle_scores(tokenizer, network, text, words=WORDS):
    return oracle.word_scores(tokenizer, network, oracle.fill(PATTERN, text), words.values())
