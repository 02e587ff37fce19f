"""The methods that learn from the pool once, and then predict any language."""

from collections.abc import Callable

import numpy as np
import polars as pl

from parc.errors import ParcError
from parc.methods import auto, auto_pairs, auto_unlabeled, finetune, probe
from parc.methods.lesson import Lesson
from parc.methods.problem import Answer
from parc.methods.table import METHODS
from parc.models.engine import Engine
from parc.storage.arrays import Arrays
from parc.text import require_fitting

BLOCK = 4096  # rows predicted at a time

# All that is learnt is plain arrays, so that it can be saved with no pickle.
Fitted = tuple[Callable[[Engine, Lesson], Arrays], Callable[[Engine, Lesson, Arrays, pl.DataFrame], Answer]]
FITTED: dict[str, Fitted] = {
    "probe": (probe.fit, probe.predict),
    "auto": (auto.fit, auto.predict),
    "auto-unlabeled": (auto_unlabeled.fit, auto_unlabeled.predict),
    "finetune": (finetune.fit, finetune.predict),
    "finetune-projected": (finetune.fit_projected, finetune.predict),
    "finetune-self-trained": (finetune.fit_self_trained, finetune.predict),
    "finetune-switched": (finetune.fit, finetune.predict),
    "feature-based": (finetune.fit, finetune.predict),
}


def _steps(method: str, lesson: Lesson) -> Fitted:
    return (auto_pairs.fit, auto_pairs.predict) if method == "auto" and lesson.pair else FITTED[method]


def fit(method: str, engine: Engine, lesson: Lesson) -> Arrays:
    require_fitting(len(lesson.pool.rows), method)
    if METHODS[method].labelled and len(np.unique(lesson.pool.labels)) < 2:
        raise ParcError(f"{method} needs rows of at least two labels in the pool. Add some.")
    return _steps(method, lesson)[0](engine, lesson)


def predict(method: str, engine: Engine, lesson: Lesson, learnt: Arrays, rows: pl.DataFrame) -> Answer:
    if rows.is_empty():
        return Answer.of(np.empty((0, len(lesson.pool.classes))))
    _, answer = _steps(method, lesson)
    return Answer.joined([answer(engine, lesson, learnt, block) for block in rows.iter_slices(BLOCK)])
