"""A checkpoint, to a standard model folder."""

from parc.storage.arrays import read_arrays
from parc.tasks.kinds import task_from
from parc.training.export import export_model
from parc.workflow.settings.learning import ExportModel
from parc.workflow.stages.job import Job


def run(settings: ExportModel, job: Job) -> None:
    trained = job.engine.with_checkpoint(settings.base, read_arrays(settings.checkpoint))
    export_model(job.engine.model(trained), job.output, task_from(settings.task))
