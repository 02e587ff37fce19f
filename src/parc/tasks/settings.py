"""A task as plain values, for a job's stamp. Every job imports this, so it imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TaskSettings:
    kind: str
    classes: list[str]
    pair: bool
    other: str | None = None  # the class of the rows that fit none of the rest
