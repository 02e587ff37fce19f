"""Rows and predictions with any number of labels."""

import random

import numpy as np
import polars as pl

from parc.analysis.metrics import PREDICTIONS
from parc.tasks.multi_label import MultiLabel

TASK = MultiLabel(["billing", "outage", "staff"])
LETTERS = {"billing": "abc", "outage": "789", "staff": "xyz"}


def joined(indicators, classes=TASK.classes):
    return [";".join(label for label, flag in zip(classes, row, strict=True) if flag) for row in indicators]


def spelt_sets(seed, count):
    """Texts whose labels show in their letters, which even a random encoder sees, and their indicator matrix."""
    generator = random.Random(seed)
    indicators = np.random.default_rng(seed).random((count, len(LETTERS))) < 0.4
    texts = []
    for row in indicators:
        words = [generator.choice(letters) for letters, flag in zip(LETTERS.values(), row, strict=True) if flag] * 4
        texts.append(" ".join([*words, *generator.choices("defgh", k=3)]))
    return texts, indicators


def noisy(truth, flipped, seed):
    return truth ^ (np.random.default_rng(seed).random(truth.shape) < flipped)


def predicted_sets(truth, guess, language="sw", parallel=False, **cell):
    """A cell's table of predictions, from two indicator matrices."""
    ids = [f"{number:05}" for number in range(len(truth))]
    columns = {"id": ids, "text": ids, "label": joined(truth), "prediction": joined(guess)}
    columns["observation"] = ids if parallel else [f"{language} {name}" for name in ids]
    cell = {"task": "t", "method": "probe", "language": language, "confidence": 0.5} | cell
    table = pl.DataFrame(columns).with_columns(
        pl.lit(value, PREDICTIONS[name]).alias(name) for name, value in cell.items()
    )
    return pl.concat([pl.DataFrame(schema=PREDICTIONS), table], how="diagonal")
