"""The workflow at the usual size and at ten times it, with tiny random models."""

import string
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from benchmarks.inputs import job_logs, save_tiny_models, scratch, snakemake
from benchmarks.startup import by_stage
from benchmarks.timing import timed_command
from parc.models.engine import Engine
from parc.prompts.prompter import Prompter
from parc.storage.parts import KEY

POOL, TEST, SCORES, OTHER_SETS = 10_000, 2000, 1_000_000, 10
PATTERN, WORDS = "{text} {mask}", {"a": "great", "b": "terrible"}


def write_rows(path: Path, count: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    texts = ["".join(letters) for letters in random.choice(list(string.ascii_letters), (count, 8))]
    pl.DataFrame({"text": texts, "label": random.choice(list(WORDS), count)}).write_csv(path)


def fill_cache(folder: Path, model: str, scores: int) -> None:
    """As other languages' jobs under the same model and pattern would have."""
    random, size = np.random.default_rng(0), scores // OTHER_SETS
    for number in range(OTHER_SETS):
        prompter = Prompter(Engine(folder / "results/cache"), model, PATTERN, WORDS)
        cache = prompter.engine.cache(
            "scores", model, prompter.builder.label_ids, f"{prompter.namespace} other {number}", False
        )
        cache.offer(np.frombuffer(random.bytes(16 * size), KEY), np.zeros((size, 2), np.float32))


def run() -> None:
    with scratch() as models:
        save_tiny_models(models)
        task = {"labels": WORDS, "patterns": {"p0": PATTERN}, "pool": {"en": "pool.csv"}, "test": {"sw": "test.csv"}}
        grid = {"tasks": "t", "k": [1, 3, 10], "models": [f"{models}/model"], "retrievers": [f"{models}/retriever"]}
        for times in (1, 10):
            (folder := models / str(times)).mkdir()
            config = {"run": "e", "tasks": {"t": task}, "experiments": {"e": grid}}
            (folder / "config.yaml").write_text(yaml.safe_dump(config))
            write_rows(folder / "pool.csv", POOL * times, 0)
            write_rows(folder / "test.csv", TEST * times, 1)
            fill_cache(folder, f"{models}/model", SCORES * times)
            first, again = (timed_command(snakemake(), folder) for _ in range(2))
            print(f"\n{POOL * times:,} pool rows, {TEST * times:,} test rows and {SCORES * times:,} cached scores:")
            print(f"  {first.seconds:.1f} s and {first.megabytes:.0f} MB; {again.seconds:.1f} s with nothing to do")
            by_stage(job_logs(folder))
