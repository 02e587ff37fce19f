"""`--other`: each topic in turn is taken out of the pool and the codebook, and its rows should get that label."""

import numpy as np
import polars as pl

from benchmarks.codebook import KNOWN, drawn
from benchmarks.inputs import descriptions_of, english_pool, public_rows
from parc import Classifier

SETS = {"sib200": KNOWN, "masakhanews": ["ig", "rn"]}
OTHER = "other"
FEWEST_ROWS = 10  # of a topic, for it to be held out
OTHER_EXAMPLES = 10


def figures(pool: pl.DataFrame | None, codebook: dict[str, str] | None, test: pl.DataFrame) -> tuple[float, float]:
    """The share of the held-out topic's rows that are caught, and the accuracy that the others lose."""
    is_other = (test["label"] == OTHER).to_numpy()
    plain_pool = None if pool is None else pool.filter(pl.col("label") != OTHER)
    right = []
    for rows, other in ((plain_pool, None), (pool, OTHER)):
        examples = () if rows is None else (rows["text"], rows["label"])
        classifier = Classifier(labels=codebook, other=other).fit(*examples)
        right.append(classifier.predict(test["text"]) == test["label"].to_numpy())
    without, with_other = right
    return 100 * with_other[is_other].mean(), 100 * (without[~is_other].mean() - with_other[~is_other].mean())


def run(suffix: str = "") -> None:
    """With the suffix "-dev", on the dev splits."""
    for dataset, languages in SETS.items():
        whole_pool = english_pool(dataset + suffix)
        whole_test = public_rows(dataset + suffix, "test", languages)
        found: dict[str, list[tuple[float, float]]] = {}
        for topic in descriptions_of(dataset):
            renamed = pl.col("label").replace(topic, OTHER)
            test = whole_test.with_columns(renamed)
            if (test["label"] == OTHER).sum() < FEWEST_ROWS:
                continue
            codebook = {label: text for label, text in descriptions_of(dataset).items() if label != topic}
            pool = whole_pool.filter(pl.col("label") != topic)
            of_topic = drawn(whole_pool.filter(label=topic), OTHER_EXAMPLES, 0).with_columns(renamed)
            trials = {
                "the codebook": (None, codebook),
                "20 examples a label": (drawn(pool, 20, 0), None),
                "the pool": (pool, None),
                "the pool and the codebook": (pool, codebook),
                f"the pool and {OTHER_EXAMPLES} rows of the topic": (pl.concat([pool, of_topic], how="diagonal"), None),
            }
            for name, (rows, labels) in trials.items():
                found.setdefault(name, []).append(figures(rows, labels, test))
        print(f"\n{dataset + suffix:42}{'caught':>8}{'cost':>7}")
        for name, each_topic in found.items():
            print("  {:40}{:8.1f}{:7.1f}".format(name, *np.mean(each_topic, 0)), flush=True)
