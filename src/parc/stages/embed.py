"""One shard of a pool or a test set, to unit vectors."""

import polars as pl

from parc.datasets.rows import joined, read_shard, usable, write_table
from parc.stages.engine import engine_of
from parc.stages.job import Work


def embed(work: Work) -> None:
    rows = usable(read_shard(**work["rows"]))
    shard, texts = rows.select("id"), joined(rows).to_list()
    with engine_of(work) as engine:
        if texts:
            shard = shard.with_columns(embedding=pl.Series(engine.embed(work["model"], texts)))
            engine.unknown_rate(work["model"], texts, work["rows"]["rows"])
    write_table(shard, work.output)
