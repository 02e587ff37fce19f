"""What a method needs to know of the kind of answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Protocol

import numpy as np
import polars as pl

from parc.errors import ParcError
from parc.models.tokenizer import Tokenizer
from parc.text import MAX_LABELS, label_key, name_key


@dataclass(frozen=True)
class Scores:
    """What a method says of some queries. Each array has a row for each of them, or for each of their words."""

    probabilities: np.ndarray  # [queries, classes], or [words, tags] with the queries' words end to end
    # Only from a method that decides in a way of its own: a position in the classes or, for multi-label, a bool each.
    choices: np.ndarray | None = None
    context_label: np.ndarray | None = None  # the label that the first context showed
    shortened: np.ndarray | None = None  # whether the model read only part of the input
    nearest: np.ndarray | None = None  # a position in the pool
    similarity: np.ndarray | None = None  # to that row
    unreadable: np.ndarray | None = None  # whether the method can make little of the text
    gloss: np.ndarray | None = None  # of strings: the text in English, word by word
    lengths: np.ndarray | None = None  # how many rows of `probabilities` each query has; a method need not say
    # From a parser, for each word. Its `probabilities` are of the relations to those heads.
    heads: np.ndarray | None = None  # a word's number in its sentence from 1, or 0 for the root
    head_probabilities: np.ndarray | None = None
    upos: np.ndarray | None = None  # a position in the universal tags, or -1

    def near(self, neighbours: Any) -> Scores:
        """With the first of each query's `Neighbours` as its nearest pool row."""
        return replace(self, nearest=neighbours.rows[:, 0], similarity=neighbours.similarities[:, 0])

    @classmethod
    def concatenated(cls, parts: Sequence[Scores]) -> Scores:
        present = [field.name for field in fields(cls) if getattr(parts[0], field.name) is not None]
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in present})


class Task(Protocol):
    kind: ClassVar[str]  # its name in `tasks/kinds.py`

    @property
    def classes(self) -> Sequence[str]: ...

    @property
    def pair(self) -> bool:
        """Whether a row has two texts."""

    @property
    def outputs(self) -> Sequence[str]:
        """What each column of `Scores.probabilities` stands for."""

    def answer_counts(self, rows: pl.DataFrame) -> np.ndarray:
        """How many rows of `Scores.probabilities` each query has."""

    def encode(self, rows: pl.DataFrame, tokenizer: Tokenizer, limit: int) -> list[Any]:
        """The rows as a fine-tuned encoder reads them, in at most `limit` tokens each."""

    def targets(self, rows: pl.DataFrame) -> np.ndarray:
        """The rows' labels, as the head's loss takes them."""

    def indicators(self, rows: pl.DataFrame) -> np.ndarray:
        """The same as 0 and 1, [rows, classes]."""

    def head(self, width: int) -> Any:
        """A torch module from states of this width to logits, with their loss. Only this imports torch."""

    def probabilities(self, logits: np.ndarray) -> np.ndarray: ...

    def are_probabilities(self, values: np.ndarray) -> bool: ...

    def decode(self, scores: Scores) -> pl.DataFrame:
        """A row for each query: its `prediction` and `confidence`, and whatever else this kind of answer has."""

    def decode_labels(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The same for rows whose own labels are the answer."""

    def counts(self, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        """All that `metrics` needs, for each value of `keys`. Counts of parts of the rows can be added."""

    def metrics(self, counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame: ...


def check_classes(classes: Sequence[str], fewest: int) -> None:
    distinct = len(set(map(name_key, classes)))
    if distinct != len(classes) or not fewest <= distinct <= MAX_LABELS:
        shown = ", ".join(classes[:10]) or "none"
        raise ParcError(f"There must be {fewest} to {MAX_LABELS:,} different labels; found: {shown}.")


def check_labels(task: Task, labels: Iterable[str]) -> None:
    """Refuse a label that the task lacks, however it is spelt."""
    known = set(map(label_key, task.classes))
    for label in labels:
        if label_key(label) not in known:
            raise ParcError(f"There is no label {label!r}. The labels are: {', '.join(task.classes)}.")
