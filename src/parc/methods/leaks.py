"""Keep test rows out of all that a method learns from."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from parc.datasets.rows import usable
from parc.errors import ParcError
from parc.methods.data import TrainingData, translating_none_of
from parc.retrieval.leaks import leaked_rows

log = logging.getLogger(__name__)


def without_test_rows(data: TrainingData, test_sets: Sequence[pl.DataFrame]) -> TrainingData:
    pool = apart_from(data.pool, test_sets, "pool")
    if pool.is_empty() and not data.pool.is_empty():
        raise ParcError("Every row of the pool is also a test row. Give the task a pool of other rows.")
    left_out = data.pool.join(pool, on="id", how="anti")
    return replace(
        data,
        pool=pool,
        silver=translating_none_of(apart_from(data.silver, test_sets, "silver"), left_out),
        checked=apart_from(data.checked, test_sets, "checked"),
        bitext=None if data.bitext is None else _pairs_apart_from(usable(data.bitext), test_sets),
    )


def apart_from(rows: pl.DataFrame, test_sets: Sequence[pl.DataFrame], what: str) -> pl.DataFrame:
    leaked = {row for test in test_sets for found in leaked_rows(test, rows).values() for row in found}
    if not leaked:
        return rows
    log.warning("%d %s rows are also test rows, and are not learnt from.", len(leaked), what)
    return rows.filter(~pl.int_range(pl.len()).is_in(list(leaked)))


def _pairs_apart_from(bitext: pl.DataFrame, test_sets: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """A pair that holds a test row would give its translation away."""
    as_translations = bitext.select("text", text_b=pl.lit(None, pl.String), origin="text_b").with_row_index("position")
    unspaced = pl.col("text", "origin").str.replace_all(r"\s", "")  # a test row may have been cut into words
    unspaced_tests = [test.with_columns(unspaced) for test in test_sets]
    apart = apart_from(as_translations.with_columns(unspaced), unspaced_tests, "bitext")
    return bitext[apart["position"]]
