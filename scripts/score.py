"""Run one score job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.score import score

if __name__ == "__main__":
    run(score)
