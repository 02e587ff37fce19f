"""`parc classify --method probe` against the script that it replaces: whole processes, and an empty cache."""

import sys
from dataclasses import replace

import polars as pl

from benchmarks.inputs import PARC, rows, scratch
from benchmarks.timing import share_equal, show, timed_command
from parc.datasets.catalog import catalog
from parc.models.hub import resolve

ROWS = 5000
SCRIPT = """
import sys
import polars as pl
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

encoder, pool, rows = SentenceTransformer(sys.argv[1]), pl.read_csv("pool.csv"), pl.read_csv("in.csv")
model = LogisticRegression(class_weight="balanced", max_iter=1000)
model.fit(encoder.encode(pool["text"].to_list()), pool["label"].to_list())
rows.with_columns(prediction=pl.Series(model.predict(encoder.encode(rows["text"].to_list())))).write_csv("out.csv")
"""


def run() -> None:
    languages = [language for split, language in catalog("sib200") if split == "test"][::8][:25]
    commands = {
        "parc classify": [*PARC, "classify", "in.csv", "--pool", "pool.csv", "--method", "probe", "-o", "out.csv"],
        "sentence-transformers and scikit-learn": [sys.executable, "-c", SCRIPT, str(resolve("labse").folder)],
    }
    timings, hub = {}, str(resolve("labse").folder.parents[2])
    with scratch() as folder:
        rows("sib200", "test", languages, ROWS).select("text").write_csv(folder / "in.csv")
        rows("sib200", "pool", ["eng_Latn"], 701).select("text", "label").write_csv(folder / "pool.csv")
        for name, command in commands.items():
            timing = timed_command(command, folder, XDG_CACHE_HOME=str(folder), HF_HUB_CACHE=hub)
            timings[name] = replace(timing, result=pl.read_csv(folder / "out.csv")["prediction"].to_numpy())
    show(f"A probe on {ROWS:,} SIB-200 rows in {len(languages)} languages", ROWS, timings, name, share_equal)
