"""Label many rows quickly: a student answers for a fitted method, its teacher, and sends the hardest rows on."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from parc.datasets.rows import over_all_rows, usable
from parc.estimators.fitted import FittedMethod
from parc.methods.checked_labels import positions_in, with_checked_labels
from parc.methods.student import Student
from parc.progress import progress
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

TEACHER = "teacher"
STUDENT = "student"
SENT_ON = 0.02  # the share of rows that go on to the teacher, at most
FEWEST_TAUGHT = 150  # distinct texts
RETESTED = 400  # rows of a new file, on which a saved student is held against its teacher
MOST_DECLINE = 0.05  # in their agreement there
LOW_AGREEMENT = 0.75
LEAST_LEAD = 0.5  # over always giving the teacher's commonest answer, as a share of the way to full agreement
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
        """`drawn` is a shuffled sample of `all_rows` with a text. None if the teacher may as well label them all.

        The teacher labels up to `taught_rows` of the sample. The others show which rows the student is least sure of.
        """
        rows = drawn.unique("text", keep="first", maintain_order=True).head(taught_rows)
        if teacher.student and len(rows):
            retested = rows.head(RETESTED)
            answers = _teachers_answers(teacher, retested)
            if _still_agrees(teacher, retested, answers):
                return cls._of(teacher, drawn, retested, answers, all_rows)
        is_unchecked = positions_in(teacher.state.checked, rows) < 0
        if all_rows <= taught_rows or is_unchecked.sum() < FEWEST_TAUGHT:
            log.info("There are too few different texts for a student to save time, so the teacher labels them.")
            return None
        answers = _teachers_answers(teacher, rows)
        student = _new_student(teacher.task, rows["text"].filter(is_unchecked), answers.filter(is_unchecked))
        return cls._of(replace(teacher, student=student), drawn, rows, answers, all_rows)

    @classmethod
    def _of(
        cls, teacher: FittedMethod, drawn: pl.DataFrame, answered: pl.DataFrame, answers: pl.DataFrame, all_rows: int
    ) -> Self:
        student = Student.from_arrays(teacher.student)
        others = drawn.filter(positions_in(answered, drawn) < 0)
        confidences = _students_answers(teacher.task, student, others["text"])["confidence"]
        least_confidence = confidences.quantile(SENT_ON, "higher") or 0
        return cls(teacher, student, answered, answers, least_confidence, int(SENT_ON * all_rows))

    def predict(self, rows: pl.DataFrame) -> pl.DataFrame:
        """As the teacher's, with whom each row is `labelled_by`. What only the teacher can tell is otherwise null."""
        queries = usable(rows)
        ours = _students_answers(self.teacher.task, self.student, queries["text"])
        among_answered = positions_in(self.answered, queries)
        same_language = self.answered["language"].gather(among_answered.clip(0)).eq_missing(queries["language"])
        is_answered = (among_answered >= 0) & same_language.to_numpy()
        is_asked = np.zeros(len(queries), bool)
        is_asked[self._least_sure(ours["confidence"].to_numpy(), ~is_answered)] = True
        is_ours = ~is_answered & ~is_asked

        parts = [
            self.answers[among_answered[is_answered]].with_columns(labelled_by=pl.lit(TEACHER)),
            self._with_checked_labels(queries.filter(is_ours), ours.filter(is_ours)).with_columns(
                labelled_by=pl.lit(STUDENT)
            ),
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

    def _with_checked_labels(self, rows: pl.DataFrame, guesses: pl.DataFrame) -> pl.DataFrame:
        """A checked row has the guess that it would have had unchecked, so that a summary measures the student too."""
        checked = self.teacher.state.checked
        if checked.is_empty():
            return guesses
        table = guesses.with_columns(checked=False, guess="prediction", guess_confidence="confidence")
        return with_checked_labels(self.teacher.task, checked, positions_in(checked, rows), table)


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
    probabilities = np.column_stack([answers[f"p_{label}"] for label in task.classes])
    student, held_out = Student.fit(task, texts, probabilities)
    agreement = _agreement(task.decode(held_out), answers, "held-out rows")
    if _is_low(agreement, answers):
        log.warning("That is low, so the student's labels may be much worse. Leave out --fast, or raise --fast-rows.")
    return student.arrays() | {"agreement": np.array(agreement)}


def _still_agrees(teacher: FittedMethod, rows: pl.DataFrame, answers: pl.DataFrame) -> bool:
    """A student knows only texts like those that it learnt from."""
    ours = _students_answers(teacher.task, Student.from_arrays(teacher.student), rows["text"])
    agreement = _agreement(ours, answers, "rows of this input")
    earlier = float(teacher.student["agreement"])
    if agreement >= earlier - MOST_DECLINE and not _is_low(agreement, answers):
        return True
    log.info("That is too little (it was %.1f%% when it was taught), so the saved student is not used.", 100 * earlier)
    return False


def _agreement(ours: pl.DataFrame, teachers: pl.DataFrame, rows: str) -> float:
    """It is logged too."""
    agreement = float((ours["prediction"] == teachers["prediction"]).to_numpy().mean())
    log.info("The student agrees with its teacher on %.1f%% of %s %s.", 100 * agreement, f"{len(ours):,}", rows)
    return agreement


def _is_low(agreement: float, teachers: pl.DataFrame) -> bool:
    commonest = teachers["prediction"].unique_counts().to_numpy().max() / len(teachers)
    return agreement < max(LOW_AGREEMENT, commonest + LEAST_LEAD * (1 - commonest))
