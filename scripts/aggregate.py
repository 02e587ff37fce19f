"""Run one aggregate job. Arguments: its job file, and its log."""

from parc.stages.job import run

if __name__ == "__main__":
    run("parc.stages.aggregate", "aggregate")
