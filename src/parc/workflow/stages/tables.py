"""Read the tables that several stages take."""

import polars as pl

from parc.datasets.rows import joined, read_shard, read_table, usable
from parc.workflow.settings import Bitext, Shard


def shard_rows(shard: Shard) -> pl.DataFrame:
    return read_shard(shard.path, shard.start, shard.length)


def bitext_pairs(bitext: Bitext) -> pl.DataFrame:
    target = usable(read_table(bitext.target))
    if bitext.source is None:
        return target
    source = usable(read_table(bitext.source))
    sides = target.select("id", text=joined(target)), source.select("id", text_b=joined(source))
    return sides[0].join(sides[1], on="id", maintain_order="left")
