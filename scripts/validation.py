"""Run one validation job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.validate import validation

if __name__ == "__main__":
    run(validation)
