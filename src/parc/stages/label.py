"""Predict test sets with what the fit jobs learnt."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from parc.data.arrays import read_arrays
from parc.data.rows import joined, read_queries, usable, write_table
from parc.methods import fitted
from parc.methods.table import JOINED
from parc.models.engine import Engine
from parc.retrieval.leaks import own_rows
from parc.stages.answers import predictions
from parc.stages.engine import engine_of
from parc.stages.fit import lesson_of
from parc.stages.job import Work


def label(work: Work) -> None:
    with engine_of(work) as engine:
        write_table(pl.concat(table for run in work["runs"] for table in _tables(engine, run)), work.output)


def _tables(engine: Engine, run: dict[str, Any]) -> Iterator[pl.DataFrame]:
    lesson, learnt = lesson_of(run["lesson"]), read_arrays(run["learnt"])
    reader = lesson.encoder or run["cell"]["model"] or JOINED[0]
    for language, part in run["tests"].items():
        rows = read_queries(part)
        queries = usable(rows)
        answer, texts = (
            fitted.predict(run["cell"]["method"], engine, lesson, learnt, queries),
            joined(queries).to_list(),
        )
        if answer.shortened is None:
            answer = answer._replace(shortened=engine.too_long(reader, texts))
        own = own_rows(queries, lesson.pool.rows)
        table = predictions(run["cell"] | {"language": language}, rows, answer, lesson.pool.classes, own)
        yield table.with_columns(unknown_rate=pl.lit(engine.unknown_rate(reader, texts, part["rows"])))
