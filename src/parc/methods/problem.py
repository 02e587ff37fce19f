"""What a method is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from parc.retrieval.search import Neighbours

if TYPE_CHECKING:
    from parc.prompts.prompter import Prompter


@dataclass(frozen=True)
class Pool:
    rows: pl.DataFrame
    classes: Sequence[str]

    @cached_property
    def texts(self) -> list[tuple[str, str | None]]:
        return self.rows.select("text", "text_b").rows()

    @cached_property
    def labels(self) -> np.ndarray:
        """Each row's position in `classes`."""
        return self.rows["label"].cast(pl.Enum(self.classes)).to_physical().to_numpy().astype(np.int64)

    @cached_property
    def by_text(self) -> list[int]:
        """An order of the rows that does not depend on the file's."""
        return self.rows.select(pl.arg_sort_by("text", "text_b", "label")).to_series().to_list()


@dataclass(frozen=True)
class Problem:
    queries: list[tuple[str, str | None]]
    pool: Pool
    neighbours: np.ndarray  # [queries, ranks] of pool rows, -1 past the last; no ranks if the method retrieves nothing
    prompter: "Prompter | None" = None
    seed: int = 0
    bor: str = "sum"
    own: dict[int, set[int]] = field(default_factory=dict)  # the pool rows that a query may not use

    @property
    def prompting(self) -> "Prompter":
        assert self.prompter is not None
        return self.prompter


class Answer(NamedTuple):
    probabilities: np.ndarray  # [queries, labels]
    choices: np.ndarray  # [queries]
    shortened: np.ndarray | None = None
    copied: np.ndarray | None = None  # whether the choice is the first context's label
    nearest: np.ndarray | None = None  # a pool row
    similarity: np.ndarray | None = None  # to that row

    @classmethod
    def of(
        cls, probabilities: np.ndarray, shortened: np.ndarray | None = None, shown: np.ndarray | None = None
    ) -> "Answer":
        choices = probabilities.argmax(1)
        return cls(probabilities, choices, shortened, None if shown is None else choices == shown)

    def table(self, classes: Sequence[str]) -> pl.DataFrame:
        count, probabilities = len(self.choices), self.probabilities.astype(np.float32)
        flags = {"copied": self.copied, "shortened": self.shortened}
        return pl.DataFrame(
            {
                "prediction": pl.Series(classes).gather(self.choices),
                "confidence": probabilities[np.arange(count), self.choices],
                **{f"p_{label}": probabilities[:, at] for at, label in enumerate(classes)},
                **{
                    name: pl.Series([None] * count if one is None else one, dtype=pl.Boolean)
                    for name, one in flags.items()
                },
            }
        )

    def near(self, neighbours: Neighbours) -> "Answer":
        return self._replace(nearest=neighbours.rows[:, 0], similarity=neighbours.similarities[:, 0])

    @classmethod
    def joined(cls, answers: Sequence["Answer"]) -> "Answer":
        return cls._make(None if parts[0] is None else np.concatenate(parts) for parts in zip(*answers, strict=True))


# One answer for each k. A method that has no k is asked for [0].
Predict = Callable[[Problem, Sequence[int]], list[Answer]]


def in_blocks(predict: Predict, problem: Problem, ks: Sequence[int], prompts: int = 100_000) -> list[Answer]:
    """Answer so many queries at a time that about `prompts` prompts are in memory."""
    if not problem.queries:
        return [Answer.of(np.empty((0, len(problem.pool.classes)))) for _ in ks]
    size, blocks = max(1, prompts // max(1, *ks)), []
    for start in range(0, len(problem.queries), size):
        these = slice(start, start + size)
        own = {query - start: rows for query, rows in problem.own.items() if start <= query < start + size}
        blocks.append(
            predict(replace(problem, queries=problem.queries[these], neighbours=problem.neighbours[these], own=own), ks)
        )
    return [Answer.joined(answers) for answers in zip(*blocks, strict=True)]
