"""Learn from a task's pool once, for all its languages."""

import logging
from dataclasses import replace
from typing import Any

import polars as pl

from parc.datasets.lexicon import read_dictionary
from parc.datasets.rows import make_rows, read_table, usable
from parc.errors import ParcError
from parc.methods import fitted
from parc.methods.finetune import fit_through_pattern, regime_for
from parc.methods.lesson import Lesson
from parc.methods.problem import Pool
from parc.prompts.prompter import Prompter
from parc.retrieval.leaks import leaked_rows
from parc.stages.engine import engine_of
from parc.stages.job import Work
from parc.storage.arrays import write_arrays

log = logging.getLogger(__name__)


def fit(work: Work) -> None:
    lesson, tests = lesson_of(work["lesson"]), [usable(read_table(path)) for path in work["tests"]]
    pool = _without(tests, lesson.pool.rows, work["lesson"].get("pool"))
    if pool.is_empty() and not lesson.pool.rows.is_empty():
        raise ParcError(
            f"Every row of {work['lesson']['pool']} is also a test row. Give the task a pool of other rows."
        )
    left_out = lesson.pool.rows.join(pool, on="id", how="anti")
    silver = [_silver_rows(tests, **settings) for settings in work.settings.get("silver", [])]
    dictionary: dict[str, list[str]] = {}
    for file in work.settings.get("dictionaries", []):
        for word, translations in read_dictionary(**file).items():
            dictionary.setdefault(word, []).extend(translations)
    lesson = replace(
        lesson,
        pool=Pool(pool, lesson.pool.classes),
        silver=pl.concat([lesson.silver, *silver]).join(left_out, on="id", how="anti", maintain_order="left"),
        dictionary=dictionary,
    )
    with engine_of(work) as engine:
        if "prompt" in work.settings:
            learnt = fit_through_pattern(Prompter(engine, **work["prompt"]), lesson)
        else:
            learnt = fitted.fit(work["lesson"]["method"], engine, lesson)
    write_arrays(learnt, work.output)


def lesson_of(settings: dict[str, Any]) -> Lesson:
    pool = Pool(usable(read_table(settings["pool"])) if "pool" in settings else make_rows([]), settings["classes"])
    descriptions = [settings["descriptions"].get(label, label) for label in pool.classes]
    regime = regime_for(settings["method"], **settings["regime"])
    return Lesson(pool, descriptions, settings["encoder"], settings["pair"], settings["model"], regime)


def _silver_rows(tests: list[pl.DataFrame], path: str, parallel: bool) -> pl.DataFrame:
    rows = _without(tests, usable(read_table(path)), path)
    if parallel:
        return rows
    return rows.with_columns(id=pl.lit(None, pl.String))  # its ids would match pool rows that it does not translate


def _without(tests: list[pl.DataFrame], pool: pl.DataFrame, name: str | None) -> pl.DataFrame:
    leaked = list({row for test in tests for rows in leaked_rows(test, pool).values() for row in rows})
    if leaked:
        log.warning("%s: %d rows are also test rows, and are not learnt from.", name, len(leaked))
    return pool.filter(~pl.int_range(pl.len()).is_in(leaked))
