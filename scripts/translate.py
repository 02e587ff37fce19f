"""Run one translate job. Arguments: its job file, and its log."""

from parc.stages.job import run

if __name__ == "__main__":
    run("parc.stages.translate", "translate")
