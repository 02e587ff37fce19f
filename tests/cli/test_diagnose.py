"""`parc diagnose`."""

import subprocess
import sys

import pytest
from project import ROOT, write_csv

from parc.cli.diagnose import Closeness, advice


@pytest.mark.parametrize(
    "unknown, trust, closeness, verdict, retriever",
    [
        ({}, 0.9, Closeness(0.5, 0.5), "should work", "paraphrase"),
        ({}, 0.1, None, "may work", "labse"),
        ({"labse": 0.5}, 0.1, None, "may work", "paraphrase"),
        ({}, 0.2, Closeness(0.2, 0.5), "doubtful", "labse"),
        ({"labse": 0.5, "paraphrase": 0.5}, 0.9, None, "unlikely", "labse"),
    ],
)
def test_the_advice_follows_the_findings(unknown, trust, closeness, verdict, retriever):
    lines = advice(unknown, trust, closeness)
    assert verdict in lines[0] and f"retriever {retriever}" in lines[1] and len(lines) == 3 + len(unknown)


@pytest.mark.real
def test_diagnose_finds_a_script_that_a_model_cannot_read(tmp_path):
    rows = write_csv(tmp_path / "in.csv", [("ଆଜି ପାଗ ବହୁତ ଭଲ ଅଛି",), ("ଆମ ଦଳ ଖେଳ ଜିତିଲା",)], ["Text"])
    command = [sys.executable, "-m", "parc", "diagnose", rows, "--pool", ROOT / "resources/demo/topic/pool.csv"]
    printed = subprocess.check_output(command, text=True)
    assert "Avoid mbert: 100%" in printed and "Avoid labse" not in printed and "your rows to the pool" in printed
