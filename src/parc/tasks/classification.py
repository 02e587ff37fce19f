"""One label for each text, or pair of texts."""

from typing import ClassVar

import numpy as np
import polars as pl

from parc.tasks.base import Scores
from parc.tasks.whole_text import RIGHT, WholeText, accuracy_metrics
lazy from parc.tasks.classification_head import ClassificationHead


def softmax(logits: np.ndarray, axis: int = 1) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)


def are_distributions(values: np.ndarray) -> bool:
    return bool((values >= 0).all() and np.allclose(values.sum(1), 1, atol=1e-2))


class Classification(WholeText):
    kind: ClassVar[str] = "classification"

    def targets(self, rows: pl.DataFrame) -> np.ndarray:
        """Each row's position in `classes`."""
        return rows["label"].cast(pl.Enum(self.classes)).to_physical().to_numpy().astype(np.int64)

    def indicators(self, rows: pl.DataFrame) -> np.ndarray:
        return np.eye(len(self.classes), dtype=np.float32)[self.targets(rows)]

    def head(self, width: int) -> ClassificationHead:
        return ClassificationHead(width, len(self.classes))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def are_probabilities(self, values: np.ndarray) -> bool:
        return are_distributions(values)

    def decode(self, scores: Scores) -> pl.DataFrame:
        choices = scores.probabilities.argmax(1) if scores.choices is None else scores.choices
        probabilities = scores.probabilities.astype(np.float32)
        confidences = probabilities[np.arange(len(choices)), choices]
        copied = None if scores.context_label is None else choices == scores.context_label
        return self._answers(pl.Series(self.classes).gather(choices), confidences, probabilities, copied)

    @staticmethod
    def metrics(counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        # F1 is 2TP / (2TP + FP + FN): the share of a label's mentions, as truth or as prediction, that are right.
        mentions = pl.concat(counts.select(*keys, "rows", right=RIGHT, name=side) for side in ("label", "prediction"))
        share = (pl.col("rows") * pl.col("right")).sum() / pl.col("rows").sum()
        f1 = mentions.group_by(*keys, "name").agg(f1=share).group_by(keys).agg(macro_f1=pl.col("f1").mean())
        found = accuracy_metrics(counts, keys).join(f1, on=keys, nulls_equal=True)
        return found.select(*keys, "n", "accuracy", "macro_f1", "ci_low", "ci_high", "calibration_error")
