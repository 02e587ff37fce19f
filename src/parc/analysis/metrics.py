"""From a table of predictions to one row of metrics a cell."""

import polars as pl

from parc.methods.table import Cell

Z = 1.959964  # 95%, two-sided
CALIBRATION_BINS = 10
CELL = pl.Schema({axis: pl.Int64() if axis in ("k", "seed", "freeze") else pl.String() for axis in Cell._fields})
PREDICTIONS = pl.Schema(
    {
        **CELL,
        **dict.fromkeys(["id", "text", "text_b", "label", "prediction"], pl.String()),
        "confidence": pl.Float32(),
        **dict.fromkeys(["copied", "shortened", "in_pool"], pl.Boolean()),
        "unknown_rate": pl.Float64(),
    }
)
RIGHT = pl.col("prediction") == pl.col("label")  # null where a row has no label or no text


def wilson(share: pl.Expr, n: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    centre, half = share + Z**2 / (2 * n), Z * (share * (1 - share) / n + (Z / (2 * n)) ** 2).sqrt()
    return ((centre - half) / (1 + Z**2 / n)).clip(0, share), ((centre + half) / (1 + Z**2 / n)).clip(share, 1)


def metrics(predictions: pl.DataFrame, keys: list[str] | None = None) -> pl.DataFrame:
    """Cells whose test set has no labels get no row."""
    keys = keys or list(CELL)
    judged = predictions.filter(RIGHT.is_not_null())
    counts = predictions.group_by(keys, maintain_order=True).agg(
        n=RIGHT.count(),
        accuracy=RIGHT.mean(),
        copied=pl.col("copied").mean(),
        empty=pl.col("prediction").null_count(),
        shortened=pl.when(pl.col("shortened").count() > 0).then(pl.col("shortened").sum()),
        in_pool=pl.col("in_pool").sum(),
        unknown_rate=pl.col("unknown_rate").first(),
    )
    for more in (macro_f1(judged, keys), calibration_error(judged, keys)):
        counts = counts.join(more, on=keys, nulls_equal=True, maintain_order="left")
    low, high = wilson(pl.col("accuracy"), pl.col("n"))
    first = [*keys, "n", "accuracy", "macro_f1"]
    return counts.select(*first, low.alias("ci_low"), high.alias("ci_high"), pl.exclude(first))


def macro_f1(judged: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Over the labels that occur or are predicted. F1 is 2TP / (2TP + FP + FN): a label's mentions that are right."""
    pairs = judged.group_by(*keys, "label", "prediction").len()
    mentions = pl.concat(pairs.select(*keys, "len", name=side, right=RIGHT) for side in ("label", "prediction"))
    each = mentions.group_by(*keys, "name").agg(f1=(pl.col("len") * pl.col("right")).sum() / pl.col("len").sum())
    return each.group_by(keys).agg(macro_f1=pl.col("f1").mean())


def calibration_error(judged: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The mean gap between confidence and accuracy, in bins of equal width."""
    band = (pl.col("confidence") * CALIBRATION_BINS).floor().clip(0, CALIBRATION_BINS - 1).alias("band")
    gap = (RIGHT.cast(pl.Float64) - pl.col("confidence")).sum().abs()
    bands = judged.group_by(*keys, band).agg(pl.len(), gap=gap)
    return bands.group_by(keys).agg(calibration_error=pl.col("gap").sum() / pl.col("len").sum())
