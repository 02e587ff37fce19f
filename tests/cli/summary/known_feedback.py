"""A labelled file whose true labels are known, and a speaker's answers about it."""

from pathlib import Path

import numpy as np
import polars as pl

from parc.formats.file import TableFile
from parc.review.answers import as_keys
from parc.review.labelled import Labelled

LABELS = np.array(["billing", "outage", "praise"])


def feedback(rows=2000, seed=0):
    """A classifier that says billing of many rows that are not, and is less sure of those."""
    random = np.random.default_rng(seed)
    truth = random.choice(3, rows, p=[0.22, 0.48, 0.3])
    errs = random.random(rows) < 0.27
    return pl.DataFrame(
        {
            "text": [f"ujumbe {seed} {row}" for row in range(rows)],
            "region": random.choice(["north", "south"], rows),
            "truth": LABELS[truth],
            "prediction": LABELS[np.where(errs, 0, truth)],
            "confidence": np.where(errs, random.uniform(0.34, 0.6, rows), random.uniform(0.5, 0.99, rows)).round(4),
        }
    )


def answers_to(rows):
    return rows.select("text", label="truth")


def as_review(rows, sample, of="labelled.csv"):
    """The rows as the review page would give them back."""
    labelled = Labelled(TableFile(Path(of)))
    keys = dict(pl.concat(labelled.batches()).select("text", "key").rows())
    stated = pl.Series("keys", [as_keys([keys[text]]) for text in rows["text"]])
    return answers_to(rows).with_columns(
        stated, sample=pl.lit(sample), drawn_from=pl.lit(labelled.identity), parc_answers=1
    )


def shares_of(labels):
    return [(labels == label).mean() for label in LABELS]


def holds(found, truth):
    return ((found["share_low"] <= pl.Series(truth)) & (pl.Series(truth) <= found["share_high"])).all()
