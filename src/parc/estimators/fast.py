"""Label many rows quickly: a student answers for a fitted method, its teacher, and sends the hardest rows on."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from parc.datasets.rows import over_all_rows, usable
from parc.estimators.fitted import FittedMethod
from parc.methods import teaching
from parc.methods.checked_labels import positions_in, with_checked_labels
from parc.methods.student import Student
from parc.methods.teaching import STUDENT, TEACHER, HardRows, students_answers, teachers_answers

RETESTED = 400  # rows of a new file, on which a saved student is held against its teacher
MOST_DECLINE = 0.05  # in their agreement there

log = logging.getLogger(__name__)


@dataclass
class FastMethod:
    teacher: FittedMethod  # with the student's arrays, to be saved
    student: Student
    answered: pl.DataFrame  # rows that the teacher has labelled already
    answers: pl.DataFrame  # its table for them
    hard_rows: HardRows

    @classmethod
    def taught(cls, teacher: FittedMethod, drawn: pl.DataFrame, taught_rows: int, all_rows: int) -> Self | None:
        """`drawn` is a shuffled sample of `all_rows` with a text. None if the teacher may as well label them all.

        The teacher labels up to `taught_rows` of the sample. The others show which rows the student is least sure of.
        """
        rows = drawn.unique("text", keep="first", maintain_order=True).head(taught_rows)
        if teacher.student and len(rows):
            retested = rows.head(RETESTED)
            answers = teachers_answers(teacher.predict, retested)
            if _still_agrees(teacher, retested, answers):
                return cls._of(teacher, drawn, retested, answers, all_rows)
        is_unchecked = positions_in(teacher.state.checked, rows) < 0
        if all_rows <= taught_rows or is_unchecked.sum() < teaching.FEWEST_TAUGHT:
            log.info(teaching.TOO_FEW)
            return None
        answers = teachers_answers(teacher.predict, rows)
        remedy = "Leave out --fast, or raise --fast-rows."
        student = teaching.new_student(
            teacher.task, rows["text"].filter(is_unchecked), answers.filter(is_unchecked), remedy
        )
        return cls._of(replace(teacher, student=student), drawn, rows, answers, all_rows)

    @classmethod
    def _of(
        cls, teacher: FittedMethod, drawn: pl.DataFrame, answered: pl.DataFrame, answers: pl.DataFrame, all_rows: int
    ) -> Self:
        student = Student.from_arrays(teacher.student)
        others = drawn.filter(positions_in(answered, drawn) < 0)
        least_confidence = teaching.least_confidence(teacher.task, student, others["text"])
        return cls(teacher, student, answered, answers, HardRows(least_confidence, int(teaching.SENT_ON * all_rows)))

    def predict(self, rows: pl.DataFrame) -> pl.DataFrame:
        """As the teacher's, with whom each row is `labelled_by`. What only the teacher can tell is otherwise null."""
        queries = usable(rows)
        ours = students_answers(self.teacher.task, self.student, queries["text"])
        among_answered = positions_in(self.answered, queries)
        same_language = self.answered["language"].gather(among_answered.clip(0)).eq_missing(queries["language"])
        is_answered = (among_answered >= 0) & same_language.to_numpy()
        is_asked = self.hard_rows.among(ours["confidence"].to_numpy(), ~is_answered)
        is_ours = ~is_answered & ~is_asked

        parts = [
            (is_answered, self.answers[among_answered[is_answered]], TEACHER),
            (is_ours, self._with_checked_labels(queries.filter(is_ours), ours.filter(is_ours)), STUDENT),
        ]
        if is_asked.any():
            parts.append((is_asked, self.teacher.predict(queries.filter(is_asked)), TEACHER))
        return over_all_rows(teaching.interleaved(parts), rows)

    def _with_checked_labels(self, rows: pl.DataFrame, guesses: pl.DataFrame) -> pl.DataFrame:
        """A checked row has the guess that it would have had unchecked, so that a summary measures the student too."""
        checked = self.teacher.state.checked
        if checked.is_empty():
            return guesses
        table = guesses.with_columns(checked=False, guess="prediction", guess_confidence="confidence")
        return with_checked_labels(self.teacher.task, checked, positions_in(checked, rows), table)


def _still_agrees(teacher: FittedMethod, rows: pl.DataFrame, answers: pl.DataFrame) -> bool:
    """A student knows only texts like those that it learnt from."""
    ours = students_answers(teacher.task, Student.from_arrays(teacher.student), rows["text"])
    agreement = teaching.agreement(ours, answers, "rows of this input")
    earlier = float(teacher.student["agreement"])
    if agreement >= earlier - MOST_DECLINE and not teaching.is_low(agreement, answers):
        return True
    log.info("That is too little (it was %.1f%% when it was taught), so the saved student is not used.", 100 * earlier)
    return False
