"""`parc classify --fast`, against the same classifier without it."""

import re
from pathlib import Path

import polars as pl
import pytest
from project import spelt, write_csv

from parc import Classifier
from parc.cli import labelling
from parc.estimators.saving import load_classifier
from parc.methods.student import Student
from parc.models.engine import Engine

POOL, LABELS = spelt(0, 3, 15)
TEXTS = spelt(1, 3, 500)[0]
FIT = "--pool letters.csv --method probe --probabilities"
FAST = "--fast --fast-rows 300"


@pytest.fixture(autouse=True)
def files(parc):
    write_csv(Path("letters.csv"), zip(POOL, LABELS, strict=True))
    write_csv(Path("large.csv"), enumerate([*TEXTS[:700], "", *TEXTS[700:]]), ["id", "text"])


def test_the_teachers_rows_are_its_own_and_the_student_mostly_agrees(parc):
    parc(f"large.csv {FIT} -o slow.csv")
    printed = parc(f"large.csv {FIT} {FAST} -o fast.csv")
    slow, fast = pl.read_csv("slow.csv"), pl.read_csv("fast.csv")
    by_teacher = fast["labelled_by"].eq_missing("teacher")
    by_student = fast["labelled_by"].eq_missing("student")
    assert fast.select("id", "text").equals(slow.select("id", "text"))
    assert fast["labelled_by"].is_null().arg_true().to_list() == [700]
    assert 300 < by_teacher.sum() <= 300 + 0.02 * len(fast)
    for column in ("prediction", "confidence", "nearest_similarity"):
        assert fast.filter(by_teacher)[column].to_list() == pytest.approx(slow.filter(by_teacher)[column], abs=1e-4)
    agreement = (fast["prediction"] == slow["prediction"]).filter(by_student).mean()
    assert agreement > 0.7  # a random encoder is an erratic teacher, and chance is a third
    assert (fast["confidence"] - slow["confidence"]).filter(by_student).mean() == pytest.approx(0, abs=0.03)
    assert float(re.search(r"([\d.]+)% of 300 held-out rows", printed)[1]) / 100 == pytest.approx(agreement, abs=0.07)
    assert f"Its student labelled {by_student.sum():,}" in printed


def test_a_saved_student_serves_only_texts_like_its_own(parc, monkeypatch):
    monkeypatch.setattr("parc.methods.teaching.LOW_AGREEMENT", 0)
    parc(f"large.csv {FIT} {FAST} --save saved -o first.csv")
    assert "is not used" not in parc("large.csv --load saved -o again.csv")
    first, again = pl.read_csv("first.csv"), pl.read_csv("again.csv")
    both = (first["labelled_by"] == "student") & (again["labelled_by"] == "student")
    assert both.sum() > 700
    assert first.filter(both)["confidence"].equals(again.filter(both)["confidence"])

    write_csv(Path("other.csv"), [(text,) for text in spelt(2, 30, 10)[0]], ["text"])
    assert "is not used" in parc("other.csv --load saved -o other-fast.csv")
    parc("other.csv --load saved --no-fast -o other-slow.csv")
    slow = pl.read_csv("other-slow.csv")
    assert pl.read_csv("other-fast.csv").equals(slow.insert_column(3, pl.lit("teacher").alias("labelled_by")))
    assert Classifier.load("saved", precision="fp32").predict(slow["text"]).tolist() == slow["prediction"].to_list()


def test_a_checked_row_keeps_the_persons_label_beside_the_guess_that_it_would_have_had(parc):
    write_csv(Path("checked.csv"), [(text, 2) for text in TEXTS[:18:3]])
    parc(f"large.csv --pool letters.csv {FAST} --checked checked.csv --save saved -o fast.csv")
    fast = pl.read_csv("fast.csv")
    assert fast.filter("checked").select("id", "prediction").rows() == [(row, 2) for row in range(0, 18, 3)]
    assert fast["checked"].null_count() == 1

    fitted, _ = load_classifier(Path("saved"), Engine(None, "fp32"))
    by_student = fast.filter("checked", labelled_by="student")
    expected = Student.from_arrays(fitted.student).scores(fitted.task, by_student["text"]).probabilities
    assert len(by_student) > 2
    assert by_student["guess_confidence"].to_list() == pytest.approx(expected.max(1), abs=1e-5)


def test_several_labels_a_row(parc):
    write_csv(Path("sets.csv"), zip(POOL, (["a", "a;b", "c"][label] for label in LABELS), strict=True))
    for name, option in (("slow", ""), ("fast", FAST)):
        parc(f"large.csv --pool sets.csv --multi-label --method probe {option} -o {name}.jsonl")
    assert (pl.read_ndjson("slow.jsonl")["prediction"] == pl.read_ndjson("fast.jsonl")["prediction"]).mean() > 0.7


def test_pairs_are_refused(parc):
    write_csv(Path("pairs.csv"), zip(POOL, POOL[::-1], LABELS, strict=True), ["text", "text_b", "label"])
    assert "not for pairs" in parc("pairs.csv --pool pairs.csv --method probe --fast", fails=True)


def test_only_a_long_run_mentions_it(parc, monkeypatch):
    monkeypatch.setattr(labelling, "FEWEST_FOR_FAST", 1000)
    assert "--fast" not in parc(f"large.csv {FIT} -o out.csv")
    monkeypatch.setattr(labelling, "LONG_RUN", 0)
    assert parc(f"large.csv {FIT} -o out.csv").count("--fast") == 1
