"""What comes before ranking a pool. The workflow takes these steps as jobs, and `core` takes them in one process."""

import logging

import numpy as np
import polars as pl

from parc.alignment.procrustes import fit_procrustes
from parc.datasets.rows import joined, usable
from parc.methods.bitext import check_bitext_size, without_slipped_pairs
from parc.models.engine import Engine
from parc.storage.arrays import Arrays

log = logging.getLogger(__name__)


def embed_rows(engine: Engine, retriever: str, rows: pl.DataFrame) -> np.ndarray:
    return engine.embed(retriever, joined(rows).to_list())


def alignment_from(engine: Engine, retriever: str, bitext: pl.DataFrame) -> Arrays:
    pairs = usable(bitext)
    check_bitext_size(len(pairs))
    pairs = without_slipped_pairs(pairs)
    target = engine.embed(retriever, pairs["text"].to_list())
    source = engine.embed(retriever, pairs["text_b"].to_list())
    return fit_procrustes(target, source)


def warn_of_small_pool(k: int, pool: pl.DataFrame) -> None:
    if k > len(pool):
        log.warning("k = %d is larger than the pool, so all its %d rows are used.", k, len(pool))
