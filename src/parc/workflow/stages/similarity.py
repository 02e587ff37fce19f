"""Pairs of languages, to similarity.tsv."""

from parc.analysis.similarity import similarities
from parc.datasets.rows import write_tsv
from parc.workflow.settings.results import Similarity
from parc.workflow.stages.job import Job


def run(settings: Similarity, job: Job) -> None:
    write_tsv(similarities(settings.pairs), job.output)
