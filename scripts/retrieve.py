"""Run one retrieve job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.retrieve import retrieve

if __name__ == "__main__":
    run(retrieve)
