"""The predictions are read in batches, so that a corpus need not fit in memory."""

import numpy as np
import polars as pl
from small_experiment import predicted, report_of, tables_of, together

from parc.report import browsing, predictions
from parc.tasks.settings import TaskSettings

TAGS = {"words": TaskSettings("pos", ["NOUN", "VERB"], pair=False)}


def experiment():
    """Seeds, samples of two sizes, a corpus, rows with no text, and a task on words."""
    random = np.random.default_rng(0)
    tables = [predicted({"sw": random.random(90) < 0.6}, method="random", seed=seed) for seed in (0, 1)]
    tables.append(predicted({"sw": random.random(70) < 0.6}, method="auto"))
    tables.append(predicted({"yo": np.arange(100) < 30}, method="auto", label=None, in_pool=True))
    tables.append(predicted({"yo": [1, 1]}, method="auto", label=None, prediction=None, id="empty"))
    for guess, count in [("NOUN VERB", 3), ("NOUN NOUN", 2)]:
        sentences = predicted({"af": [1] * count}, task="words", text="x y", label="NOUN VERB", prediction=guess)
        tables.append(sentences.with_columns(pl.col("id", "observation") + guess))
    long = " ".join(["NOUN"] * 61)
    tables.append(predicted({"af": [1]}, task="words", text=long, label=long, prediction=long))
    return together(*tables)


def test_the_size_of_a_batch_changes_nothing(tmp_path, monkeypatch):
    def contents(batch):
        monkeypatch.setattr(predictions, "BATCH", batch)
        report = report_of(tmp_path, experiment(), tasks=TAGS)
        tables = {name: table.tsv() for name, table in tables_of(report).items()}
        return tables, report.comparison, report.cases, report.sentences

    assert contents(32) == contents(1000)


def test_a_sample_is_shown_and_all_rows_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "BATCH", 32)
    report = report_of(tmp_path, experiment(), tasks=TAGS)
    tables = tables_of(report)
    assert [row[-2:] for row in tables["predicted"].rows] == [["a", 30], ["b", 70]]
    assert ["t", "yo", "", 102, 2, 100, 0] in [row[:-1] for row in tables["inputs"].rows]
    cases = report.cases["cases"]
    assert len(cases) == 120 and all(case["texts"] == [f"row {case['id']}"] for case in cases)
    assert all(len(case["predictions"]) == 2 for case in cases if case["language"] == "sw")
    assert report.sentences["series"][0]["totals"] == {"af": [6, 4, 2]}
    assert [sentence["words"] for sentence in report.sentences["sentences"]] == [["x", "y"]] * 5


def test_of_a_corpus_only_the_rows_to_show_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "BATCH", 32)
    predicted({"yo": [1] * 200}, label=None).write_parquet(tmp_path / "corpus")
    corpus = predictions.Predictions(str(tmp_path / "corpus"))
    assert corpus.scored(0).is_empty()
    assert len(browsing.candidates(corpus, corpus.runs, 5)) == 5
