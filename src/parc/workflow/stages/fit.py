"""Learn from a task's pool, once for all its languages."""

from pathlib import Path

import polars as pl

from parc.datasets.rows import read_table, usable, write_table
from parc.methods import core
from parc.methods.data import TrainingData, no_rows
from parc.methods.registry import STEPS, find_methods_in, method_named
from parc.storage.arrays import write_arrays
from parc.storage.checkpoint_store import share_with_cache
from parc.tasks.kinds import task_from
from parc.training.checkpoints import is_checkpoint
from parc.workflow.settings.learning import Fit, SilverSet
from parc.workflow.stages.dictionaries import dictionary_from
from parc.workflow.stages.job import Job
from parc.workflow.stages.tables import bitext_pairs


def run(settings: Fit, job: Job) -> None:
    find_methods_in(*settings.method_folders)
    method = STEPS.get(settings.method) or method_named(settings.method, settings.task.kind)
    task = task_from(settings.task)
    data = TrainingData(
        pool=usable(read_table(settings.pool)) if settings.pool else no_rows(),
        descriptions=settings.descriptions,
        other=settings.task.other,
        silver=pl.concat([no_rows(), *map(_silver_rows, settings.silver)]),
        bitext=bitext_pairs(settings.bitext) if settings.bitext else None,
        dictionary=dictionary_from(settings.dictionaries, settings.public_dictionaries),
    )
    test_sets = [usable(read_table(path)) for path in settings.test_sets]
    state = core.fit(method, task, data, method.Params(**settings.params), job.engine, test_sets)
    job.require_only(settings.models)
    arrays_path, pool_path = job.outputs
    write_arrays(state.arrays, arrays_path)
    if job.runtime.cache and is_checkpoint(state.arrays):
        share_with_cache(arrays_path, Path(job.runtime.cache, "checkpoints"))
    write_table(state.pool, pool_path)


def _silver_rows(silver: SilverSet) -> pl.DataFrame:
    rows = usable(read_table(silver.path))
    if silver.parallel:
        return rows.with_columns(source_id="id")
    return rows
