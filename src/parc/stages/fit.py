"""Learn from a task's pools, and predict all its languages: probe, auto and auto-unlabeled."""

import logging
from collections.abc import Iterator
from typing import Any

import polars as pl
from tqdm import tqdm

from parc.data.rows import joined, make_rows, read_table, usable, write_table
from parc.errors import ParcError
from parc.methods import fitted
from parc.methods.lesson import Lesson
from parc.methods.problem import Pool
from parc.methods.space import Arrays
from parc.methods.table import JOINED
from parc.models.engine import Engine
from parc.retrieval.leaks import own_rows
from parc.stages.answers import predictions
from parc.stages.engine import engine_of
from parc.stages.job import Work

log = logging.getLogger(__name__)


def fit(work: Work) -> None:
    with engine_of(work) as engine:
        write_table(pl.concat(table for run in work["runs"] for table in _tables(work, engine, run)), work.output)


def _tables(work: Work, engine: Engine, run: dict[str, Any]) -> Iterator[pl.DataFrame]:
    method, pool = run["cell"]["method"], usable(read_table(run["pool"])) if "pool" in run else make_rows([])
    descriptions = [work["descriptions"][label] for label in work["classes"]]
    fits: dict[frozenset[int], tuple[Lesson, Arrays]] = {}  # by the pool rows left out, which are usually none
    for language, path in tqdm(run["tests"].items(), method, delay=30, mininterval=15, leave=False):
        rows = read_table(path)
        if (queries := usable(rows)).is_empty():
            raise ParcError(f"{path} has no row with text. Use a larger sample.")
        if own := own_rows(queries, pool):
            log.warning("%s: %d rows are also in the pool, which is used without them.", path, len(own))
        if (left_out := frozenset().union(*own.values())) not in fits:
            kept = pool.filter(~pl.int_range(pl.len()).is_in(list(left_out)))
            lesson = Lesson(Pool(kept, work["classes"]), descriptions, run["encoder"], work["pair"])
            fits[left_out] = lesson, fitted.fit(method, engine, lesson)
        encoder, texts = run["encoder"] or JOINED[0], joined(queries).to_list()
        answer = fitted.predict(method, engine, *fits[left_out], queries)
        answer = answer._replace(shortened=engine.too_long(encoder, texts))
        table = predictions(run["cell"] | {"language": language}, rows, answer, work["classes"], own)
        yield table.with_columns(unknown_rate=pl.lit(engine.unknown_rate(encoder, texts, path)))
