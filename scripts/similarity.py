"""Run one similarity job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.similarity import similarity

if __name__ == "__main__":
    run(similarity)
