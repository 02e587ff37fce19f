"""One task, language and pattern at six k, labeled and unlabeled: through Snakemake, and cell by cell on OpenVINO."""

from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from benchmarks import scorers
from benchmarks.inputs import rows, scratch, snakemake
from benchmarks.scoring import BATCH, PATTERN, WORDS
from benchmarks.timing import Timing, Work, share_equal, show, timed, timed_command
from parc.datasets.rows import read_table
from parc.models.engine import Engine
from parc.prompts.prompter import Prompter, texts_of

QUERIES, POOL, KS, METHODS = 28, 2000, [1, 3, 5, 10, 20, 30], ["parc-labeled", "parc-unlabeled"]


def cell_by_cell(folder: Path) -> Work:
    """It is given the neighbours and a loaded model. Within a cell, it self-predicts each retrieved row once."""
    queries, pool = (read_table(folder / f"results/rows/news/{name}.parquet") for name in ("test-sw", "pool-en"))
    ranked = (
        read_table(folder / "results/neighbours/timed/news/sw/en/paraphrase.parquet")["row"]
        .to_numpy()
        .reshape(QUERIES, -1)
    )
    prompter, texts = Prompter(Engine(None), "mbert", PATTERN, WORDS), texts_of(pool)
    score = scorers.openvino("mbert", prompter.builder.label_ids, prompter.builder.mask, "LATENCY", BATCH)
    gold = np.searchsorted(list(WORDS), pool["label"].to_list())

    def cell(method: str, k: int) -> np.ndarray:
        labels, retrieved = gold.copy(), np.unique(ranked[:, :k]).tolist()
        if method == "parc-unlabeled":
            labels[retrieved] = score(prompter.prompts(texts, [(row, ()) for row in retrieved])[0]).argmax(1)
        requests = [(query, [(row, labels[row])]) for query in range(QUERIES) for row in ranked[query, :k].tolist()]
        each = score(prompter.prompts(texts_of(queries), requests, texts)[0])
        return np.array(list(WORDS))[each.reshape(QUERIES, k, -1).sum(1).argmax(1)]

    return lambda: np.concatenate([cell(method, k) for method, k in product(METHODS, KS)])


def run() -> None:
    task = {"labels": WORDS, "patterns": {"p0": PATTERN}, "pool": {"en": "pool.csv"}, "test": {"sw": "test.csv"}}
    grids = {
        name: {"tasks": "news", "methods": its, "k": KS} for name, its in {"warm": "vote", "timed": METHODS}.items()
    }
    with scratch() as folder:
        (folder / "config.yaml").write_text(yaml.safe_dump({"tasks": {"news": task}, "experiments": grids}))
        rows("ag_news", "pool", ["en"], POOL).select("text", "label").write_csv(folder / "pool.csv")
        rows("ag_news", "test", ["sw"], QUERIES).select("text", "label").write_csv(folder / "test.csv")
        timed_command(snakemake("results/experiments/warm/metrics.tsv"), folder)
        ours = timed_command(snakemake("results/experiments/timed/metrics.tsv"), folder)
        found = pl.read_parquet(folder / "results/experiments/timed/predictions.parquet")["prediction"].to_numpy()
        timings = {"parc, through Snakemake": Timing(ours.seconds, ours.megabytes, found)}
        timings["OpenVINO bf16, cell by cell"] = timed(cell_by_cell, folder)
    title = f"12 cells of {QUERIES} AG News queries, with a pool of {POOL:,}"
    show(title, 12, timings, "OpenVINO bf16, cell by cell", share_equal)
