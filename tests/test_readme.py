"""Every command in the README, run with the real models."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from project import ROOT

BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / "README.md").read_text(), re.S | re.M)
LINES = [shlex.split(line, comments=True) for kind, block in BLOCKS if kind == "sh" for line in block.splitlines()]

pytestmark = pytest.mark.real


def test_the_commands(tmp_path):
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert {line[0] for line in LINES} == {"make", "parc", "snakemake"}
    for line in LINES:
        more = ["--dry-run", "-C", ROOT] if line[0] == "make" else []  # this is `make test`, and the demo follows
        if line[0] == "snakemake":
            more = ["-s", ROOT / "Snakefile", *["--dry-run"] * ("run=table1" in line)]  # that one needs its data
        subprocess.run([*line, *more], cwd=tmp_path, env=environment, check=True)
        if "-o" in line:
            rows = pl.read_csv(tmp_path / line[line.index("-o") + 1])
            assert (rows["prediction"] == rows["label"]).mean() >= 0.9
    metrics = pl.read_csv(tmp_path / "results/experiments/demo/metrics.tsv", separator="\t")
    accuracy = dict(metrics.group_by("method").agg(pl.col("accuracy").mean()).rows())
    assert metrics["task", "language"].n_unique() == 6 and accuracy["parc-labeled"] > accuracy["random"] + 0.2


def test_the_python():
    pool, rows = (pl.read_csv(ROOT / f"resources/demo/topic/{name}.csv") for name in ("pool", "sw"))
    names = {"english_texts": pool["text"], "labels": pool["label"], "swahili_texts": rows["text"]}
    exec(next(block for kind, block in BLOCKS if kind == "python"), names)
    assert (names["predicted"] == rows["label"].to_numpy()).mean() >= 0.9
