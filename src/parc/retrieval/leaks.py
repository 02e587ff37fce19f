"""Keep a test row from being its own neighbour."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import polars as pl

from parc.datasets.rows import joined
from parc.errors import ParcError
from parc.retrieval.search import Neighbours, top_k


def leaked_rows(queries: pl.DataFrame, pool: pl.DataFrame) -> dict[int, set[int]]:
    """For each query that has any, the pool rows with its text or with the text that it was translated from."""

    def texts(rows: pl.DataFrame, side: str) -> pl.DataFrame:
        both = [pl.DataFrame({"text": column}).with_row_index(side) for column in (joined(rows), rows["origin"])]
        return pl.concat(both).drop_nulls()

    leaked = defaultdict(set)
    for query, row in texts(queries, "query").join(texts(pool, "row"), on="text").select("query", "row").rows():
        leaked[query].add(row)
    return dict(leaked)


def top_k_without(queries: np.ndarray, pool: Iterable[np.ndarray], k: int, leaked: dict[int, set[int]]) -> Neighbours:
    spare = max(map(len, leaked.values()), default=0)
    found = top_k(queries, pool, k + spare)
    rows = found.rows[:, :k].copy()
    similarities = found.similarities[:, :k].copy()
    for query, excluded in leaked.items():
        kept = ~np.isin(found.rows[query], list(excluded))
        rows[query] = found.rows[query, kept][:k]
        similarities[query] = found.similarities[query, kept][:k]
    return Neighbours(rows, similarities)


def rank(
    queries: pl.DataFrame, vectors: np.ndarray, pool: Iterable[np.ndarray], k: int, leaked: dict[int, set[int]]
) -> Neighbours:
    """Like `top_k_without`, but every query must be left a neighbour."""
    found = top_k_without(vectors, pool, k, leaked)
    alone = np.flatnonzero(found.rows[:, 0] < 0)
    if alone.size:
        name = queries["id"][int(alone[0])]
        raise ParcError(f"The pool holds nothing but the text of the test row {name!r}. Add other rows to it.")
    return found
