"""Which of a classifier's predictions are right, by the labels that a user gives in Python."""

from typing import Any

import polars as pl

from parc.estimators.arguments import MULTI_LABEL
from parc.estimators.label_scheme import LabelScheme
from parc.estimators.label_sets import flattened
from parc.formats.table import as_text
from parc.text import label_key


def are_right(predictions: pl.Series, labels: list[Any]) -> list[bool]:
    """A row with no prediction is wrong."""
    return [
        prediction is not None and label_key(prediction) == label_key(as_text(label) or "")
        for prediction, label in zip(predictions, labels, strict=True)
    ]


def are_right_sets(
    predictions: pl.Series, rows: pl.DataFrame, label_sets: list[Any], scheme: LabelScheme
) -> list[bool]:
    """`rows` have the `label_sets` as their cells. A list may hold a label that the classifier never saw."""
    listed = flattened([entry for entry in label_sets if isinstance(entry, list)])
    classes = {label_key(label): label for label in scheme.classes or []}
    for label in map(str, listed):
        classes.setdefault(label_key(label), label)
    gold = scheme.with_labels(classes.values()).spelt(rows, "y", MULTI_LABEL)["label"]
    return (predictions == gold.fill_null("")).fill_null(False).to_list()
