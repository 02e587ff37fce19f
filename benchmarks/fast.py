"""`parc classify --fast` on a million rows, against `auto` alone and against other students of the same rows."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.inputs import PARC, public_rows, scratch
from benchmarks.timing import Timing, show, timed_command
from parc.models.hub import resolve

ROWS = 1_000_000
POOL = 2000  # the first rows of the English pool
SCORED = 2000  # the last rows of its translation. The corpus is made of those between
TASKS = {"ag_news": "ceb", "amazon": "uz"}
# Each is given the teacher's rows, and labels the corpus.
PEERS = {
    "fastText": """
import fasttext
lines = "__label__" + taught["prediction"] + " " + taught["text"].str.replace_all(r"\\s+", " ").str.to_lowercase()
open("taught.txt", "w").write("\\n".join(lines))
model = fasttext.train_supervised("taught.txt", epoch=25, lr=0.5, minn=2, maxn=4, verbose=0)
found = model.predict(rows["text"].str.replace_all(r"\\s+", " ").str.to_lowercase().to_list())[0]
predictions = [labels[0].removeprefix("__label__") for labels in found]
""",
    "model2vec": """
from model2vec import StaticModel
from sklearn.linear_model import LogisticRegressionCV
encoder = StaticModel.from_pretrained("minishlab/potion-multilingual-128M", force_download=False)
model = LogisticRegressionCV(max_iter=1000).fit(encoder.encode(taught["text"].to_list()), taught["prediction"])
predictions = model.predict(encoder.encode(rows["text"].to_list())).tolist()
""",
}
AROUND_A_PEER = """
import polars as pl
rows = pl.read_csv("corpus.csv")
taught = pl.read_csv("taught.csv")
{}
rows.with_columns(prediction=pl.Series(predictions)).write_csv("out.csv")
"""


def spliced(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    """Texts that hardly repeat: each has the first half of one row, and the second half of another with its label."""
    random = np.random.default_rng(0)
    words = pl.col("text").str.split(" ")
    middle = words.list.len() // 2
    halves = rows.select("label", first=words.list.head(middle).list.join(" "), second=words.list.slice(middle))
    parts = []
    for group in halves.with_columns(pl.col("second").list.join(" ")).partition_by("label"):
        firsts, seconds = random.integers(len(group), size=(2, round(count * len(group) / len(rows))))
        parts.append(group["first"].gather(firsts) + " " + group["second"].gather(seconds))
    return pl.DataFrame({"text": pl.concat(parts).shuffle(0)})


def labelled(command: list[object], folder: Path, gold: pl.Series) -> Timing:
    """From an empty cache. The result is the accuracy on the last rows."""
    with scratch() as cache:
        hub = str(resolve("labse").folder.parents[2])
        timing = timed_command(command, folder, XDG_CACHE_HOME=str(cache), HF_HUB_CACHE=hub)
    predictions = pl.read_csv(folder / "out.csv", columns=["prediction"])["prediction"].tail(len(gold))
    return replace(timing, result=(predictions == gold).mean())


def compare(task: str, language: str, folder: Path) -> None:
    translated = public_rows(task, "pool", [language])
    scored = translated.tail(SCORED)
    public_rows(task, "pool", ["en"]).head(POOL).select("text", "label").write_csv(folder / "pool.csv")
    scored.select("text").write_csv(folder / "scored.csv")
    scored.head(1).select("text").write_csv(folder / "one.csv")
    pl.concat([spliced(translated[POOL:-SCORED], ROWS - SCORED), scored.select("text")]).write_csv(
        folder / "corpus.csv"
    )

    classify = [*PARC, "classify", "--pool", "pool.csv", "-o", "out.csv"]
    timings = {"parc classify --fast": labelled([*classify, "corpus.csv", "--fast"], folder, scored["label"])}
    pl.read_csv(folder / "out.csv").filter(labelled_by="teacher").write_csv(folder / "taught.csv")
    fitting = labelled([*classify, "one.csv"], folder, scored["label"].head(1)).seconds
    auto = labelled([*classify, "scored.csv"], folder, scored["label"])
    timings["auto, projected"] = replace(auto, seconds=fitting + (auto.seconds - fitting) * ROWS / SCORED)
    for name, code in PEERS.items():
        command: list[object] = [sys.executable, "-c", AROUND_A_PEER.format(code)]
        timings[f"{name}, without its teacher"] = labelled(command, folder, scored["label"])
    title = f"{ROWS:,} rows of {task} in {language}, with accuracy on {SCORED:,}"
    show(title, ROWS, timings, "auto, projected", lambda accuracy, _: f"accuracy {accuracy:.1%}")


def run() -> None:
    for task, language in TASKS.items():
        with scratch() as folder:
            compare(task, language, folder)
