"""A bitext, to its words and the links between them."""

import polars as pl

from parc.alignment.word_links import Aligner, as_pharaoh
from parc.datasets.rows import as_typed, write_table
from parc.datasets.words.segmentation import split_words
from parc.datasets.words.sentences import as_read
from parc.workflow.settings import AlignWords
from parc.workflow.stages.job import Job
from parc.workflow.stages.tables import bitext_pairs


def run(settings: AlignWords, job: Job) -> None:
    rows = as_typed(bitext_pairs(settings.bitext))
    words = [split_words(text) for text in rows["text"]]
    words_b = [split_words(text) for text in rows["text_b"]]
    read = [(list(map(as_read, one)), list(map(as_read, other))) for one, other in zip(words, words_b, strict=True)]
    links = map(as_pharaoh, Aligner.of(job.engine, settings.model).links(job.engine, read))
    write_table(pl.DataFrame({"id": rows["id"], "words": words, "words_b": words_b, "links": list(links)}), job.output)
