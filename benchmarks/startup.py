"""The waits that come before any work, and the stages that run no model."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from benchmarks.inputs import MIRROR, PARC, job_logs, scratch, snakemake
from benchmarks.timing import timed_command
from parc.models.hub import resolve
from parc.storage.places import RESOURCES

DEMO = RESOURCES / "demo/topic"


def by_stage(logs: Iterable[Mapping[str, Any]]) -> None:
    stages = defaultdict(list)
    for log in logs:
        stages[log["stage"]].append((log["seconds"], log.get("model_seconds", 0), log["megabytes"]))
    print(f"  {'':12}{'jobs':>6}{'seconds':>9}{'in the model':>14}{'longest':>9}{'peak MB':>9}")
    for stage, jobs in sorted(stages.items()):
        seconds, model, peak = zip(*jobs, strict=True)
        print(f"  {stage:12}{len(jobs):6}{sum(seconds):9.1f}{sum(model):14.1f}{max(seconds):9.1f}{max(peak):9.0f}")


def one_row() -> float:
    from parc import Classifier

    pool, texts = pl.read_csv(DEMO / "pool.csv"), pl.read_csv(DEMO / "sw.csv")["text"]
    fitted, seconds = Classifier(cache=False).fit(pool["text"], pool["label"]), []
    for text in texts:
        started = time.perf_counter()
        fitted.predict([text])
        seconds.append(time.perf_counter() - started)
    return sorted(seconds)[len(seconds) // 2]


def run() -> None:
    classify = [*PARC, "classify", DEMO / "sw.csv", "--pool", DEMO / "pool.csv"]
    commands: dict[str, list[Any]] = {
        "parc --help": [*PARC, "--help"],
        "from parc import Classifier": [sys.executable, "-c", "from parc import Classifier"],
        "parc classify, 12 rows, empty cache": classify,
        "parc classify, the same again": classify,
        "parc diagnose, with a pool": [*PARC, "diagnose", *classify[4:]],
        "the demo, from an empty folder": snakemake(),
        "the demo again, with nothing to do": snakemake(),
        "a dry run of paper": [*snakemake(run="paper"), "--dry-run"],
        "parc estimate run=paper": [*PARC, "estimate", "run=paper", *([f"mirror={MIRROR}"] if MIRROR else [])],
    }
    print("\nStart-up, in seconds")
    with scratch() as folder:
        caches = {"XDG_CACHE_HOME": str(folder), "HF_HUB_CACHE": str(resolve("labse").folder.parents[2])}
        for name, command in commands.items():
            print(f"  {name:38}{timed_command(command, folder, **caches).seconds:8.2f}")
        print(f"  {'predict on one row, the median':38}{one_row():8.3f}\n\nThe demo's jobs")
        by_stage(job_logs(folder))
