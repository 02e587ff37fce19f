"""Fit and predict with any method. The command, `Classifier` and the workflow all come through here."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from parc.alignment.procrustes import map_source, map_target
from parc.datasets.rows import joined, usable
from parc.datasets.words.sentences import WORD_KINDS
from parc.errors import ParcError
from parc.methods.adaptation.storing import adapters_in
from parc.methods.base import CHECKED, Method, Queries, State
from parc.methods.bitext import check_bitext_size
from parc.methods.checked_labels import decode_with_checked_labels
from parc.methods.data import TrainingData, no_rows
from parc.methods.leaks import without_test_rows
from parc.methods.ranking import alignment_from, embed_rows, warn_of_small_pool
from parc.models.engine import Engine
from parc.params import Params
from parc.retrieval.leaks import rank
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
    data = without_test_rows(data, test_sets)
    return _adapted(method, task, _fitted(method, task, data, params, engine), data, params, engine)


def adapt(
    method: Method[Any],
    task: Task,
    state: State,
    data: TrainingData,
    params: Params,
    engine: Engine,
    test_sets: Sequence[pl.DataFrame] = (),
) -> State:
    """The same as `fit`, given the `state` of a fit to the pool alone. One such fit serves many languages."""
    data = without_test_rows(replace(data, pool=no_rows()), test_sets)
    data = replace(data, pool=state.pool)
    if data.bitext is not None:
        check_bitext_size(len(data.bitext))
    if method.adapts_in_place:
        state = State(data.all_rows, state.arrays)
    elif len(data.checked):  # they join the pool
        state = _fitted(method, task, data, params, engine)
    return _adapted(method, task, state, data, params, engine)


def with_checked(
    method: Method[Any],
    task: Task,
    state: State,
    checked: pl.DataFrame,
    data: TrainingData,
    params: Params,
    engine: Engine,
) -> State:
    """Fit again with more checked rows, which replace earlier ones of the same text.

    What was learnt from dictionaries and bitexts is kept. Of `data`, only the descriptions and `other` are needed.
    """
    all_checked = pl.concat([state.checked, checked]).unique(["text", "text_b"], keep="last", maintain_order=True)
    pool = state.pool.head(len(state.pool) - len(state.checked))
    data = TrainingData(pool=pool, descriptions=data.descriptions, other=data.other, checked=all_checked)
    if method.adapts_in_place or task.pair:  # checked pairs teach nothing
        return _adapted(method, task, State(data.all_rows, state.arrays), data, params, engine)
    fitted = _fitted(method, task, data, params, engine)
    return _adapted(method, task, State(fitted.pool, fitted.arrays | adapters_in(state.arrays)), data, params, engine)


def _fitted(method: Method[Any], task: Task, data: TrainingData, params: Params, engine: Engine) -> State:
    needs = method.needs(params)
    check_kind(method, task)
    if data.other is not None:
        check_takes_other(method, task.pair)
    if data.has_lexicon:
        check_adaptable(method, task.pair)
    check_pool(method, params, data.pool)
    check_pool_size(method, len(data.pool) + len(data.checked))
    if data.bitext is not None:
        check_bitext_size(len(usable(data.bitext)))
    method.check(task, params, engine)
    for model in needs.models:
        engine.model(model)  # a wrong name fails before any work is done
    arrays: Arrays = {}
    if needs.starts_from:
        arrays |= _fitted(needs.starts_from.method, task, data, needs.starts_from.params, engine).arrays
    if needs.retriever:
        arrays |= _index(engine, needs.retriever, data, params)
    learnt = method.fit(task, _to_learn_from(task, data), params, engine)
    return State(data.all_rows, _together(method, arrays, learnt))


def _adapted(
    method: Method[Any], task: Task, state: State, data: TrainingData, params: Params, engine: Engine
) -> State:
    if not (method.adapts and data.has_target_data):
        return state
    if task.pair:
        log.warning("Checked pairs of texts keep their labels, but teach nothing. Add them to the pool for that.")
    elif _have_one_class(task, data.checked):
        log.warning("The checked rows all have one label, so nothing is learnt from them. Add some with others.")
    arrays = state.arrays | method.adapt(task, state, _to_learn_from(task, data), params, engine)
    return State(state.pool, arrays | {CHECKED: np.array(len(data.checked))})


def _to_learn_from(task: Task, data: TrainingData) -> TrainingData:
    """Checked rows of one class would only teach that their language means that class."""
    if task.pair or _have_one_class(task, data.checked):
        return replace(data, checked=no_rows())
    return data


def _have_one_class(task: Task, rows: pl.DataFrame) -> bool:
    return task.kind not in WORD_KINDS and rows["label"].n_unique() == 1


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
    blocks = []
    for start in range(0, len(queries), size):
        block = queries.between(start, start + size)
        found = method.predict(task, state, block, sweep, engine)
        blocks.append(_verified(method, task, block, sweep, found))
    if not blocks:
        blocks = [[Scores(np.empty((0, len(task.outputs))))] * len(sweep)]
    tables = []
    for parts in zip(*blocks, strict=True):
        scores = Scores.concatenated(parts)
        if scores.shortened is None and readers:
            scores = replace(scores, shortened=engine.too_long(readers, joined(queries.rows).to_list()))
        if scores.nearest is None and queries.neighbours is not None:
            scores = scores.near(queries.neighbours)
        tables.append(_table(task, state, queries, scores))
    return tables


def check_kind(method: Method[Any], task: Task) -> None:
    if task.kind not in method.kinds:
        others = "auto or finetune" if task.kind in WORD_KINDS else "auto, probe, vote or finetune"
        raise ParcError(f"The method {method.name} cannot do a {task.kind} task. Use {others}.")
    if task.pair and task.kind != "classification" and method.adapts:
        raise ParcError(f"For pairs of texts, {method.name} cannot do a {task.kind} task. Use probe or finetune.")


def check_takes_other(method: Method[Any], pair: bool) -> None:
    if pair or not method.takes_other:
        rows = "a pair" if pair else "a row"
        raise ParcError(
            f"The method {method.name} cannot tell that {rows} fits no label, as auto can for single texts. "
            "Give the pool examples of such rows, as an ordinary label."
        )


def check_adaptable(method: Method[Any], pair: bool) -> None:
    if method.adapts and pair:
        raise ParcError(f"For pairs of texts, {method.name} has no use for a dictionary or a bitext.")


def check_pool_size(method: Method[Any], rows: int) -> None:
    most = MAX_FITTED_POOL if method.learns else MAX_POOL
    if rows > most:
        raise ParcError(f"The pool has {rows:,} rows, and {method.name} takes up to {most:,}. Use a sample of it.")


def check_pool(method: Method[Any], params: Params, pool: pl.DataFrame) -> None:
    needs = method.needs(params)
    wanted = needs.pool
    check_pool_size(method, len(pool))
    if wanted in ("labelled", "any") and pool.is_empty():
        raise ParcError(f"The method {method.name} needs a pool of examples. Give one, or use auto-unlabeled.")
    if wanted == "labelled" and pool["label"].null_count():
        raise ParcError(f"The method {method.name} needs a label for every pool row. Add them, or use auto-unlabeled.")
    is_enough = pool["label"].n_unique() > 1 or (needs.descriptions and not pool["text_b"].count())
    if wanted == "labelled" and method.learns and not is_enough:
        raise ParcError(f"{method.name} needs rows of at least two labels in the pool. Add some.")
    if "k" in type(params).model_fields and set(method.kinds).isdisjoint(WORD_KINDS):
        warn_of_small_pool(getattr(params, "k"), pool)  # noqa: B009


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


def _verified(
    method: Method[Any], task: Task, queries: Queries, sweep: Sequence[Params], found: list[Scores]
) -> list[Scores]:
    lengths = task.answer_counts(queries.rows)
    shape = int(lengths.sum()), len(task.outputs)
    if not (isinstance(found, list) and len(found) == len(sweep) and all(isinstance(one, Scores) for one in found)):
        raise ParcError(f"The method {method.name} must return a list with Scores for each of `sweep`.")
    for scores in found:
        if getattr(scores.probabilities, "shape", None) != shape or not np.isfinite(scores.probabilities).all():
            raise ParcError(f"The method {method.name} must give finite probabilities, in an array of shape {shape}.")
        if not task.are_probabilities(scores.probabilities):
            raise ParcError(f"The method {method.name} gave scores that are not probabilities. Normalise them.")
    return [replace(scores, lengths=lengths) for scores in found]


def _table(task: Task, state: State, queries: Queries, scores: Scores) -> pl.DataFrame:
    def column(values: np.ndarray | None, dtype: type[pl.DataType]) -> pl.Series:
        if values is None:
            return pl.Series(dtype=dtype).extend_constant(None, len(queries))
        return pl.Series(values.tolist() if values.dtype == object else values, dtype=dtype)

    return decode_with_checked_labels(task, state, queries.rows, scores).with_columns(
        shortened=column(scores.shortened, pl.Boolean),
        nearest=column(scores.nearest, pl.Int64),
        nearest_similarity=column(scores.similarity, pl.Float32),
        unreadable=column(scores.unreadable, pl.Boolean),
        gloss=column(scores.gloss, pl.String),
    )
