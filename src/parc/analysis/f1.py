"""Intervals and paired tests for F1, which is no mean over rows, and so needs resampling. Each score of words is an F1.

A row and its translations share an `observation`, and are drawn together. Languages weigh equally, and within each so
do seeds. The same predictions always give the same figures.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from parc.analysis.statistics import OBSERVATION, PairedTest

RESAMPLES = 2000
SWAPS = 9999
MOST_WEIGHTS = 2**23  # in memory at a time
TIE = 1e-9  # differences this close are equal
FIGURES = ["macro_f1", "micro_f1", "macro_f1_low", "macro_f1_high", "micro_f1_low", "micro_f1_high"]


class CountsF1(Protocol):
    def f1_counts(self, rows: pl.DataFrame) -> np.ndarray:
        """[rows, 2 * classes]: each class's 2TP, and then its 2TP + FP + FN. All may count as one class."""


@dataclass(frozen=True)
class Run:
    """One seed's predictions in one language."""

    observations: np.ndarray  # each row's number among all observations
    counts: np.ndarray  # the task's `f1_counts`

    @classmethod
    def of(cls, task: CountsF1, rows: pl.DataFrame) -> Run:
        return cls(rows["number"].to_numpy(), task.f1_counts(rows))

    @property
    def totals(self) -> np.ndarray:
        return self.counts.sum(0, keepdims=True)


def mean_f1(task: CountsF1, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """For each value of `keys`: macro and micro F1, as means over its languages, with 95% bootstrap intervals."""
    schema = {key: predictions.schema[key] for key in keys}
    schema |= {"n": pl.Int64(), **dict.fromkeys(FIGURES, pl.Float64())}
    found = []
    for values, rows in _scored(predictions).group_by(keys, maintain_order=True):
        rows = _numbered(rows)
        languages = [_runs(task, part) for part in rows.partition_by("language")]
        point = _mean([[_f1(run.totals) for run in runs] for runs in languages])[0]
        low, high = np.quantile(_bootstrap(languages, rows["number"].n_unique()), [0.025, 0.975], axis=0)
        ends = np.column_stack([np.minimum(low, point), np.maximum(high, point)])
        found.append([*values, rows["language", "observation"].n_unique(), *point.tolist(), *ends.ravel().tolist()])
    return pl.DataFrame(found, schema, orient="row")


def f1_interval(outcomes: Mapping[tuple[float, float], int]) -> tuple[float, float]:
    """The same interval for one set and one class, from how many rows have each pair of counts."""
    counts = np.array(list(outcomes))
    rows = np.array(list(outcomes.values()))
    times_drawn = np.random.default_rng(0).multinomial(rows.sum(), rows / rows.sum(), RESAMPLES)
    low, high = np.quantile(_f1(times_drawn @ counts)[:, 1], [0.025, 0.975]).tolist()
    return low, high


def paired_f1_test(
    task: CountsF1, first: pl.DataFrame, second: pl.DataFrame, across_languages: bool = False
) -> PairedTest | None:
    """Mean macro F1 on the rows that both have, and the randomisation test of their difference.

    Each draw swaps the two sides' predictions for a random half of the observations. With `across_languages`, each
    side is one language, and a row is paired with its translation.
    """
    first = _scored(first)
    second = _scored(second)
    if across_languages:
        first = first.with_columns(language=pl.lit(""))
        second = second.with_columns(language=pl.lit(""))
    on = ["language", "observation"]
    shared = _numbered(first.select(on).unique().join(second, on=on, how="semi"))
    if shared.is_empty():
        return None
    languages = [
        _side_by_side(_runs(task, first.join(rows, on=on)), _runs(task, second.join(rows, on=on)))
        for rows in shared.partition_by("language")
    ]
    observations = shared["number"].n_unique()
    first_f1, second_f1 = _after_swapping(languages, np.zeros((1, observations), np.float32))
    observed = abs(first_f1 - second_f1).item()
    random = np.random.default_rng(0)
    as_far = 0
    for draws in _batches(SWAPS, observations):
        one, other = _after_swapping(languages, random.integers(2, size=(draws, observations)).astype(np.float32))
        as_far += int((abs(one - other) >= observed - TIE).sum())
    # What was observed counts as a draw, so p is never zero.
    return PairedTest(first_f1.item(), second_f1.item(), len(shared), (as_far + 1) / (SWAPS + 1))


def _bootstrap(languages: Sequence[Sequence[Run]], observations: int) -> np.ndarray:
    """[resamples, 2]"""
    random = np.random.default_rng(0)
    found = []
    for draws in _batches(RESAMPLES, observations):
        times_drawn = random.multinomial(observations, np.full(observations, 1 / observations), draws)
        weights = times_drawn.astype(np.float32)
        found.append(_mean([[_f1(weights[:, run.observations] @ run.counts) for run in runs] for runs in languages]))
    return np.concatenate(found)


def _side_by_side(first: list[Run], second: list[Run]) -> list[tuple[Run, Run]]:
    """Each side's seeds are repeated until it has as many as the other."""
    return [(first[at % len(first)], second[at % len(second)]) for at in range(math.lcm(len(first), len(second)))]


def _after_swapping(languages: Sequence[Sequence[tuple[Run, Run]]], swaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each side's mean macro F1, for each row of `swaps`, which has a 0 or a 1 for each observation."""

    def scores(first: Run, second: Run) -> np.ndarray:
        moved = swaps[:, second.observations] @ second.counts - swaps[:, first.observations] @ first.counts
        return np.stack([_f1(first.totals + moved), _f1(second.totals - moved)])

    first, second = _mean([[scores(*pair) for pair in pairs] for pairs in languages])
    return first[:, 0], second[:, 0]


def _f1(totals: np.ndarray) -> np.ndarray:
    """From [draws, 2 * classes] to macro and micro F1, [draws, 2]. A label with no mention scores 0."""
    right, mentions = np.hsplit(totals.astype(np.float64), 2)
    macro = (right / mentions.clip(min=1)).mean(1)
    micro = right.sum(1) / mentions.sum(1).clip(min=1)
    return np.column_stack([macro, micro])


def _mean(languages: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    return np.mean([np.mean(seeds, 0) for seeds in languages], 0)


def _batches(draws: int, observations: int) -> Iterator[int]:
    size = max(1, MOST_WEIGHTS // observations)
    return (min(size, draws - start) for start in range(0, draws, size))


def _runs(task: CountsF1, rows: pl.DataFrame) -> list[Run]:
    return [Run.of(task, part) for part in rows.sort("seed").partition_by("seed")]


def _scored(predictions: pl.DataFrame) -> pl.DataFrame:
    return predictions.drop_nulls(["label", "prediction"]).with_columns(OBSERVATION)


def _numbered(rows: pl.DataFrame) -> pl.DataFrame:
    """In an order that does not depend on the table's."""
    return rows.with_columns(number=pl.col("observation").rank("dense") - 1).sort("language", "number")
