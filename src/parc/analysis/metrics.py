"""From a table of predictions to one row of metrics a cell."""

import polars as pl

from parc.methods.table import Cell

Z = 1.959964  # 95%, two-sided
CALIBRATION_BINS = 10
NUMBERS: dict[str, pl.DataType] = dict.fromkeys(["k", "examples", "freeze", "epochs", "batch", "seed"], pl.Int64())
CELL = pl.Schema({axis: (NUMBERS | {"rate": pl.Float64()}).get(axis, pl.String()) for axis in Cell._fields})
PREDICTIONS = pl.Schema(
    {
        **CELL,
        **dict.fromkeys(["id", "text", "text_b", "label", "prediction"], pl.String()),
        "confidence": pl.Float32(),
        **dict.fromkeys(["copied", "shortened", "in_pool"], pl.Boolean()),
        "unknown_rate": pl.Float64(),
        "id_space": pl.String(),  # within one, an id names the same row in every language
    }
)
RIGHT = pl.col("prediction") == pl.col("label")  # null where a row has no label or no text
BAND = "band"  # of confidence


def wilson(share: pl.Expr, n: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    centre, half = share + Z**2 / (2 * n), Z * (share * (1 - share) / n + (Z / (2 * n)) ** 2).sqrt()
    return ((centre - half) / (1 + Z**2 / n)).clip(0, share), ((centre + half) / (1 + Z**2 / n)).clip(share, 1)


def metrics(predictions: pl.DataFrame, keys: list[str] | None = None) -> pl.DataFrame:
    """Cells whose test set has no labels get no row."""
    keys = keys or list(CELL)
    facts = predictions.group_by(keys, maintain_order=True).agg(
        copied=pl.col("copied").mean(),
        empty=pl.col("prediction").null_count(),
        shortened=pl.when(pl.col("shortened").count() > 0).then(pl.col("shortened").sum()),
        in_pool=pl.col("in_pool").sum(),
        unknown_rate=pl.col("unknown_rate").mean(),
    )
    return scores(tally(predictions, keys), keys).join(facts, on=keys, nulls_equal=True, maintain_order="right")


def tally(predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """All that `scores` needs, in a size that does not grow with the rows. Tallies can be added."""
    band = (pl.col("confidence") * CALIBRATION_BINS).floor().clip(0, CALIBRATION_BINS - 1).alias(BAND)
    groups = predictions.filter(RIGHT.is_not_null()).group_by(*keys, "label", "prediction", band)
    return groups.agg(rows=pl.len().cast(pl.Int64), confidence=pl.col("confidence").cast(pl.Float64).sum())


def scores(counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    rows, right = pl.col("rows"), (pl.col("rows") * pl.col("right")).sum()
    counts = counts.with_columns(right=RIGHT)
    # F1 is 2TP / (2TP + FP + FN): the share of a label's mentions, as truth or as prediction, that are right.
    mentions = pl.concat(counts.select(*keys, rows, "right", name=side) for side in ("label", "prediction"))
    f1 = mentions.group_by(*keys, "name").agg(f1=right / rows.sum()).group_by(keys).agg(macro_f1=pl.col("f1").mean())
    bands = counts.group_by(*keys, BAND).agg(rows.sum(), right=right, gap=(right - pl.col("confidence").sum()).abs())
    totals = bands.group_by(keys).agg(
        n=rows.sum(), accuracy=pl.col("right").sum() / rows.sum(), calibration_error=pl.col("gap").sum() / rows.sum()
    )
    low, high = wilson(pl.col("accuracy"), pl.col("n"))
    found = totals.join(f1, on=keys, nulls_equal=True).with_columns(ci_low=low, ci_high=high)
    return found.select(*keys, "n", "accuracy", "macro_f1", "ci_low", "ci_high", "calibration_error")
