"""Teach a student from a teacher's answers, and share rows out between the two."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from parc.methods.student import Student
from parc.progress import progress
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

TEACHER = "teacher"
STUDENT = "student"
TAUGHT_ROWS = 8000
DRAWN_PER_TAUGHT = 2  # some rows are repeated, and others must be new to the student
SENT_ON = 0.02  # the share of rows that go on to the teacher, at most
FEWEST_TAUGHT = 150  # distinct texts
LOW_AGREEMENT = 0.75
LEAST_LEAD = 0.5  # over always giving the teacher's commonest answer, as a share of the way to full agreement
BLOCK_ROWS = 512  # that the teacher labels between two steps of the progress bar
TOO_FEW = "There are too few different texts for a student to save time, so the teacher labels them."

Teacher = Callable[[pl.DataFrame], pl.DataFrame]  # from rows to a table of answers

log = logging.getLogger(__name__)


@dataclass
class HardRows:
    """Chooses the rows that a student sends on to its teacher."""

    least_confidence: float  # of a row that the student keeps
    allowance: int  # how many more rows may be sent on

    def among(self, confidences: np.ndarray, may_be_sent: np.ndarray) -> np.ndarray:
        """Marks them. They use up the allowance."""
        unsure = np.flatnonzero(may_be_sent & (confidences < self.least_confidence))
        sent = unsure[confidences[unsure].argsort(kind="stable")[: self.allowance]]
        self.allowance -= len(sent)
        return np.isin(np.arange(len(confidences)), sent)


def teachers_answers(teacher: Teacher, rows: pl.DataFrame) -> pl.DataFrame:
    parts = []
    with progress("rows for the student", len(rows)) as bar:
        for block in rows.iter_slices(BLOCK_ROWS):
            parts.append(teacher(block))
            bar.update(len(block))
    return pl.concat(parts)


def students_answers(task: Task, student: Student, texts: pl.Series) -> pl.DataFrame:
    scores = student.scores(task, texts)
    return task.decode(scores).drop("copied").with_columns(shortened=pl.Series(scores.shortened, dtype=pl.Boolean))


def new_student(task: Task, texts: pl.Series, answers: pl.DataFrame, remedy: str) -> Arrays:
    """`remedy` is for a student that agrees too seldom."""
    probabilities = np.column_stack([answers[f"p_{label}"] for label in task.classes])
    student, held_out = Student.fit(task, texts, probabilities)
    found = agreement(task.decode(held_out), answers, "held-out rows")
    if is_low(found, answers):
        log.warning("A student that agrees on only %.0f%% of rows may label them much worse. %s", 100 * found, remedy)
    return student.arrays() | {"agreement": np.array(found)}


def least_confidence(task: Task, student: Student, new_texts: pl.Series) -> float:
    """Of a row that the student keeps. It has not learnt from these texts."""
    return students_answers(task, student, new_texts)["confidence"].quantile(SENT_ON, "higher") or 0


def agreement(ours: pl.DataFrame, teachers: pl.DataFrame, rows: str) -> float:
    """It is logged too."""
    found = float((ours["prediction"] == teachers["prediction"]).to_numpy().mean())
    log.info("The student agrees with its teacher on %.1f%% of %s %s.", 100 * found, f"{len(ours):,}", rows)
    return found


def is_low(agreement: float, teachers: pl.DataFrame) -> bool:
    commonest = teachers["prediction"].unique_counts().to_numpy().max() / len(teachers)
    return agreement < max(LOW_AGREEMENT, commonest + LEAST_LEAD * (1 - commonest))


def interleaved(parts: Sequence[tuple[np.ndarray, pl.DataFrame, str]]) -> pl.DataFrame:
    """Each part has marks for some of the rows, the answers for those, and whom they are `labelled_by`."""
    tables = [answers.with_columns(labelled_by=pl.lit(who)) for _, answers, who in parts]
    positions = np.concatenate([np.flatnonzero(marks) for marks, _, _ in parts])
    return pl.concat(tables, how="diagonal")[positions.argsort()]
