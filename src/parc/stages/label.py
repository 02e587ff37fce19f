"""Predict test sets with what the fit jobs learnt."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from parc.datasets.rows import joined, read_queries, usable, write_table
from parc.methods import fitted
from parc.methods.table import JOINED
from parc.models.engine import Engine
from parc.retrieval.leaks import leaked_rows
from parc.stages.answers import predictions
from parc.stages.engine import engine_of
from parc.stages.fit import lesson_of
from parc.stages.job import Work
from parc.storage.arrays import read_arrays

EMBED_PAIRS_APART = ("auto", "probe")  # the other methods embed a pair's texts joined


def label(work: Work) -> None:
    with engine_of(work) as engine:
        write_table(pl.concat(table for run in work["runs"] for table in _tables(engine, run)), work.output)


def _tables(engine: Engine, run: dict[str, Any]) -> Iterator[pl.DataFrame]:
    lesson, learnt = lesson_of(run["lesson"]), read_arrays(run["learnt"])
    method = run["cell"]["method"]
    named = lesson.encoder or run["cell"]["model"]
    readers = [named] if named else list(JOINED)
    for language, part in run["tests"].items():
        rows = read_queries(part)
        queries = usable(rows)
        answer = fitted.predict(method, engine, lesson, learnt, queries)
        texts = joined(queries).to_list()
        if answer.shortened is None:
            apart = lesson.pair and method in EMBED_PAIRS_APART
            answer = answer._replace(shortened=_shortened(engine, readers, queries, apart))
        own = leaked_rows(queries, lesson.pool.rows)
        table = predictions(run["cell"] | {"language": language}, rows, answer, lesson.pool.classes, own)
        yield table.with_columns(unknown_rate=pl.lit(engine.unknown_rate(readers[0], texts, part["rows"])))


def _shortened(engine: Engine, readers: list[str], queries: pl.DataFrame, apart: bool) -> np.ndarray:
    if not apart:
        return engine.too_long(readers, joined(queries).to_list())
    first = engine.too_long(readers, queries["text"].to_list())
    second = engine.too_long(readers, queries["text_b"].to_list())
    return first | second
