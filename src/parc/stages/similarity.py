"""Pairs of languages, to similarity.tsv."""

from parc.analysis.similarity import similarities
from parc.datasets.rows import write_tsv
from parc.stages.job import Work


def similarity(work: Work) -> None:
    write_tsv(similarities(work["pairs"]), work.output)
