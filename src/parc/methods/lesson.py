"""What a method that is fitted once learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

from parc.methods.problem import Pool


@dataclass(frozen=True)
class Lesson:
    pool: Pool  # may have no rows
    descriptions: Sequence[str]  # one a class
    encoder: str | None  # None for the two that auto joins
    pair: bool
