"""Run one translate job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.translate import translate

if __name__ == "__main__":
    run(translate)
