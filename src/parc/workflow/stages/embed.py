"""One shard of a pool or a test set, to unit vectors."""

import polars as pl

from parc.datasets.rows import joined, usable, write_table
from parc.workflow.settings.retrieval import Embed
from parc.workflow.stages.job import Job
from parc.workflow.stages.tables import shard_rows


def run(settings: Embed, job: Job) -> None:
    rows = usable(shard_rows(settings.rows))
    texts = joined(rows).to_list()
    table = rows.select("id")
    if texts:
        table = table.with_columns(embedding=pl.Series(job.engine.embed(settings.retriever, texts)))
        job.engine.unknown_rate(settings.retriever, texts, settings.rows.path)
    write_table(table, job.output)
