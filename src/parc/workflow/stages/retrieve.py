"""A test set and all of a pool's shards, to a neighbour table: one row for each query and rank."""

import logging
from collections.abc import Iterator

import numpy as np
import polars as pl

from parc.alignment.procrustes import map_source, map_target
from parc.datasets.rows import read_table, usable, write_table
from parc.errors import ParcError
from parc.retrieval.leaks import leaked_rows, rank
from parc.retrieval.search import Neighbours
from parc.storage.arrays import read_arrays
from parc.workflow.settings.retrieval import Retrieve
from parc.workflow.stages.job import Job
from parc.workflow.stages.tables import shard_rows

log = logging.getLogger(__name__)


def run(settings: Retrieve, job: Job) -> None:
    queries = usable(shard_rows(settings.queries))
    pool = usable(read_table(settings.pool))
    if pool.is_empty():
        raise ParcError(f"{settings.pool} has no row with text. Add some.")
    leaked = leaked_rows(queries, pool)
    if leaked:
        name = settings.queries.path
        log.warning("%s: %d rows are also in the pool, and do not retrieve themselves.", name, len(leaked))
    found = Neighbours(np.empty((0, 0), int), np.empty((0, 0), np.float32))
    if len(queries):
        alignment = read_arrays(settings.alignment) if settings.alignment else {}
        vectors = map_target(alignment, np.concatenate(list(_vectors(settings.query_embeddings))))
        pool_shards = (map_source(alignment, shard) for shard in _vectors(settings.pool_embeddings))
        found = rank(queries, vectors, pool_shards, settings.k, leaked)
    write_table(_table(found, queries, pool), job.output)


def _vectors(shards: list[str]) -> Iterator[np.ndarray]:
    return (shard["embedding"].to_numpy() for shard in map(read_table, shards) if len(shard))


def _table(found: Neighbours, queries: pl.DataFrame, pool: pl.DataFrame) -> pl.DataFrame:
    query, place = np.nonzero(found.rows >= 0)
    rows = found.rows[query, place]
    columns = {
        "query": query,
        "id": queries["id"].gather(query),
        "rank": place + 1,
        "row": rows,
        "neighbour": pool["id"].gather(rows),
        "similarity": found.similarities[query, place],
    }
    return pl.DataFrame(columns)
