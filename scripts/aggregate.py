"""Run one aggregate job. Arguments: its job file, and its log."""

from parc.stages.aggregate import aggregate
from parc.stages.job import run

if __name__ == "__main__":
    run(aggregate)
