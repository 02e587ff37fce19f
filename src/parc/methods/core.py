"""Fit and predict with any method. The command, `Classifier` and the workflow all come through here."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from parc.alignment.procrustes import map_source, map_target
from parc.datasets.rows import joined, usable
from parc.errors import ParcError
from parc.methods.base import CHECKED, Method, Queries, State
from parc.methods.data import TrainingData, translating_none_of
from parc.methods.ranking import alignment_from, check_bitext_size, embed_rows, warn_of_small_pool
from parc.models.engine import Engine
from parc.params import Params
from parc.retrieval.leaks import leaked_rows, rank
from parc.storage.arrays import Arrays, json_as_array
from parc.tasks.base import Scores, Task
from parc.text import MAX_POOL

MAX_FITTED_POOL = 500_000  # a method that learns from the pool holds it in memory
MAX_CHECKED = 100_000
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
    data = _with_pool_apart_from(data, test_sets)
    check_pool(method, params, data.pool)
    method.check(task, params, engine)
    for model in needs.models:
        engine.model(model)  # a wrong name fails before any work is done
    arrays: Arrays = {}
    if needs.starts_from:
        arrays |= fit(needs.starts_from.method, task, data, needs.starts_from.params, engine).arrays
    if needs.retriever:
        arrays |= _index(engine, needs.retriever, data, params)
    state = State(data.pool, arrays | method.fit(task, data, params, engine))
    return adapt(method, task, state, data, params, engine, test_sets)


def adapt(
    method: Method[Any],
    task: Task,
    state: State,
    data: TrainingData,
    params: Params,
    engine: Engine,
    test_sets: Sequence[pl.DataFrame] = (),
) -> State:
    """`fit` ends with this. Call it alone to adapt one fit to several languages."""
    if not (method.adapts and data.has_target_data):
        return state
    data = replace(data, checked=without_test_rows(data.checked, test_sets, "checked"))
    if data.bitext is not None:
        bitext = _without_test_texts(usable(data.bitext), test_sets)
        check_bitext_size(len(bitext))
        data = replace(data, bitext=bitext)
    if len(data.checked) > MAX_CHECKED:
        raise ParcError(f"There are {len(data.checked):,} checked rows, and the limit is {MAX_CHECKED:,}. Use fewer.")
    arrays = state.arrays | method.adapt(task, state, data, params, engine)
    if len(data.checked):
        arrays[CHECKED] = json_as_array(data.checked.select("text", "text_b", "label").rows())
    return State(state.pool, arrays)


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
        _verified(method, task, block, sweep, method.predict(task, state, block, sweep, engine))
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
        tables.append(_table(task, *_with_checked_labels(task, state, queries, scores)))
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


def without_test_rows(rows: pl.DataFrame, test_sets: Sequence[pl.DataFrame], what: str) -> pl.DataFrame:
    leaked = {row for test in test_sets for found in leaked_rows(test, rows).values() for row in found}
    if leaked:
        log.warning("%d %s rows are also test rows, and are not learnt from.", len(leaked), what)
    return rows.filter(~pl.int_range(pl.len()).is_in(list(leaked)))


def _without_test_texts(bitext: pl.DataFrame, test_sets: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """A pair whose first text is a test row would give that row's translation away."""
    first_texts = bitext.select("text", text_b=pl.lit(None, pl.String), origin="text_b").with_row_index("position")
    return bitext[without_test_rows(first_texts, test_sets, "bitext")["position"]]


def _with_pool_apart_from(data: TrainingData, test_sets: Sequence[pl.DataFrame]) -> TrainingData:
    if not test_sets:
        return data
    pool = without_test_rows(data.pool, test_sets, "pool")
    if pool.is_empty() and not data.pool.is_empty():
        raise ParcError("Every row of the pool is also a test row. Give the task a pool of other rows.")
    left_out = data.pool.join(pool, on="id", how="anti")
    silver = translating_none_of(without_test_rows(data.silver, test_sets, "silver"), left_out)
    return replace(data, pool=pool, silver=silver)


def _index(engine: Engine, retriever: str, data: TrainingData, params: Params) -> Arrays:
    alignment: Arrays = {}
    if getattr(params, "alignment", "none") == "procrustes" and data.bitext is not None:
        alignment = alignment_from(engine, retriever, data.bitext)
    return alignment | {"pool": map_source(alignment, embed_rows(engine, retriever, data.pool))}


def _verified(
    method: Method[Any], task: Task, queries: Queries, sweep: Sequence[Params], found: list[Scores]
) -> list[Scores]:
    shape = len(queries), len(task.classes)
    if not isinstance(found, list) or len(found) != len(sweep):
        raise ParcError(f"The method {method.name} must return a list with Scores for each of `sweep`.")
    for scores in found:
        if scores.probabilities.shape != shape or not np.isfinite(scores.probabilities).all():
            raise ParcError(f"The method {method.name} must give finite probabilities, in an array of shape {shape}.")
    return found


def _with_checked_labels(task: Task, state: State, queries: Queries, scores: Scores) -> tuple[Scores, np.ndarray]:
    """A row that a person labelled keeps that label. Also returns which rows those are."""
    is_checked = np.zeros(len(queries), bool)
    if not state.checked:
        return scores, is_checked
    labels = pl.Series([state.checked.get(texts) for texts in queries.rows.select("text", "text_b").rows()], dtype=str)
    is_checked = labels.is_not_null().to_numpy()
    probabilities = scores.probabilities.copy()
    probabilities[is_checked] = task.indicators(pl.DataFrame({"label": labels.drop_nulls()}))
    return replace(scores, probabilities=probabilities), is_checked


def _table(task: Task, scores: Scores, is_checked: np.ndarray) -> pl.DataFrame:
    def column(values: np.ndarray | None, dtype: type[pl.DataType]) -> pl.Series:
        return pl.Series([None] * len(scores.probabilities) if values is None else values.tolist(), dtype=dtype)

    return task.decode(scores).with_columns(
        shortened=column(scores.shortened, pl.Boolean),
        nearest=column(scores.nearest, pl.Int64),
        nearest_similarity=column(scores.similarity, pl.Float32),
        unreadable=column(scores.unreadable, pl.Boolean),
        gloss=column(scores.gloss, pl.String),
        checked=column(is_checked, pl.Boolean),
    )
