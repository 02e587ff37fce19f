"""Time and peak memory of `parc review` as the labelled file grows."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.inputs import PARC, rows, scratch
from benchmarks.timing import timed_command

SIZES = (100_000, 1_000_000)
WORKBOOK_SIZE = 100_000
LANGUAGES = ["swh_Latn", "urd_Arab", "amh_Ethi", "tam_Taml"]


def labelled_rows(size: int) -> pl.DataFrame:
    """With the default columns of `parc classify`. Each text is one of SIB-200's, made distinct by a number."""
    generator = np.random.default_rng(0)
    texts = rows("sib200", "test", LANGUAGES, 800)
    english = rows("sib200", "pool", ["eng_Latn"], 700)
    drawn = texts[generator.integers(len(texts), size=size)]
    nearest = english[generator.integers(len(english), size=size)]
    return drawn.select(
        id=pl.int_range(pl.len()),
        text=pl.format("{} {}", "text", pl.int_range(pl.len())),
        prediction="label",
        confidence=pl.Series(generator.uniform(0.2, 1, size).round(6)),
        nearest_text=nearest["text"],
        nearest_label=nearest["label"],
        nearest_similarity=pl.Series(generator.uniform(0, 1, size).round(6)),
    )


def write_labelled_files(folder: Path) -> None:
    for size in SIZES:
        table = labelled_rows(size)
        table.write_csv(folder / f"{size}.csv")
        table.write_csv(folder / f"{size}.tsv", separator="\t")
        table.write_ndjson(folder / f"{size}.jsonl")
        table.write_parquet(folder / f"{size}.parquet")
    labelled_rows(WORKBOOK_SIZE).write_excel(folder / f"{WORKBOOK_SIZE}.xlsx")


def cpu_seconds() -> float:
    """Of the commands that have ended, on all cores together."""
    times = os.times()
    return times.children_user + times.children_system


def run() -> None:
    with scratch() as folder:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # a command's peak starts at this one's size
            process.submit(write_labelled_files, folder).result()
        print(f"\nparc review\n  {'rows':>10}{'format':>9}{'file MB':>9}{'seconds':>9}{'CPU s':>9}{'peak MB':>9}")
        for path in sorted(folder.iterdir(), key=lambda path: (path.suffix, int(path.stem))):
            before = cpu_seconds()
            timing = timed_command([*PARC, "review", path, "-o", "review.html"], folder)
            figures = f"{path.stat().st_size / 1e6:9.0f}{timing.seconds:9.1f}{cpu_seconds() - before:9.1f}"
            print(f"  {path.stem:>10}{path.suffix:>9}{figures}{timing.megabytes:9.0f}", flush=True)
