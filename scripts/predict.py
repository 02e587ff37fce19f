"""Run one predict job. Arguments: its job file, and its log."""

from parc.stages.job import run
from parc.stages.predict import predict

if __name__ == "__main__":
    run(predict)
