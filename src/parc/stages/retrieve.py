"""A shard of a test set and all of a pool's, to a neighbour table: one row for each query and rank."""

import logging
from collections.abc import Iterator

import numpy as np
import polars as pl

from parc.alignment.procrustes import map_source, map_target
from parc.datasets.rows import read_queries, read_table, usable, write_table
from parc.errors import ParcError
from parc.retrieval.leaks import leaked_rows, top_k_without
from parc.retrieval.search import Neighbours
from parc.stages.job import Work
from parc.storage.arrays import read_arrays

log = logging.getLogger(__name__)


def retrieve(work: Work) -> None:
    queries, pool, k = usable(read_queries(work["queries"])), usable(read_table(work["pool"])), work["k"]
    if pool.is_empty():
        raise ParcError(f"{work['pool']} has no row with text. Add some.")
    own, name = leaked_rows(queries, pool), work["queries"]["rows"]
    if own:
        log.warning("%s: %d rows are also in the pool, and do not retrieve themselves.", name, len(own))
    if k > len(pool):
        log.warning("k = %d is larger than the pool, so all its %d rows are used.", k, len(pool))
    alignment = read_arrays(work["alignment"]) if "alignment" in work.settings else {}
    found = Neighbours(np.empty((0, k), int), np.empty((0, k), np.float32))
    for vectors in _vectors([work["query_shard"]]):
        shards = (map_source(alignment, shard) for shard in _vectors(work["pool_shards"]))
        found = top_k_without(map_target(alignment, vectors), shards, k, own)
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
