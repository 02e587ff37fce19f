"""Test sets and their translations, to encoders.tsv."""

from parc.analysis.encoder_analysis import analyse_encoders
from parc.datasets.rows import write_tsv
from parc.workflow.settings.results import Encoders
from parc.workflow.stages.job import Job


def run(settings: Encoders, job: Job) -> None:
    write_tsv(analyse_encoders(job.engine, settings.studies), job.output)
