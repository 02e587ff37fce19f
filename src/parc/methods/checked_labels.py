"""A row that a person labelled keeps that label. The method's own guess goes beside it."""

import numpy as np
import polars as pl

from parc.datasets.rows import SAME_TEXT
from parc.methods.base import HELD_OUT_ROWS, State
from parc.tasks.base import Scores, Task


def positions_in(checked: pl.DataFrame, rows: pl.DataFrame) -> np.ndarray:
    """For each row, that of the last checked row with its text; or -1."""
    positions = checked.select(SAME_TEXT).with_row_index("position").unique(["text", "text_b"], keep="last")
    found = rows.select(SAME_TEXT).join(
        positions, on=["text", "text_b"], how="left", nulls_equal=True, maintain_order="left"
    )
    return found["position"].cast(pl.Int64).fill_null(-1).to_numpy()


def decode_with_checked_labels(task: Task, state: State, rows: pl.DataFrame, scores: Scores) -> pl.DataFrame:
    """The task's columns, with `checked`, `guess` and `guess_confidence`.

    A guess is null if the method has learnt from that row and cannot set it aside.
    """
    guesses = task.decode(scores)
    table = guesses.with_columns(checked=False, guess="prediction", guess_confidence="confidence")
    if state.checked.is_empty():
        return table
    positions = positions_in(state.checked, rows)
    is_checked = positions >= 0
    is_learnt = np.zeros(len(rows), bool)
    if HELD_OUT_ROWS in state.arrays:
        is_learnt = is_checked & ~np.isin(positions, state.arrays[HELD_OUT_ROWS])
    table = table.with_columns(pl.when(pl.Series(~is_learnt)).then(pl.col("guess", "guess_confidence")).name.keep())
    return with_checked_labels(task, state.checked, positions, table)


def with_checked_labels(task: Task, checked: pl.DataFrame, positions: np.ndarray, table: pl.DataFrame) -> pl.DataFrame:
    """A table of answers, with the person's wherever a row has a position among the `checked`."""
    answers = task.decode_labels(checked)[positions.clip(0)]
    marks = pl.Series(positions >= 0) & answers["prediction"].is_not_null()
    replaced = [name for name in answers.columns if name in table]
    return table.with_columns(
        *(pl.when(marks).then(answers[name]).otherwise(name).alias(name) for name in replaced), checked=marks
    )
