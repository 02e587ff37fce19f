"""The memory of the job that collects a corpus's shards into predictions.parquet."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.inputs import public_rows, scratch
from benchmarks.timing import Work, timed
from parc.analysis.metrics import CELL, PREDICTIONS
from parc.tasks.settings import TaskSettings
from parc.workflow.settings.results import Aggregate
from parc.workflow.stages import aggregate
from parc.workflow.stages.job import Job

SHARD = 20_000
CELL_OF_CORPUS = {"task": "news", "language": "ceb", "method": "auto"}


def collect(folder: Path, shards: int) -> Work:
    """One file stands for every shard, under as many names."""
    tables = [folder / f"{number}.parquet" for number in range(shards)]
    for table in tables:
        if not table.exists():
            table.hardlink_to(folder / "shard.parquet")
    task = TaskSettings("classification", ["a", "b"], pair=False, other=None)
    settings = Aggregate(tables=list(map(str, tables)), cells=[CELL_OF_CORPUS], tasks={"news": task})
    return lambda: aggregate.run(settings, Job([folder / "metrics.tsv", folder / "predictions.parquet"]))


def run() -> None:
    texts = public_rows("ag_news", "pool", ["ceb", "en"]).head(SHARD).select("id", "text")
    cell = [pl.lit(value, CELL[axis]).alias(axis) for axis, value in CELL_OF_CORPUS.items()]
    confidences = np.random.default_rng(0).random(len(texts), np.float32)
    shard = texts.with_columns(*cell, prediction=pl.lit("a"), confidence=confidences)
    print(f"\nCollecting predictions\n  {'rows':>10}{'seconds':>9}{'peak MB':>9}")
    with scratch() as folder:
        pl.concat([pl.DataFrame(schema=PREDICTIONS), shard], how="diagonal").write_parquet(folder / "shard.parquet")
        for shards in (25, 250):
            timing = timed(collect, folder, shards)
            print(f"  {shards * len(shard):10,}{timing.seconds:9.1f}{timing.megabytes:9.0f}")
