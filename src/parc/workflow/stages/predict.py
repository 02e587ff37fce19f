"""Run methods over test sets, into the table of predictions that every later stage reads."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from parc.analysis.metrics import CELL
from parc.datasets.languages import ENGLISH, canonical_code
from parc.datasets.rows import as_typed, joined, over_all_rows, read_table, usable, write_table
from parc.methods import core
from parc.methods.adaptation.params import AdaptationParams
from parc.methods.base import Method, Queries, State
from parc.methods.data import TrainingData, no_rows
from parc.methods.leaks import apart_from
from parc.methods.registry import find_methods_in, method_named
from parc.methods.student import Student
from parc.methods.teaching import SENT_ON, STUDENT, TEACHER, HardRows, Teacher, interleaved, students_answers
from parc.params import ModelParams, Params
from parc.retrieval.leaks import leaked_rows
from parc.retrieval.search import Neighbours
from parc.storage.arrays import Arrays, read_arrays
from parc.tasks.base import Task
from parc.tasks.kinds import task_from
from parc.workflow.settings.base import Axes, Shard
from parc.workflow.settings.predictions import Predict, QuerySet, Sweep
from parc.workflow.stages.dictionaries import dictionary_from
from parc.workflow.stages.job import Job
from parc.workflow.stages.tables import bitext_pairs, shard_rows

# Columns that the results lack, or have only from `_nearest_rows`.
FOR_ONE_FILE = ["nearest", "nearest_similarity", "unreadable", "gloss", "checked", "guess", "guess_confidence"]
LEAST_CONFIDENCE = "least confidence"  # the array of a student that says which rows it keeps


def run(settings: Predict, job: Job) -> None:
    predictor = Predictor(settings, job)
    tables = [table for sweep in settings.sweeps for table in predictor.tables(sweep)]
    job.require_only(settings.models)
    write_table(pl.concat(tables, how="diagonal_relaxed"), job.output)


class Predictor:
    """What several sweeps read or measure is kept between them."""

    def __init__(self, settings: Predict, job: Job) -> None:
        find_methods_in(*settings.method_folders)
        self.task = task_from(settings.task)
        self.other = settings.task.other
        self.engine = job.engine
        self.models = settings.models
        self.descriptions = settings.descriptions
        self.rows = cache(shard_rows)
        self.pool = cache(_read_pool)
        self.leaked = cache(self._leaked)
        self.unknown_rate = cache(self._unknown_rate)

    def tables(self, sweep: Sweep) -> Iterator[pl.DataFrame]:
        method = method_named(sweep.method, self.task.kind)
        params = [method.Params(**values) for values in sweep.params]
        state = self._state(sweep)
        core.check_pool(method, params[-1], state.pool)
        method.check(self.task, params[0], self.engine)
        reader = next((model for model in method.needs(params[0]).models if model in self.models), None)
        for test in sweep.queries:
            queries = self._queries(sweep, test)
            in_pool = np.isin(np.arange(len(queries)), list(self.leaked(test.rows, sweep.pool)))
            unknown_rate = pl.lit(self.unknown_rate(reader, test.rows) if reader else None, pl.Float64)
            adapted = self._adapted(method, state, params[0], test)
            found = self._answers(method, adapted, params, test, queries)
            for axes, answers in zip(sweep.axes, found, strict=True):
                nearest = _nearest_rows(answers, adapted.pool) if method.learns else []
                answers = answers.drop(FOR_ONE_FILE).with_columns(in_pool=in_pool).hstack(nearest)
                yield _with_rows(axes, test, self.rows(test.rows), answers).with_columns(unknown_rate=unknown_rate)

    def teacher(self, sweep: Sweep, test: QuerySet) -> Teacher:
        method = method_named(sweep.method, self.task.kind)
        params = method.Params(**sweep.params[0])
        return self._teacher(method, self._adapted(method, self._state(sweep), params, test), params)

    def _answers(
        self, method: Method[Any], state: State, params: list[Params], test: QuerySet, queries: Queries
    ) -> list[pl.DataFrame]:
        """A table for each of `params`."""
        if test.student:
            teacher = self._teacher(method, state, params[0])
            return [_with_student(self.task, read_arrays(test.student), teacher, queries.rows)]
        in_language = [self._for_language(one, test.language) for one in params]
        return core.predict(method, self.task, state, queries, in_language, self.engine)

    def _teacher(self, method: Method[Any], state: State, params: Params) -> Teacher:
        return lambda rows: core.predict(method, self.task, state, Queries(rows), [params], self.engine)[0]

    def _for_language(self, params: Params, language: str) -> Params:
        if not isinstance(params, ModelParams) or canonical_code(language) == ENGLISH:
            return params
        return params.model_copy(update={"model": self.engine.for_second_language(params.model)})

    def _state(self, sweep: Sweep) -> State:
        if sweep.fit is None:
            return self.pool(sweep.pool)
        pool = read_table(sweep.fitted_pool) if sweep.fitted_pool else self.pool(sweep.pool).pool
        return State(pool, read_arrays(sweep.fit))

    def _adapted(self, method: Method[Any], state: State, params: Params, test: QuerySet) -> State:
        """Every shard leaves out the rows of the whole test set, so that all learn the same."""
        target = test.target_data
        if target is None:
            return state
        assert isinstance(params, AdaptationParams)
        test_sets = [usable(read_table(test.rows.path))]
        data = TrainingData(
            descriptions=self.descriptions if method.needs(params).descriptions else {},
            other=self.other,
            dictionary=dictionary_from([target.dictionary], [target.public_dictionary]),
            bitext=bitext_pairs(target.bitext) if target.bitext else None,
            checked=apart_from(self.pool(target.labelled).pool, test_sets, "labelled target"),
        )
        return core.adapt(method, self.task, state, params.draw_from(data), params, self.engine, test_sets)

    def _queries(self, sweep: Sweep, test: QuerySet) -> Queries:
        return Queries(
            usable(self.rows(test.rows)),
            _read_neighbours(test.neighbours) if test.neighbours else None,
            leaked={} if sweep.fitted_pool else self.leaked(test.rows, sweep.pool),  # a fit has left those rows out
            name=name_in_cache(test),
        )

    def _leaked(self, test: Shard, pool: str | None) -> dict[int, set[int]]:
        return leaked_rows(usable(self.rows(test)), self.pool(pool).pool)

    def _unknown_rate(self, model: str, test: Shard) -> float:
        return self.engine.unknown_rate(model, joined(usable(self.rows(test))).to_list(), test.path)


def _with_student(task: Task, arrays: Arrays, teacher: Teacher, rows: pl.DataFrame) -> pl.DataFrame:
    if not arrays:  # the set is too small for one
        return teacher(rows).with_columns(labelled_by=pl.lit(TEACHER))
    ours = students_answers(task, Student.from_arrays(arrays), rows["text"])
    hard_rows = HardRows(float(arrays[LEAST_CONFIDENCE]), int(SENT_ON * len(rows)))
    is_hard = hard_rows.among(ours["confidence"].to_numpy(), may_be_sent=np.ones(len(rows), bool))
    sent_on = teacher(rows.filter(is_hard))
    kept = ours.filter(~is_hard)
    return interleaved([(is_hard, sent_on, TEACHER), (~is_hard, kept, STUDENT)])


def name_in_cache(test: QuerySet) -> str:
    return f"{canonical_code(test.language)} {test.rows.number}"


def _read_pool(path: str | None) -> State:
    return State(usable(read_table(path)) if path else no_rows())


def _read_neighbours(path: str) -> Neighbours:
    table = read_table(path, ["query", "rank", "row", "similarity"])
    query = table["query"].to_numpy()
    place = table["rank"].to_numpy() - 1
    shape = query.max(initial=-1) + 1, place.max(initial=0) + 1
    found = Neighbours(np.full(shape, -1), np.full(shape, -np.inf, np.float32))
    found.rows[query, place] = table["row"].to_numpy()
    found.similarities[query, place] = table["similarity"].to_numpy()
    return found


def _nearest_rows(answers: pl.DataFrame, pool: pl.DataFrame) -> list[pl.Series]:
    """For the report's cases, as a method that ranks its own pool leaves no neighbour table."""
    if not answers["nearest"].count():
        return []
    rows = as_typed(pool[answers["nearest"]])
    return [joined(rows).alias("nearest_text"), rows["label"].alias("nearest_label"), answers["nearest_similarity"]]


def _with_rows(axes: Axes, test: QuerySet, rows: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Every row of the test set. One with no text has no prediction."""
    values: Axes = dict.fromkeys(CELL) | axes | {"language": test.language}
    cell = [pl.lit(value, CELL.get(axis)).alias(axis) for axis, value in values.items()]
    table = as_typed(rows).select(*cell, "id", "text", "text_b", "label").hstack(over_all_rows(answers, rows))
    return table.with_columns(observation=f"{test.id_space}:" + pl.col("id"))
