"""Run methods over a test set, into the table of predictions that every later stage reads."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from parc.analysis.metrics import CELL
from parc.datasets.rows import as_typed, over_all_rows, read_queries, read_table, usable
from parc.methods.problem import Answer, Pool, Predict, Problem, in_blocks
from parc.retrieval.leaks import leaked_rows
from parc.stages.job import Work

if TYPE_CHECKING:
    from parc.prompts.prompter import Prompter


def answer_all(work: Work, methods: Mapping[str, Predict], prompter: "Prompter | None" = None) -> pl.DataFrame:
    rows, classes = read_queries(work["queries"]), work["classes"]
    queries = usable(rows)
    pool_at = cache(lambda path: Pool(usable(read_table(path)) if path else queries.clear(), classes))
    tables = []
    for run in work["runs"]:
        cell, pool = run["cell"], pool_at(run.get("pool"))
        neighbours = _neighbours(run["neighbours"]) if "neighbours" in run else np.empty((len(queries), 0), int)
        own = leaked_rows(queries, pool.rows) if run["ks"] != [0] else {}
        texts = queries.select("text", "text_b").rows()
        problem = Problem(texts, pool, neighbours, prompter, cell["seed"] or 0, cell["bor"] or "sum", own)
        for k, answer in zip(run["ks"], in_blocks(methods[cell["method"]], problem, run["ks"]), strict=True):
            tables.append(predictions(cell | {"k": k or None}, rows, answer, classes, own))
    return pl.concat(tables)


def predictions(
    cell: dict[str, Any], rows: pl.DataFrame, answer: Answer, classes: Sequence[str], own: Mapping[int, object]
) -> pl.DataFrame:
    """Every row of the test set. One with no text has no prediction."""
    in_pool = np.isin(np.arange(len(answer.choices)), list(own))
    answered = over_all_rows(answer.table(classes).with_columns(in_pool=in_pool), rows)
    axes = [pl.lit(cell[axis], dtype).alias(axis) for axis, dtype in CELL.items()]
    return as_typed(rows).select(*axes, "id", "text", "text_b", "label").hstack(answered)


def _neighbours(path: str) -> np.ndarray:
    query, rank, row = read_table(path, ["query", "rank", "row"]).to_numpy().T
    neighbours = np.full((query.max(initial=-1) + 1, rank.max(initial=0)), -1)
    neighbours[query, rank - 1] = row
    return neighbours
