"""What the kinds of task share that answer for a whole text, or pair of texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from parc.models.tokenizer import Tokenizer, Tokens
from parc.tasks.base import Scores, check_classes
from parc.tasks.intervals import wilson

CALIBRATION_BINS = 10
RIGHT = pl.col("prediction") == pl.col("label")  # null where a row has no label or no text


@dataclass(frozen=True)
class WholeText:
    classes: Sequence[str]
    pair: bool = False

    def __post_init__(self) -> None:
        check_classes(self.classes, fewest=2)

    @property
    def outputs(self) -> Sequence[str]:
        return self.classes

    def answer_counts(self, rows: pl.DataFrame) -> np.ndarray:
        return np.ones(len(rows), int)

    def indicators(self, rows: pl.DataFrame) -> np.ndarray:
        raise NotImplementedError

    def decode(self, scores: Scores) -> pl.DataFrame:
        raise NotImplementedError

    def decode_labels(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self.decode(Scores(self.indicators(rows)))

    def encode(self, rows: pl.DataFrame, tokenizer: Tokenizer, limit: int) -> list[Tokens]:
        if self.pair:
            return tokenizer.framed_pairs(rows["text"].to_list(), rows["text_b"].to_list(), limit)
        return tokenizer.framed(rows["text"].to_list(), limit)

    @staticmethod
    def counts(predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        band = (pl.col("confidence") * CALIBRATION_BINS).floor().clip(0, CALIBRATION_BINS - 1).alias("band")
        groups = predictions.filter(RIGHT.is_not_null()).group_by(*keys, "label", "prediction", band)
        return groups.agg(rows=pl.len().cast(pl.Int64), confidence=pl.col("confidence").cast(pl.Float64).sum())

    def _answers(
        self, predictions: pl.Series, confidences: np.ndarray, probabilities: np.ndarray, copied: np.ndarray | None
    ) -> pl.DataFrame:
        columns = {
            "prediction": predictions,
            "confidence": confidences,
            **{f"p_{label}": probabilities[:, at] for at, label in enumerate(self.classes)},
            "copied": pl.Series([None] * len(predictions) if copied is None else copied, dtype=pl.Boolean),
        }
        return pl.DataFrame(columns)


def accuracy_metrics(counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """How often the whole answer is right, with a 95% interval, and how far confidence is from that."""
    rows = pl.col("rows").sum()
    right = (pl.col("rows") * RIGHT).sum()
    bands = counts.group_by(*keys, "band").agg(rows, right=right, gap=(right - pl.col("confidence").sum()).abs())
    totals = bands.group_by(keys).agg(
        n=rows, accuracy=pl.col("right").sum() / rows, calibration_error=pl.col("gap").sum() / rows
    )
    low, high = wilson(pl.col("accuracy"), pl.col("n"))
    return totals.with_columns(ci_low=low, ci_high=high)
