"""Any number of labels for each text, or pair of texts.

A row's `label` and `prediction` are its labels in the order of `classes`, joined by ";", and "" where none applies.
"""

from typing import ClassVar

import numpy as np
import polars as pl

from parc.datasets.label_sets import SEPARATOR, check_names, labels_in
from parc.tasks.base import Scores
from parc.tasks.whole_text import WholeText, accuracy_metrics
lazy from parc.tasks.multi_label_head import MultiLabelHead

THRESHOLD = 0.5
F1_METRICS = ["macro_f1", "micro_f1", "yes_to_all_macro_f1", "yes_to_all_micro_f1"]


class MultiLabel(WholeText):
    kind: ClassVar[str] = "multi-label"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_names(self.classes)

    def targets(self, rows: pl.DataFrame) -> np.ndarray:
        return self.indicators(rows)

    def indicators(self, rows: pl.DataFrame) -> np.ndarray:
        return self.split(rows["label"]).astype(np.float32)

    def split(self, cells: pl.Series) -> np.ndarray:
        """From joined labels to bool [rows, classes]. A null cell has none."""
        found = pl.DataFrame({"name": cells.cast(pl.String).str.split(SEPARATOR)}).with_row_index("row")
        mentions = found.explode("name").filter(pl.col("name") != "")
        positions = mentions["name"].cast(pl.Enum(self.classes)).to_physical()
        chosen = np.zeros((len(cells), len(self.classes)), bool)
        chosen[mentions["row"].to_numpy(), positions.to_numpy()] = True
        return chosen

    def join(self, chosen: np.ndarray) -> pl.Series:
        """From 0 and 1 [rows, classes] to joined labels."""
        names = np.array(self.classes, object)
        return pl.Series([SEPARATOR.join(names[row]) for row in chosen.astype(bool)], dtype=pl.String)

    def head(self, width: int) -> MultiLabelHead:
        return MultiLabelHead(width, len(self.classes))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -logits))  # a sigmoid that cannot overflow

    def are_probabilities(self, values: np.ndarray) -> bool:
        return bool(((values >= 0) & (values <= 1 + 1e-4)).all())

    def decode(self, scores: Scores) -> pl.DataFrame:
        """`confidence` is the chance that the whole set is right, if the labels are independent given the text."""
        probabilities = scores.probabilities.astype(np.float32).clip(0, 1)
        chosen = probabilities >= THRESHOLD if scores.choices is None else scores.choices
        confidences = np.where(chosen, probabilities, 1 - probabilities).prod(1)
        return self._answers(self.join(chosen), confidences, probabilities, copied=None)

    def metrics(self, counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        """`accuracy`, with its interval and calibration error, is how often the whole set is right.

        As in scikit-learn, macro F1 is over all classes, and one that is never true and never predicted scores 0.
        """
        true = pl.col("true")
        labels = self.by_label(counts, keys)
        f1 = labels.group_by(keys).agg(
            macro_f1=pl.col("f1").mean(),
            micro_f1=_share(2 * pl.col("hits").sum(), true.sum() + pl.col("predicted").sum()),
            yes_to_all_macro_f1=pl.col("yes_to_all_f1").mean(),
            yes_to_all_micro_f1=_share(2 * true.sum(), true.sum() + pl.col("n").sum()),
        )
        found = accuracy_metrics(counts, keys).join(f1, on=keys, nulls_equal=True)
        return found.select(*keys, "n", "accuracy", *F1_METRICS, "ci_low", "ci_high", "calibration_error")

    def f1_counts(self, rows: pl.DataFrame) -> np.ndarray:
        true = self.split(rows["label"]).astype(np.float32)
        predicted = self.split(rows["prediction"])
        return np.hstack([2 * true * predicted, true + predicted])

    def by_label(self, counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        """For each value of `keys` and each class, as `label`: its counts of rows, precision, recall and F1."""
        true = labels_in(pl.col("label"))
        predicted = labels_in(pl.col("prediction"))
        classes = pl.DataFrame({"label": self.classes})
        table = counts.group_by(keys, maintain_order=True).agg(n=pl.col("rows").sum())
        table = table.join(classes, how="cross", maintain_order="left_right")
        counted = {"true": true, "predicted": predicted, "hits": true.list.set_intersection(predicted)}
        for name, labels in counted.items():
            mentions = counts.select(*keys, "rows", label=labels).explode("label")
            totals = mentions.group_by(*keys, "label").agg(pl.col("rows").sum().alias(name))
            table = table.join(totals, on=[*keys, "label"], how="left", nulls_equal=True, maintain_order="left")
            table = table.with_columns(pl.col(name).fill_null(0))
        hits = pl.col("hits")
        return table.with_columns(
            precision=_share(hits, pl.col("predicted")),
            recall=_share(hits, pl.col("true")),
            f1=_share(2 * hits, pl.col("true") + pl.col("predicted")),
            yes_to_all_f1=_share(2 * pl.col("true"), pl.col("true") + pl.col("n")),
        )


def _share(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """0 where there is nothing to divide by."""
    return (part / whole).fill_nan(0)
