"""From a table of predictions to one row of metrics a cell."""

import polars as pl

from parc.tasks.classification import Classification

# The columns that say which cell a row belongs to. An axis that is not listed here follows them, before `id`.
CELL = pl.Schema(
    {
        "task": pl.String(),
        "language": pl.String(),
        "method": pl.String(),
        "model": pl.String(),
        "retriever": pl.String(),
        "pattern": pl.String(),
        "k": pl.Int64(),
        "source": pl.String(),
        "layout": pl.String(),
        "bor": pl.String(),
        "alignment": pl.String(),
        "weights": pl.String(),
        "silver": pl.String(),
        "examples": pl.Int64(),
        "freeze": pl.Int64(),
        "epochs": pl.Int64(),
        "batch": pl.Int64(),
        "rate": pl.Float64(),
        "adapt": pl.String(),
        "pairs": pl.Int64(),
        "shots": pl.Int64(),
        "seed": pl.Int64(),
    }
)
ROW = pl.Schema(
    {
        "id": pl.String(),
        "text": pl.String(),
        "text_b": pl.String(),
        "label": pl.String(),
        "prediction": pl.String(),
        "confidence": pl.Float32(),
        "copied": pl.Boolean(),
        "shortened": pl.Boolean(),
        "in_pool": pl.Boolean(),
        "unknown_rate": pl.Float64(),
        "observation": pl.String(),  # the same for a row and its translations, and for no other row of the task
    }
)
PREDICTIONS = pl.Schema({**CELL, **ROW})
SCORES = ["n", "accuracy", "macro_f1", "ci_low", "ci_high", "calibration_error"]
METRICS = [*SCORES, "copied", "empty", "shortened", "in_pool", "unknown_rate"]  # the columns that follow a cell's


def axes_of(predictions: pl.DataFrame) -> list[str]:
    return predictions.columns[: predictions.columns.index("id")]


def metrics(predictions: pl.DataFrame, keys: list[str] | None = None) -> pl.DataFrame:
    """Cells whose test set has no labels get no row."""
    keys = keys or axes_of(predictions)
    facts = predictions.group_by(keys, maintain_order=True).agg(
        copied=pl.col("copied").mean(),
        empty=pl.col("prediction").null_count(),
        shortened=pl.when(pl.col("shortened").count() > 0).then(pl.col("shortened").sum()),
        in_pool=pl.col("in_pool").sum(),
        unknown_rate=pl.col("unknown_rate").mean(),
    )
    scores = Classification.metrics(Classification.counts(predictions, keys), keys)
    return scores.join(facts, on=keys, nulls_equal=True, maintain_order="right").select(*keys, *METRICS)
