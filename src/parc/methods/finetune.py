"""Zero-shot transfer: train on the pool, choose the checkpoint on held-out pool rows, and predict any language.

The variants differ in the head and in what else they train on: the pool's translations, or its code-switched copies.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from parc.datasets.rows import sample
from parc.errors import ParcError
from parc.methods.lesson import Lesson
from parc.methods.problem import Answer, Pool
from parc.methods.switching import switched
from parc.methods.table import METHODS, THROUGH_PATTERN, TRAINING
from parc.models.engine import Engine
from parc.models.tokenizer import Tokens
from parc.prompts.prompter import Prompter, texts_of
from parc.storage.arrays import Arrays
from parc.training.checkpoints import class_scores, trained
from parc.training.config import TrainingConfig
from parc.training.dataset import TokenizedDataset, batches_of

LONGEST = 128  # tokens
HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 500
FEATURE_BASED = TrainingConfig("lstm", 0, epochs=30, rate=1e-3)

Encode = Callable[[pl.DataFrame], list[Tokens]]


def regime_for(method: str, **settings: Any) -> TrainingConfig:
    axes = METHODS[method].axes if method in METHODS else TRAINING
    usual = {"feature-based": FEATURE_BASED, THROUGH_PATTERN: TrainingConfig("mask")}.get(method, TrainingConfig())
    return replace(usual, **{axis: value for axis, value in settings.items() if axis in axes})


def fit(engine: Engine, lesson: Lesson) -> Arrays:
    return _train(engine, lesson, *split(lesson))


def fit_projected(engine: Engine, lesson: Lesson) -> Arrays:
    """A translation takes its source row's label, where it has none of its own."""
    rows, held_out = split(lesson)
    source = rows.select("id", source="label")
    silver = _silver(lesson, rows).join(source, on="id", how="left", maintain_order="left")
    silver = silver.with_columns(label=pl.coalesce("label", "source")).drop("source").drop_nulls("label")
    return _train(engine, lesson, pl.concat([rows, silver]), held_out)


def fit_self_trained(engine: Engine, lesson: Lesson) -> Arrays:
    """The zero-shot model labels the translations."""
    rows, held_out = split(lesson)
    silver = _silver(lesson, rows)
    guesses = predict(engine, lesson, _train(engine, lesson, rows, held_out), silver).choices
    silver = silver.with_columns(label=pl.Series(lesson.pool.classes).gather(guesses))
    return _train(engine, lesson, pl.concat([rows, silver]), held_out)


def fit_through_pattern(prompter: Prompter, lesson: Lesson) -> Arrays:
    """Weights for the masked LM itself, trained to fill the mask with each row's label word."""

    def encode(rows: pl.DataFrame) -> list[Tokens]:
        return prompter.prompts(texts_of(rows), [(row, ()) for row in range(len(rows))])[0]

    course = _course(lesson, encode, *split(lesson))
    return trained(prompter.engine, prompter.model, replace(course, words=prompter.builder.label_ids))


def predict(engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> Answer:
    inputs = _encoded(engine, lesson, rows)
    scores = class_scores(engine, lesson.model, learnt, lesson.regime.head, inputs)
    return Answer.of(np.exp(scores), np.array([len(one.ids) for one in inputs]) >= _longest(engine, lesson))


def split(lesson: Lesson) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows to train on, and a stratified share to hold out. Neither depends on the seed or the file's order."""
    if len(np.unique(lesson.pool.labels)) < 2:
        raise ParcError("Fine-tuning needs rows of at least two labels in the pool. Add some.")
    rows = lesson.pool.rows[lesson.pool.by_text].with_columns(own="id", id=pl.int_range(pl.len()).cast(pl.String))
    held_out = sample(rows, min(MOST_HELD_OUT, int(HELD_OUT_SHARE * len(rows))), "held out")
    rest = sample(rows.join(held_out, on="id", how="anti", maintain_order="left"), lesson.regime.examples, "examples")
    rest, held_out = (part.with_columns(id="own").drop("own") for part in (rest, held_out))
    return rest, held_out


def _silver(lesson: Lesson, taught: pl.DataFrame) -> pl.DataFrame:
    """Without the translations of rows that are not `taught`, so that no checkpoint is chosen on what it has seen."""
    untaught = lesson.pool.rows.join(taught, on="id", how="anti")
    rows = lesson.silver.join(untaught, on="id", how="anti", maintain_order="left")
    if rows.is_empty():
        raise ParcError("There are no translated pool rows to train on. Add some.")
    return rows.sort("text", "text_b", "id", maintain_order=True)


def _train(engine: Engine, lesson: Lesson, rows: pl.DataFrame, held_out: pl.DataFrame) -> Arrays:
    return trained(engine, lesson.model, _course(lesson, lambda some: _encoded(engine, lesson, some), rows, held_out))


def _course(lesson: Lesson, encode: Encode, rows: pl.DataFrame, held_out: pl.DataFrame) -> TokenizedDataset:
    inputs, classes = encode(rows), lesson.pool.classes
    epochs = batches_of(lesson.regime, np.array([len(tokens.ids) for tokens in inputs]))
    if lesson.dictionary:
        rows, epochs = switched(rows, epochs, lesson.dictionary, lesson.regime.seed)
        inputs = encode(rows)
    labels = Pool(pl.concat([rows, held_out]), classes).labels
    judged: Sequence[Tokens] = encode(held_out)
    return TokenizedDataset(
        lesson.regime, [*inputs, *judged], labels, len(classes), epochs, len(rows) + np.arange(len(judged))
    )


def _longest(engine: Engine, lesson: Lesson) -> int:
    return min(LONGEST, engine.tokenizer(lesson.model).positions)


def _encoded(engine: Engine, lesson: Lesson, rows: pl.DataFrame) -> list[Tokens]:
    tokenizer, texts, limit = engine.tokenizer(lesson.model), rows["text"].to_list(), _longest(engine, lesson)
    return (
        tokenizer.framed_pairs(texts, rows["text_b"].to_list(), limit)
        if lesson.pair
        else tokenizer.framed(texts, limit)
    )
