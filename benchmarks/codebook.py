"""Accuracy from a codebook, from a few examples a label, and from both."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from benchmarks.inputs import descriptions_of, english_pool, public_rows
from parc import Classifier

# Languages that the encoders know.
KNOWN = ["amh_Ethi", "fra_Latn", "hau_Latn", "hin_Deva", "rus_Cyrl", "swh_Latn", "tam_Taml", "zho_Hans"]
SETS = {"sib200": KNOWN, "masakhanews": ["ig", "lg", "rn", "ti"], "afrisenti": ["ig", "rw", "ts", "yo"]}
TEST_ROWS = 500  # a language, at most
SIZES = [1, 5, 20, None]  # examples a label; None is the whole pool
DRAWS = 3


def drawn(pool: pl.DataFrame, size: int | None, seed: int) -> pl.DataFrame:
    shuffled = pool.sample(fraction=1, shuffle=True, seed=seed)
    return shuffled.group_by("label", maintain_order=True).head(size or len(pool))


def accuracy(pool: pl.DataFrame, labels: Mapping[str, str] | None, test: pl.DataFrame) -> float:
    classifier = Classifier(labels=labels).fit(pool["text"], pool["label"])
    return 100 * classifier.score(test["text"], test["label"])


def run(suffix: str = "") -> None:
    """With the suffix "-dev", on the dev splits."""
    for dataset, languages in SETS.items():
        pool = english_pool(dataset + suffix)
        test = public_rows(dataset + suffix, "test", languages, TEST_ROWS)
        codebook = descriptions_of(dataset)
        alone = 100 * Classifier(labels=codebook).fit().score(test["text"], test["label"])
        print(f"\n{dataset}{suffix}, {len(test):,} rows: {alone:.1f} from the codebook alone")
        print(f"  {'a label':>8}{'examples':>10}{'both':>8}{'one label with none':>21}")
        for size in SIZES:
            figures = []
            for seed in range(DRAWS if size else 1):
                examples = drawn(pool, size, seed)
                lacking = examples.filter(pl.col("label") != sorted(codebook)[seed])
                trials = [(examples, None), (examples, codebook), (lacking, codebook)]
                figures.append([accuracy(rows, labels, test) for rows, labels in trials])
            print("  {:>8}{:10.1f}{:8.1f}{:21.1f}".format(size or "all", *np.mean(figures, 0)), flush=True)
