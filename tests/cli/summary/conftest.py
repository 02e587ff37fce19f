"""`parc summary`, run in a folder that has a labelled file and answers."""

import polars as pl
import pytest
from known_feedback import answers_to, feedback
from reviewing import command


@pytest.fixture
def rows(tmp_path, monkeypatch):
    """They are in labelled.csv, and the first 150, which are as random as any, in answers.csv."""
    monkeypatch.chdir(tmp_path)
    rows = feedback()
    rows.write_csv("labelled.csv")
    answers_to(rows[:150]).write_csv("answers.csv")
    return rows


@pytest.fixture
def run(rows, capfd):
    return lambda line, fails=False: command(capfd, "summary", *line.split(), fails=fails)


@pytest.fixture
def table(run):
    def table(options="--checked answers.csv --random", file="labelled.csv"):
        table.printed = run(f"{file} {options} -o out.parquet")
        return pl.read_parquet("out.parquet")

    return table
