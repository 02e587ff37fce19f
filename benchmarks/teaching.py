"""Do the rows that `parc review` chooses teach more than random ones? The public labels stand in for the speaker.

Each test set is cut in three, in two ways. In turn, two parts are the labelled file, and the third is new text.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.inputs import rows, scratch
from parc import Classifier
from parc.datasets.rows import sample
from parc.formats.file import TableFile
from parc.review.drawing import Plan, draw
from parc.review.labelled import Labelled

CHECKED = 50
PARTS = 3
SEEDS = (0, 1)
MOST_ROWS = 500  # of a test set: those that the experiment `adaptation` takes
ALL = 10_000  # rows, which is more than any of these sets has
DATA_SETS = {
    "afrisenti": ("en", ["ig", "rw", "ts", "yo"]),
    "masakhanews": ("en", ["ig", "lg", "rn", "ti"]),
    "sib200": ("eng_Latn", ["fij_Latn", "grn_Latn", "lus_Latn", "tso_Latn", "tum_Latn", "twi_Latn"]),
}


@dataclass(frozen=True)
class Simulation:
    pool: pl.DataFrame
    test: pl.DataFrame
    folder: Path

    def classifier(self, checked: pl.DataFrame | None = None) -> Classifier:
        answers = None if checked is None else (checked["text"], checked["label"])
        return Classifier().fit(self.pool["text"], self.pool["label"], checked=answers)

    def accuracies(self) -> Iterator[dict[str, float]]:
        predicted = self.classifier().explain(self.test["text"]).select("text", "prediction", "confidence")
        for seed, part in product(SEEDS, range(PARTS)):
            is_new = np.random.default_rng(seed).permutation(len(self.test)) % PARTS == part
            predicted.filter(~is_new).write_csv(self.folder / "labelled.csv")
            right = {
                "none": (predicted["prediction"] == self.test["label"]).to_numpy(),
                "random": self._right_after(Plan(CHECKED, teach=0, seed=seed)),
                "teach": self._right_after(Plan(CHECKED, teach=CHECKED, seed=seed)),
            }
            new = {f"new {name}": 100 * found[is_new].mean() for name, found in right.items()}
            yield new | {f"file {name}": 100 * found[~is_new].mean() for name, found in right.items()}

    def _right_after(self, plan: Plan) -> np.ndarray:
        asked = draw(Labelled(TableFile(self.folder / "labelled.csv")).batches(), plan)
        checked = self.test.join(asked, on="text", how="semi").filter(
            pl.col("label").is_in(self.pool["label"].implode())
        )
        return self.classifier(checked).predict(self.test["text"]) == self.test["label"].to_numpy()


def results() -> Iterator[dict[str, object]]:
    with scratch() as folder:
        for name, (source, languages) in DATA_SETS.items():
            pool = rows(name, "pool", [source], ALL)
            for language in languages:
                test = sample(rows(name, "test", [language], ALL), MOST_ROWS, language).drop_nulls("text")
                for found in Simulation(pool, test, folder).accuracies():
                    yield {"data": name, "language": language, **found}


def run() -> None:
    logging.getLogger("parc").setLevel(logging.ERROR)
    runs = pl.DataFrame(list(results()))
    for scored, title in {"new": "new text", "file": "the file itself, checked rows included"}.items():
        print(f"\nAccuracy on {title}, after {CHECKED} checked rows")
        print(f"  {'':14}{'none':>8}{'random':>8}{'teach':>8}{'gain':>8}  standard error, over languages")
        languages = runs.group_by("data", "language", maintain_order=True).mean()
        for name, some in [*((name, languages.filter(data=name)) for name in DATA_SETS), ("all", languages)]:
            means = [some[f"{scored} {kind}"].to_numpy().mean() for kind in ("none", "random", "teach")]
            gains = (some[f"{scored} teach"] - some[f"{scored} random"]).to_numpy()
            figures = "".join(f"{figure:8.1f}" for figure in [*means, gains.mean()])
            print(f"  {name:14}{figures}  {gains.std(ddof=1) / len(gains) ** 0.5:.1f}")
