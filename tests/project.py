"""A user's folder, and Snakemake run in it."""

import csv
import json
import os
import random
import string
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import yaml
from in_process import build_in_process, update_in_process

ROOT = Path(__file__).resolve().parents[1]
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
PATTERN = "{text} Topic: {mask}"
WORDS = {"billing": "Money", "outage": "Network"}
POOL = [
    ("charged twice", "billing"),
    ("no signal", "outage"),
    ("wrong invoice", "billing"),
    ("line is down", "outage"),
    ("refund please", "billing"),
    ("router is dead", "outage"),
    ("bill too high", "billing"),
]
TEST = {
    "sw": [("nimelipa mara mbili", "billing"), ("hakuna mtandao", "outage"), ("bili ni kubwa", "billing")],
    "af": [("geen sein nie", "outage"), ("rekening is fout", "billing")],
}
AWKWARD = ["a [MASK] b", "<mask> </s> [SEP]", "{text} {1; 2}", "null", "NA", None, "=SUM(A1) x", "<script>"]
AWKWARD += ['a "b",\nc', "007", "word " * 10_000]


def write_csv(path, rows, header=("text", "label")):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(rows, list(header), orient="row").write_csv(path)
    return path


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def spelt(seed, classes, each):
    """Texts whose label shows in their letters, which even a random encoder sees."""
    generator = random.Random(seed)
    alphabets = [random.Random(label).sample(string.ascii_letters + string.digits, 3) for label in range(classes)]
    labels = list(range(classes)) * each
    return [" ".join(generator.choices(alphabets[label] + ["the"], k=12)) for label in labels], labels


@dataclass
class Run:
    code: int
    output: str
    logs: list

    @property
    def jobs(self):
        return Counter(log["stage"] for log in self.logs)

    @property
    def notices(self):
        return "\n".join(notice for log in self.logs for notice in log["notices"])

    def computed(self, kind):
        return sum(log.get("counts", {}).get(f"{kind} computed", 0) for log in self.logs)


class Project:
    def __init__(self, folder, model, retriever):
        self.folder, self.root, self.environment = folder, ROOT, {}
        self.start, self.where = SNAKEMAKE, ["--cores", "2", "--resources", "gpu=2"]
        write_csv(folder / "pool.csv", POOL)
        for language, rows in TEST.items():
            write_csv(folder / f"{language}.csv", rows)
        self.task = {"labels": dict(WORDS), "patterns": {"p0": PATTERN}, "pool": {"en": "pool.csv"}}
        self.task["test"] = {language: f"{language}.csv" for language in TEST}
        self.grid = {"tasks": ["tickets"], "languages": ["sw"], "methods": ["parc-labeled"], "k": [3]}
        self.grid |= {"models": [str(model)], "retrievers": [str(retriever)]}
        self.config = {"run": ["mine"], "precision": "fp32", "tasks": {"tickets": self.task}}
        self.config["experiments"] = {"mine": self.grid}

    def path(self, name, experiment="mine"):
        return self.folder / "results" / "experiments" / experiment / name

    def table(self, name="metrics.tsv", experiment="mine"):
        return pl.read_csv(self.path(name, experiment), separator="\t")

    def predictions(self):
        return pl.read_parquet(self.path("predictions.parquet"))

    def command(self, *arguments, target="metrics.tsv"):
        (self.folder / "mine.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        targets = [f"results/experiments/mine/{target}"] if target else []
        options = ["-s", str(self.root / "Snakefile")] * ("snakemake" in self.start) + ["--configfile", "mine.yaml"]
        return [*self.start, *targets, *options, *self.where, *arguments]

    @property
    def options(self):
        environment = os.environ | {"PYTHONPATH": str(self.root / "src")} | self.environment
        return {
            "cwd": self.folder,
            "env": environment,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "text": True,
        }

    def run(self, *arguments, target="metrics.tsv", fails=False):
        before = self._logs()
        done = subprocess.run(self.command(*arguments, target=target), timeout=400, **self.options)
        assert bool(done.returncode) == fails, done.stdout[-5000:]
        assert "Traceback" not in done.stdout, done.stdout[-5000:]
        return Run(done.returncode, done.stdout, self._records_since(before))

    def build(self, target="metrics.tsv"):
        """Run all jobs of a target in this process, whether or not they are due."""
        before = self._logs()
        build_in_process(self, target if target.startswith("results/") else f"results/experiments/mine/{target}")
        return Run(0, "", self._records_since(before))

    def update(self, *arguments, target="metrics.tsv"):
        """Run in this process the jobs that Snakemake finds due. Its record of an earlier `run` goes stale."""
        before = self._logs()
        self.command()
        targets = [f"results/experiments/mine/{target}"] if target else []
        update_in_process(self, [*targets, "--configfile", "mine.yaml", *self.where, *arguments])
        return Run(0, "", self._records_since(before))

    def _records_since(self, before):
        return [json.loads(path.read_bytes()) for path, time in self._logs().items() if before.get(path) != time]

    def _logs(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.glob("results/logs/**/*.json")}
