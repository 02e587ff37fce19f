"""What a method that is fitted once learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from parc.datasets.rows import make_rows
from parc.methods.problem import Pool
from parc.methods.switching import Dictionary
from parc.training.config import TrainingConfig


@dataclass(frozen=True)
class Lesson:
    pool: Pool  # may have no rows
    descriptions: Sequence[str]  # one a class
    encoder: str | None  # None for the two that auto joins
    pair: bool
    model: str = "mbert"  # this and the rest are for the methods that fine-tune
    regime: TrainingConfig = TrainingConfig()
    # Rows in other languages. An id is that of the pool row that the row translates, and null if there is none.
    silver: pl.DataFrame = field(default_factory=lambda: make_rows([]))
    dictionary: Dictionary = field(default_factory=dict)
