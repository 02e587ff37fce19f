"""A method's answers on a sample of a corpus, to a student that all of the corpus's shards use."""

import logging

import numpy as np
import polars as pl

from parc.datasets.rows import SCHEMA, usable
from parc.methods import teaching
from parc.methods.student import Student
from parc.storage.arrays import Arrays, write_arrays
from parc.tasks.base import Task
from parc.workflow.settings.predictions import Teach
from parc.workflow.stages.job import Job
from parc.workflow.stages.predict import LEAST_CONFIDENCE, Predictor

log = logging.getLogger(__name__)


def run(settings: Teach, job: Job) -> None:
    predictor = Predictor(settings, job)
    (sweep,) = settings.sweeps
    (test,) = sweep.queries
    drawn = _drawn(test.rows.path, teaching.DRAWN_PER_TAUGHT * teaching.TAUGHT_ROWS)
    write_arrays(_student(predictor.task, predictor.teacher(sweep, test), drawn), job.output)


def _drawn(path: str, count: int) -> pl.DataFrame:
    """At random, and shuffled. The other rows are never all in memory."""
    rows = pl.scan_parquet(path, glob=False)
    size = rows.select(pl.len()).collect().item()
    positions = np.random.default_rng(0).choice(size, min(size, count), replace=False)
    drawn = rows.with_row_index("position").filter(pl.col("position").is_in(positions.tolist()))
    return usable(drawn.select(*SCHEMA).collect(engine="streaming").sample(fraction=1, shuffle=True, seed=0))


def _student(task: Task, teacher: teaching.Teacher, drawn: pl.DataFrame) -> Arrays:
    """Empty if the teacher may as well label every row."""
    rows = drawn.unique("text", keep="first", maintain_order=True).head(teaching.TAUGHT_ROWS)
    if len(drawn) <= teaching.TAUGHT_ROWS or len(rows) < teaching.FEWEST_TAUGHT:
        log.info(teaching.TOO_FEW)
        return {}
    answers = teaching.teachers_answers(teacher, rows)
    arrays = teaching.new_student(task, rows["text"], answers, remedy="Leave out `fast`.")
    others = drawn.join(rows, on="text", how="anti")["text"]
    least = teaching.least_confidence(task, Student.from_arrays(arrays), others)
    return arrays | {LEAST_CONFIDENCE: np.array(least)}
