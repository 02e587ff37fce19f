"""A test set's shards and a pool's, to a neighbour table: one row for each query and rank."""

import logging
from collections.abc import Iterator

import numpy as np
import polars as pl

from parc.data.rows import read_table, usable, write_table
from parc.errors import ParcError
from parc.retrieval.leaks import own_rows, top_k_without
from parc.stages.job import Work

log = logging.getLogger(__name__)


def retrieve(work: Work) -> None:
    queries, pool, k = usable(read_table(work["queries"])), usable(read_table(work["pool"])), work["k"]
    if queries.is_empty() or pool.is_empty():
        raise ParcError(
            f"{work['queries' if queries.is_empty() else 'pool']} has no row with text. Use a larger sample."
        )
    own = own_rows(queries, pool)
    if own:
        log.warning("%s: %d rows are also in the pool, and do not retrieve themselves.", work["queries"], len(own))
    if k > len(pool):
        log.warning("k = %d is larger than the pool, so all its %d rows are used.", k, len(pool))
    found = top_k_without(np.concatenate(list(_vectors(work["query_shards"]))), _vectors(work["pool_shards"]), k, own)
    if (alone := np.flatnonzero(found.rows[:, 0] < 0)).size:
        name = queries["id"][int(alone[0])]
        raise ParcError(f"The pool holds nothing but the text of the test row {name!r}. Add other rows to it.")
    query, rank = np.nonzero(found.rows >= 0)
    table = {
        "query": query,
        "id": queries["id"].gather(query),
        "rank": rank + 1,
        "row": found.rows[query, rank],
        "neighbour": pool["id"].gather(found.rows[query, rank]),
        "similarity": found.similarities[query, rank],
    }
    write_table(pl.DataFrame(table), work.output)


def _vectors(shards: list[str]) -> Iterator[np.ndarray]:
    return (shard["embedding"].to_numpy() for shard in map(read_table, shards) if len(shard))
