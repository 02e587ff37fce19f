"""Run one report job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.report import report

if __name__ == "__main__":
    run(report)
