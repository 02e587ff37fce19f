"""Run one validate job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.validate import validate

if __name__ == "__main__":
    run(validate)
