"""One label for each text, or pair of texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from parc.errors import ParcError
from parc.models.tokenizer import Tokenizer, Tokens
from parc.tasks.base import Scores
from parc.tasks.intervals import wilson
from parc.text import MAX_LABELS, name_key

if TYPE_CHECKING:
    from parc.tasks.classification_head import ClassificationHead

CALIBRATION_BINS = 10
RIGHT = pl.col("prediction") == pl.col("label")  # null where a row has no label or no text


@dataclass(frozen=True)
class Classification:
    classes: Sequence[str]
    pair: bool = False

    def __post_init__(self) -> None:
        distinct = len(set(map(name_key, self.classes)))
        if distinct != len(self.classes) or not 2 <= distinct <= MAX_LABELS:
            shown = ", ".join(self.classes[:10]) or "none"
            raise ParcError(f"There must be 2 to {MAX_LABELS:,} different labels; found: {shown}.")

    def encode(self, rows: pl.DataFrame, tokenizer: Tokenizer, limit: int) -> list[Tokens]:
        if self.pair:
            return tokenizer.framed_pairs(rows["text"].to_list(), rows["text_b"].to_list(), limit)
        return tokenizer.framed(rows["text"].to_list(), limit)

    def targets(self, rows: pl.DataFrame) -> np.ndarray:
        """Each row's position in `classes`."""
        return rows["label"].cast(pl.Enum(self.classes)).to_physical().to_numpy().astype(np.int64)

    def indicators(self, rows: pl.DataFrame) -> np.ndarray:
        return np.eye(len(self.classes), dtype=np.float32)[self.targets(rows)]

    def head(self, width: int) -> "ClassificationHead":
        from parc.tasks.classification_head import ClassificationHead

        return ClassificationHead(width, len(self.classes))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)

    def are_probabilities(self, values: np.ndarray) -> bool:
        return bool((values >= 0).all() and np.allclose(values.sum(1), 1, atol=1e-2))

    def decode(self, scores: Scores) -> pl.DataFrame:
        choices = scores.probabilities.argmax(1) if scores.choices is None else scores.choices
        probabilities = scores.probabilities.astype(np.float32)
        columns = {
            "prediction": pl.Series(self.classes).gather(choices),
            "confidence": probabilities[np.arange(len(choices)), choices],
            **{f"p_{label}": probabilities[:, at] for at, label in enumerate(self.classes)},
            "copied": pl.Series([None] * len(choices), dtype=pl.Boolean),
        }
        if scores.context_label is not None:
            columns["copied"] = pl.Series(choices == scores.context_label)
        return pl.DataFrame(columns)

    @staticmethod
    def counts(predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        band = (pl.col("confidence") * CALIBRATION_BINS).floor().clip(0, CALIBRATION_BINS - 1).alias("band")
        groups = predictions.filter(RIGHT.is_not_null()).group_by(*keys, "label", "prediction", band)
        return groups.agg(rows=pl.len().cast(pl.Int64), confidence=pl.col("confidence").cast(pl.Float64).sum())

    @staticmethod
    def metrics(counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        counts = counts.with_columns(right=RIGHT)
        rows = pl.col("rows").sum()
        right = (pl.col("rows") * pl.col("right")).sum()
        # F1 is 2TP / (2TP + FP + FN): the share of a label's mentions, as truth or as prediction, that are right.
        mentions = pl.concat(counts.select(*keys, "rows", "right", name=side) for side in ("label", "prediction"))
        f1 = mentions.group_by(*keys, "name").agg(f1=right / rows).group_by(keys).agg(macro_f1=pl.col("f1").mean())
        bands = counts.group_by(*keys, "band").agg(rows, right=right, gap=(right - pl.col("confidence").sum()).abs())
        totals = bands.group_by(keys).agg(
            n=rows, accuracy=pl.col("right").sum() / rows, calibration_error=pl.col("gap").sum() / rows
        )
        low, high = wilson(pl.col("accuracy"), pl.col("n"))
        found = totals.join(f1, on=keys, nulls_equal=True).with_columns(ci_low=low, ci_high=high)
        return found.select(*keys, "n", "accuracy", "macro_f1", "ci_low", "ci_high", "calibration_error")
