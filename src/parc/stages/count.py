"""The methods that only count labels."""

from parc.datasets.rows import write_table
from parc.methods.counting import COUNTING
from parc.stages.answers import answer_all
from parc.stages.job import Work


def count(work: Work) -> None:
    write_table(answer_all(work, COUNTING), work.output)
