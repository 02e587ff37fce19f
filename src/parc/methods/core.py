"""Fit and predict with any method. The command, `Classifier` and the workflow all come through here."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from parc.alignment.procrustes import map_source, map_target
from parc.datasets.rows import joined
from parc.errors import ParcError
from parc.methods.base import Method, Queries, State
from parc.methods.data import TrainingData, translating_none_of
from parc.methods.ranking import alignment_from, embed_rows, warn_of_small_pool
from parc.models.engine import Engine
from parc.params import Params
from parc.retrieval.leaks import leaked_rows, rank
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.text import MAX_POOL

MAX_FITTED_POOL = 500_000  # a method that learns from the pool holds it in memory
BLOCK_QUERIES = 4096  # that a fitted method predicts at a time
BLOCK_PROMPTS = 100_000  # that are in memory at a time

log = logging.getLogger(__name__)


def fit(
    method: Method[Any],
    task: Task,
    data: TrainingData,
    params: Params,
    engine: Engine,
    test_sets: Sequence[pl.DataFrame] = (),
) -> State:
    """Nothing is learnt from a row that is in one of the `test_sets`, or from its translations."""
    needs = method.needs(params)
    data = _without_test_rows(data, test_sets)
    check_pool(method, params, data.pool)
    method.check(task, params, engine)
    for model in needs.models:
        engine.model(model)  # a wrong name fails before any work is done
    arrays: Arrays = {}
    if needs.starts_from:
        arrays |= fit(needs.starts_from.method, task, data, needs.starts_from.params, engine).arrays
    if needs.retriever:
        arrays |= _index(engine, needs.retriever, data, params)
    return State(data.pool, _together(method, arrays, method.fit(task, data, params, engine)))


def predict(
    method: Method[Any], task: Task, state: State, queries: Queries, sweep: Sequence[Params], engine: Engine
) -> list[pl.DataFrame]:
    """For each of `sweep`, a row for each query. Queries that come with no neighbours get them here."""
    needs = method.needs(sweep[0])
    k = max(getattr(params, "k", 1) for params in sweep)
    readers = list(needs.encoders)
    if len(queries) and needs.retriever and queries.neighbours is None:
        vectors = map_target(state.arrays, embed_rows(engine, needs.retriever, queries.rows))
        neighbours = rank(queries.rows, vectors, [state.arrays["pool"]], k, queries.leaked)
        queries = replace(queries, neighbours=neighbours)
        readers.append(needs.retriever)
    size = BLOCK_QUERIES if method.learns else max(1, BLOCK_PROMPTS // k)
    blocks = [
        _checked(method, task, block, sweep, method.predict(task, state, block, sweep, engine))
        for block in (queries.between(start, start + size) for start in range(0, len(queries), size))
    ]
    if not blocks:
        blocks = [[Scores(np.empty((0, len(task.classes))))] * len(sweep)]
    tables = []
    for parts in zip(*blocks, strict=True):
        scores = Scores.concatenated(parts)
        if scores.shortened is None and readers:
            scores = replace(scores, shortened=engine.too_long(readers, joined(queries.rows).to_list()))
        if scores.nearest is None and queries.neighbours is not None:
            scores = scores.near(queries.neighbours)
        tables.append(_table(task, scores))
    return tables


def check_pool_size(method: Method[Any], rows: int) -> None:
    most = MAX_FITTED_POOL if method.learns else MAX_POOL
    if rows > most:
        raise ParcError(f"The pool has {rows:,} rows, and {method.name} takes up to {most:,}. Use a sample of it.")


def check_pool(method: Method[Any], params: Params, pool: pl.DataFrame) -> None:
    wanted = method.needs(params).pool
    check_pool_size(method, len(pool))
    if wanted in ("labelled", "any") and pool.is_empty():
        raise ParcError(f"The method {method.name} needs a pool of examples. Give one, or use auto-unlabeled.")
    if wanted == "labelled" and pool["label"].null_count():
        raise ParcError(f"The method {method.name} needs a label for every pool row. Add them, or use auto-unlabeled.")
    if wanted == "labelled" and method.learns and pool["label"].n_unique() < 2:
        raise ParcError(f"{method.name} needs rows of at least two labels in the pool. Add some.")
    if "k" in type(params).model_fields:
        warn_of_small_pool(getattr(params, "k"), pool)  # noqa: B009


def _without_test_rows(data: TrainingData, test_sets: Sequence[pl.DataFrame]) -> TrainingData:
    def kept(rows: pl.DataFrame, what: str) -> pl.DataFrame:
        leaked = {row for test in test_sets for found in leaked_rows(test, rows).values() for row in found}
        if leaked:
            log.warning("%d %s rows are also test rows, and are not learnt from.", len(leaked), what)
        return rows.filter(~pl.int_range(pl.len()).is_in(list(leaked)))

    if not test_sets:
        return data
    pool = kept(data.pool, "pool")
    if pool.is_empty() and not data.pool.is_empty():
        raise ParcError("Every row of the pool is also a test row. Give the task a pool of other rows.")
    left_out = data.pool.join(pool, on="id", how="anti")
    return replace(data, pool=pool, silver=translating_none_of(kept(data.silver, "silver"), left_out))


def _index(engine: Engine, retriever: str, data: TrainingData, params: Params) -> Arrays:
    alignment: Arrays = {}
    if getattr(params, "alignment", "none") == "procrustes" and data.bitext is not None:
        alignment = alignment_from(engine, retriever, data.bitext)
    return alignment | {"pool": map_source(alignment, embed_rows(engine, retriever, data.pool))}


def _together(method: Method[Any], ours: Arrays, its: Arrays) -> Arrays:
    if not (isinstance(its, dict) and all(isinstance(array, np.ndarray) for array in its.values())):
        raise ParcError(f"The `fit` of the method {method.name} must return a dict of numpy arrays.")
    for name in its:
        if name in ours or name == "format":
            raise ParcError(f"The method {method.name} keeps an array named {name!r}, as PARC does. Rename it.")
    return ours | its


def _checked(
    method: Method[Any], task: Task, queries: Queries, sweep: Sequence[Params], found: list[Scores]
) -> list[Scores]:
    shape = len(queries), len(task.classes)
    if not (isinstance(found, list) and len(found) == len(sweep) and all(isinstance(one, Scores) for one in found)):
        raise ParcError(f"The method {method.name} must return a list with Scores for each of `sweep`.")
    for scores in found:
        if getattr(scores.probabilities, "shape", None) != shape or not np.isfinite(scores.probabilities).all():
            raise ParcError(f"The method {method.name} must give finite probabilities, in an array of shape {shape}.")
        if not task.are_probabilities(scores.probabilities):
            raise ParcError(f"The method {method.name} gave scores that are not probabilities. Normalise them.")
    return found


def _table(task: Task, scores: Scores) -> pl.DataFrame:
    def column(values: np.ndarray | None, dtype: type[pl.DataType]) -> pl.Series:
        return pl.Series([None] * len(scores.probabilities) if values is None else values, dtype=dtype)

    return task.decode(scores).with_columns(
        shortened=column(scores.shortened, pl.Boolean),
        nearest=column(scores.nearest, pl.Int64),
        nearest_similarity=column(scores.similarity, pl.Float32),
    )
