"""A bitext, to its words and the links between them."""

import polars as pl

from parc.alignment.texts import align_texts
from parc.alignment.word_links import Aligner
from parc.datasets.rows import as_typed, write_table
from parc.datasets.words.segmentation import split_words
from parc.workflow.settings.retrieval import AlignWords
from parc.workflow.stages.job import Job
from parc.workflow.stages.tables import bitext_pairs


def run(settings: AlignWords, job: Job) -> None:
    rows = as_typed(bitext_pairs(settings.bitext))
    aligner = Aligner.of(job.engine, settings.model)
    pairs = align_texts(rows["text", "text_b"].rows(), split_words, aligner, job.engine)
    write_table(rows.select("id").hstack(pl.DataFrame([pair._asdict() for pair in pairs])), job.output)
