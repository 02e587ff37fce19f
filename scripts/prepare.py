"""Run one prepare job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.prepare import prepare

if __name__ == "__main__":
    run(prepare)
