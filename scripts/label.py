"""Run one label job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.label import label

if __name__ == "__main__":
    run(label)
