"""Procrustes as an option of retrieval."""

import polars as pl

from parc.alignment.procrustes import align
from parc.errors import ParcError
from parc.models.engine import Engine
from parc.storage.arrays import Arrays

FEWEST = 20  # with fewer, the centres would be those of a few topics and not of the languages


def alignment_from(engine: Engine, encoder: str, pairs: pl.DataFrame) -> Arrays:
    """`text` is in the queries' language, and `text_b` is the same sentence in the pool's."""
    if len(pairs) < FEWEST:
        raise ParcError(
            f"The bitext has {len(pairs)} pairs of sentences. Give it at least {FEWEST}, and best hundreds."
        )
    return align(engine.embed(encoder, pairs["text"].to_list()), engine.embed(encoder, pairs["text_b"].to_list()))
