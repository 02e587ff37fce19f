"""Read the tables that several stages take."""

import polars as pl

from parc.datasets.rows import as_typed, joined, read_shard, read_table, usable
from parc.workflow.settings.base import Bitext, Shard


def shard_rows(shard: Shard) -> pl.DataFrame:
    return read_shard(shard.path, shard.start, shard.length)


def bitext_pairs(bitext: Bitext) -> pl.DataFrame:
    target = usable(read_table(bitext.target))
    if bitext.source is None:
        return target
    source = usable(read_table(bitext.source))
    first = target.select("id", text=joined(target), typed=joined(as_typed(target)))
    second = source.select("id", text_b=joined(source), typed_b=joined(as_typed(source)))
    return first.join(second, on="id", maintain_order="left")
