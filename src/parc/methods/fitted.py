"""The methods that learn from the pool once, and then predict any language."""

from typing import Protocol

import numpy as np
import polars as pl

from parc.data.text import MAX_FITTED_POOL
from parc.errors import ParcError
from parc.methods import auto, auto_pairs, auto_unlabeled, probe
from parc.methods.lesson import Lesson
from parc.methods.problem import Answer
from parc.methods.space import Arrays
from parc.methods.table import METHODS
from parc.models.engine import Engine

BLOCK = 4096  # rows predicted at a time


class Fitted(Protocol):
    """All that is learnt is plain arrays, so that it can be saved with no pickle."""

    def fit(self, engine: Engine, lesson: Lesson) -> Arrays: ...

    def predict(self, engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> Answer: ...


def _module(method: str, pair: bool) -> Fitted:
    modules: dict[str, Fitted] = {
        "probe": probe,
        "auto": auto_pairs if pair else auto,
        "auto-unlabeled": auto_unlabeled,
    }
    return modules[method]


def fit(method: str, engine: Engine, lesson: Lesson) -> Arrays:
    if (size := len(lesson.pool.rows)) > MAX_FITTED_POOL:
        raise ParcError(
            f"The pool has {size:,} rows, and {method} takes up to {MAX_FITTED_POOL:,}. Use a sample of it."
        )
    if METHODS[method].labelled and len(np.unique(lesson.pool.labels)) < 2:
        raise ParcError(f"{method} needs rows of at least two labels in the pool. Add some.")
    return _module(method, lesson.pair).fit(engine, lesson)


def predict(method: str, engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> Answer:
    module = _module(method, lesson.pair)
    return Answer.joined([module.predict(engine, lesson, learnt, block) for block in rows.iter_slices(BLOCK)])
