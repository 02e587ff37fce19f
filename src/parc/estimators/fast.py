"""Label many rows quickly: a student answers for a fitted method, its teacher, and sends the hardest rows on."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from parc.datasets.rows import over_all_rows, usable
from parc.estimators.fitted import FittedMethod
from parc.methods.checked_labels import positions_in
from parc.methods.student import Student
from parc.progress import progress
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

TEACHER = "teacher"
STUDENT = "student"
SENT_ON = 0.02  # the share of rows that go on to the teacher, at most
HELD_OUT = 1 / 8  # of the teacher's rows
FEWEST_TAUGHT = 80  # distinct texts
RETESTED = 400  # rows of a new file, on which a saved student is held against its teacher
MOST_DECLINE = 0.05  # in their agreement there
LOW_AGREEMENT = 0.75
BLOCK_ROWS = 512  # that the teacher labels between two steps of the progress bar

log = logging.getLogger(__name__)


@dataclass
class FastMethod:
    teacher: FittedMethod  # with the student's arrays, to be saved
    student: Student
    answered: pl.DataFrame  # rows that the teacher has labelled already
    answers: pl.DataFrame  # its table for them
    least_confidence: float  # of a row that the student keeps
    allowance: int  # how many more rows may be sent on

    @classmethod
    def taught(cls, teacher: FittedMethod, drawn: pl.DataFrame, taught_rows: int, all_rows: int) -> Self | None:
        """`drawn` is a random sample of `all_rows`, in random order. None if the teacher may as well label them all.

        The teacher labels up to `taught_rows` of the sample. The others show which rows the student is least sure of.
        """
        drawn = usable(drawn)
        rows = drawn.unique("text", keep="first", maintain_order=True).head(taught_rows)
        answers = None
        if teacher.student and len(rows):
            answers = _teachers_answers(teacher, rows.head(RETESTED))
            if not _still_agrees(teacher, rows.head(RETESTED), answers):
                teacher = replace(teacher, student={})
        if not teacher.student:
            if all_rows <= taught_rows or len(rows) < FEWEST_TAUGHT:
                log.info("There are too few different texts for a student to save time, so the teacher labels them.")
                return None
            answers = _teachers_answers(teacher, rows)
            teacher = replace(teacher, student=_new_student(teacher.task, rows["text"], answers))
        if answers is None:
            return None

        student = Student.from_arrays(teacher.student)
        answered = rows.head(len(answers))
        others = drawn.filter(positions_in(answered, drawn) < 0)
        confidences = _students_answers(teacher.task, student, others["text"])["confidence"]
        least_confidence = confidences.quantile(SENT_ON, "higher") or 0
        return cls(teacher, student, answered, answers, least_confidence, int(SENT_ON * all_rows))

    def predict(self, rows: pl.DataFrame) -> pl.DataFrame:
        """As the teacher's, with whom each row is `labelled_by`. What only the teacher can tell is otherwise null."""
        queries = usable(rows)
        ours = _students_answers(self.teacher.task, self.student, queries["text"])
        among_answered = positions_in(self.answered, queries)
        is_answered = among_answered >= 0
        is_asked = ~is_answered & (positions_in(self.teacher.state.checked, queries) >= 0)
        is_asked[self._least_sure(ours["confidence"].to_numpy(), ~is_answered & ~is_asked)] = True
        is_ours = ~is_answered & ~is_asked

        parts = [
            self.answers[among_answered[is_answered]].with_columns(labelled_by=pl.lit(TEACHER)),
            self._with_teachers_columns(ours.filter(is_ours)).with_columns(labelled_by=pl.lit(STUDENT)),
        ]
        if is_asked.any():
            parts.append(self.teacher.predict(queries.filter(is_asked)).with_columns(labelled_by=pl.lit(TEACHER)))
        positions = np.concatenate([np.flatnonzero(marks) for marks in (is_answered, is_ours, is_asked)])
        return over_all_rows(pl.concat(parts, how="diagonal")[positions.argsort()], rows)

    def _least_sure(self, confidences: np.ndarray, may_be_sent: np.ndarray) -> np.ndarray:
        """Their positions. They use up the allowance."""
        unsure = np.flatnonzero(may_be_sent & (confidences < self.least_confidence))
        sent = unsure[confidences[unsure].argsort(kind="stable")[: self.allowance]]
        self.allowance -= len(sent)
        return sent

    def _with_teachers_columns(self, table: pl.DataFrame) -> pl.DataFrame:
        if "checked" not in self.answers:
            return table
        return table.with_columns(checked=False, guess="prediction", guess_confidence="confidence")


def _teachers_answers(teacher: FittedMethod, rows: pl.DataFrame) -> pl.DataFrame:
    parts = []
    with progress("rows for the student", len(rows)) as bar:
        for block in rows.iter_slices(BLOCK_ROWS):
            parts.append(teacher.predict(block))
            bar.update(len(block))
    return pl.concat(parts)


def _students_answers(task: Task, student: Student, texts: pl.Series) -> pl.DataFrame:
    scores = student.scores(task, texts)
    return task.decode(scores).drop("copied").with_columns(shortened=pl.Series(scores.shortened, dtype=pl.Boolean))


def _new_student(task: Task, texts: pl.Series, answers: pl.DataFrame) -> Arrays:
    """It is calibrated and judged on held-out rows, and then learns from those too."""
    probabilities = np.column_stack([answers[f"p_{label}"] for label in task.classes])
    held_out = int(HELD_OUT * len(texts))
    first = Student.fit(texts[held_out:], probabilities[held_out:])
    first = first.calibrated(task, texts[:held_out], probabilities[:held_out])
    agreement = _agreement(task, first, texts[:held_out], answers[:held_out])
    student = replace(Student.fit(texts, probabilities), mix=first.mix)
    if agreement < LOW_AGREEMENT:
        log.warning("That is low, so the student's labels may be much worse. Leave out --fast, or raise --fast-rows.")
    return student.arrays() | {"agreement": np.array(agreement)}


def _still_agrees(teacher: FittedMethod, rows: pl.DataFrame, answers: pl.DataFrame) -> bool:
    """A student knows only texts like those that it learnt from."""
    agreement = _agreement(teacher.task, Student.from_arrays(teacher.student), rows["text"], answers)
    earlier = float(teacher.student["agreement"])
    if agreement >= earlier - MOST_DECLINE:
        return True
    log.info("On the file that it learnt from it was %.1f%%, so the saved student is not used.", 100 * earlier)
    return False


def _agreement(task: Task, student: Student, texts: pl.Series, answers: pl.DataFrame) -> float:
    """It is logged too."""
    agrees = _students_answers(task, student, texts)["prediction"] == answers["prediction"]
    agreement = agrees.sum() / len(texts)
    log.info("The student agrees with its teacher on %.1f%% of %s held-out rows.", 100 * agreement, f"{len(texts):,}")
    return agreement
