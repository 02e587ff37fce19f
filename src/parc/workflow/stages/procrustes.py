"""A bitext, to the rotation that takes a language's embeddings to the pool's."""

from parc.methods.ranking import alignment_from
from parc.storage.arrays import write_arrays
from parc.workflow.settings.retrieval import Procrustes
from parc.workflow.stages.job import Job
from parc.workflow.stages.tables import bitext_pairs


def run(settings: Procrustes, job: Job) -> None:
    write_arrays(alignment_from(job.engine, settings.retriever, bitext_pairs(settings.bitext)), job.output)
