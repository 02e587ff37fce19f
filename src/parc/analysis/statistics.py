"""Means over languages, paired tests and correlations.

A row's translations are right and wrong together, so all that share an id count as one observation.
"""

import polars as pl
from scipy import stats

from parc.analysis.metrics import RIGHT, wilson


def mean_accuracy(predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """For each value of `keys`: the unweighted mean of the languages' accuracies, with a 95% interval."""
    right, language = pl.col("right"), [*keys, "language"]
    rows = (
        predictions.select(*language, "id", right=RIGHT.cast(pl.Float64))
        .drop_nulls("right")
        .with_columns(weight=1 / (pl.len().over(language) * pl.col("language").n_unique().over(keys)))
    )
    each_id = rows.with_columns(residual=right - right.mean().over(language)).group_by(*keys, "id", maintain_order=True)
    sums = each_id.agg(
        pl.len(), share=(right * pl.col("weight")).sum(), residual=(pl.col("residual") * pl.col("weight")).sum()
    )
    means = sums.group_by(keys, maintain_order=True).agg(
        accuracy=pl.col("share").sum().clip(0, 1),
        variance=(pl.col("residual") ** 2).sum(),
        n=pl.col("len").sum(),
        ids=pl.len(),
    )
    accuracy, variance = pl.col("accuracy"), pl.col("variance")
    # Wilson's interval, at the number of independent rows that would give this variance.
    effective = pl.when(variance > 1e-12).then(accuracy * (1 - accuracy) / variance).otherwise("ids").clip(1, "n")
    low, high = wilson(accuracy, effective)
    return means.select(*keys, "n", "accuracy", ci_low=low, ci_high=high)


def paired_test(first: pl.DataFrame, second: pl.DataFrame, on: list[str]) -> dict[str, float] | None:
    """Accuracies on the rows that both have, and the exact sign test over ids. For one language, that is McNemar's."""
    ours, theirs = (one.group_by(on).agg(right=RIGHT.mean()).drop_nulls("right") for one in (first, second))
    both = ours.join(theirs, on=on, suffix="_second")
    if both.is_empty():
        return None
    net = both.group_by("id").agg(net=(pl.col("right") - pl.col("right_second")).sum())["net"]
    wins, losses = int((net > 1e-9).sum()), int((net < -1e-9).sum())
    means = both.select(first=pl.col("right").mean(), second=pl.col("right_second").mean()).row(0, named=True)
    return means | {"n": len(both), "p": stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1.0}


def correlations(table: pl.DataFrame, x: str, y: str) -> dict[str, float] | None:
    """None where fewer than three points, or a constant, leave nothing to correlate."""
    points = table.select(x, y).drop_nulls()
    if len(points) < 3 or min(points[x].n_unique(), points[y].n_unique()) < 2:
        return None
    spearman, pearson = (test(points[x].to_numpy(), points[y].to_numpy()) for test in (stats.spearmanr, stats.pearsonr))
    return {
        "n": len(points),
        **{"spearman": spearman.statistic, "spearman_p": spearman.pvalue},
        **{"pearson": pearson.statistic, "pearson_p": pearson.pvalue},
    }
