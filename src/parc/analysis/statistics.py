"""Means over languages, paired tests and correlations.

A row's translations tend to be right or wrong together, so they share an `observation`. Seeds predict the same rows
again, so they add none.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import stats

from parc.analysis.permutation import correlation_test, sign_flip_p
from parc.tasks.intervals import wilson
from parc.tasks.whole_text import RIGHT

# A paired test counts in whole steps. It may use this many, or this many for each disagreement if that is more.
MOST_STEPS = 2**18
STEPS_A_DISAGREEMENT = 32
# A row that names no observation is taken to translate no other.
OBSERVATION = pl.coalesce("observation", pl.format("{}\t{}", "language", "id"))


@dataclass(frozen=True)
class PairedTest:
    first: float  # its score
    second: float
    rows: int
    p: float


@dataclass(frozen=True)
class Correlation:
    points: int
    spearman: float
    spearman_p: float
    pearson: float
    pearson_p: float


def mean_accuracy(predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """For each value of `keys`: the unweighted mean of the languages' accuracies, with a 95% interval."""
    language = [*keys, "language"]
    row = [*language, "observation"]
    right = pl.col("right")
    weight = pl.col("weight")
    scored = _scored(predictions, keys)
    rows = scored.group_by(row, maintain_order=True).agg(right.mean())
    rows = rows.with_columns(
        weight=1 / pl.len().over(language) / pl.col("language").n_unique().over(keys),
        residual=right - right.mean().over(language),
    )
    observations = rows.group_by(*keys, "observation", maintain_order=True).agg(
        weight.sum(), residual=(weight * pl.col("residual")).sum()
    )
    spreads = observations.group_by(keys).agg(
        variance=(pl.col("residual") ** 2).sum(),
        effective_observations=1 / (weight**2).sum(),
    )
    means = rows.group_by(keys, maintain_order=True).agg(
        n=pl.len(),
        accuracy=(weight * right).sum().clip(0, 1),
        effective_rows=1 / (weight**2).sum(),
    )
    means = means.join(spreads, on=keys, maintain_order="left")
    means = means.join(_seed_variance(scored, rows, keys), on=keys, how="left", maintain_order="left")

    # Wilson's interval, at the number of independent rows that would give this variance.
    accuracy = pl.col("accuracy")
    variance = pl.col("variance") + pl.col("seed_variance").fill_null(0)
    effective = pl.when(variance > 1e-12).then(accuracy * (1 - accuracy) / variance).otherwise("effective_observations")
    low, high = wilson(accuracy, effective.clip(1, "effective_rows"))
    return means.select(*keys, "n", "accuracy", ci_low=low, ci_high=high)


def _seed_variance(scored: pl.DataFrame, rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """What averaging over seeds takes out of the variance. With it put back, an interval is as wide as one seed's."""
    seeded = scored.drop_nulls("seed").join(rows, on=[*keys, "language", "observation"], suffix="_mean")
    deviation = pl.col("weight") * (pl.col("right") - pl.col("right_mean"))
    observations = seeded.group_by(*keys, "observation", "seed").agg(deviation=deviation.sum())
    squares = observations.group_by(*keys, "observation").agg(square=(pl.col("deviation") ** 2).mean())
    return squares.group_by(keys).agg(seed_variance=pl.col("square").sum())


def paired_test(first: pl.DataFrame, second: pl.DataFrame, across_languages: bool = False) -> PairedTest | None:
    """Mean accuracies on the rows that both have, and the sign-flip test of their difference over observations.

    Languages weigh equally. For one language and seed, this is McNemar's exact test. With `across_languages`, each
    side is one language, and a row is paired with its translation.
    """
    on = ["observation"] if across_languages else ["language", "observation"]
    both = _over_seeds(first).join(_over_seeds(second), on=on, suffix="_second", maintain_order="left")
    if both.is_empty():
        return None
    both = both.with_columns(size=pl.len().over("language").cast(pl.Int64))
    weight = 1 / pl.col("size") / pl.col("language").n_unique()
    accuracies = both.select(
        first=(weight * pl.col("right") / pl.col("seeds")).sum(),
        second=(weight * pl.col("right_second") / pl.col("seeds_second")).sum(),
    )
    differences = both.with_columns(steps=_whole_differences(both)).group_by("observation").agg(pl.col("steps").sum())
    p = sign_flip_p(differences["steps"].to_numpy())
    return PairedTest(accuracies["first"].item(), accuracies["second"].item(), len(both), p)


def _whole_differences(both: pl.DataFrame) -> np.ndarray:
    """Each row's share of the difference in mean accuracy, on a scale that makes it a whole number.

    Where the languages' sizes have no common multiple that is small enough, their weights are rounded. That is blind
    to which side won, so the test keeps its level.
    """
    right = both["right"].to_numpy()
    seeds = both["seeds"].to_numpy()
    right_second = both["right_second"].to_numpy()
    seeds_second = both["seeds_second"].to_numpy()
    common_seeds = np.lcm(seeds, seeds_second)
    numerators = right * common_seeds // seeds - right_second * common_seeds // seeds_second
    denominators = both["size"].to_numpy() * common_seeds
    if not numerators.any():
        return numerators
    exact_scale = math.lcm(*np.unique(denominators[numerators != 0]).tolist())
    steps = max(MOST_STEPS, STEPS_A_DISAGREEMENT * np.abs(numerators).sum())
    largest_scale = int(steps / np.abs(numerators / denominators).sum())
    weights = np.rint(min(exact_scale, largest_scale) / denominators).astype(np.int64)
    return numerators * weights


def _scored(predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The rows with a label and a prediction."""
    scored = predictions.select(*keys, "language", "seed", OBSERVATION, right=RIGHT.cast(pl.Int64))
    return scored.drop_nulls("right")


def _over_seeds(predictions: pl.DataFrame) -> pl.DataFrame:
    """For each row: how many seeds predicted it, and how many were right."""
    rows = _scored(predictions, []).group_by("language", "observation", maintain_order=True)
    return rows.agg(pl.col("right").sum(), seeds=pl.len().cast(pl.Int64))


def correlations(table: pl.DataFrame, x: str, y: str) -> Correlation | None:
    """With permutation p-values. None where fewer than three points, or a constant, leave nothing to correlate."""
    # Equal accuracies can differ in their last bits, which must not rank them.
    points = table.select(x, y).drop_nulls().cast(pl.Float64).select(pl.all().round(10))
    if len(points) < 3 or min(points[x].n_unique(), points[y].n_unique()) < 2:
        return None
    xs = points[x].to_numpy()
    ys = points[y].to_numpy()
    spearman, spearman_p = correlation_test(stats.rankdata(xs), stats.rankdata(ys))
    pearson, pearson_p = correlation_test(xs, ys)
    return Correlation(len(points), spearman, spearman_p, pearson, pearson_p)
