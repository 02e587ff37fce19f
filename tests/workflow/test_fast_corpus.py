"""A grid with `fast: true`, on a corpus in shards."""

import polars as pl
import pytest
from project import spelt, write_csv

from parc.errors import ParcError
from parc.methods import teaching

LABELS = ["billing", "outage"]


@pytest.fixture
def corpus(project):
    texts, labels = spelt(0, 2, 20)
    write_csv(project.folder / "pool.csv", [(text, LABELS[label]) for text, label in zip(texts, labels, strict=True)])
    texts = [*spelt(1, 2, 600)[0], None]
    write_csv(project.folder / "sw.csv", list(enumerate(texts)), ["number", "text"])
    project.config["shard_size"] = 500
    project.grid |= {"methods": "auto", "fast": True}
    return texts


def test_one_student_labels_most_of_every_shard_as_its_teacher_would(project, corpus, monkeypatch):
    monkeypatch.setattr(teaching, "TAUGHT_ROWS", 200)
    run = project.build()
    assert (run.jobs["teach"], run.jobs["predict"]) == (1, 3)
    assert run.computed("embeddings") <= 40 + 200 + 0.02 * len(corpus)

    project.grid["fast"] = [False, True]
    assert project.build().jobs["fit"] == 1
    slow, fast = project.predictions().partition_by("fast")
    assert fast["text"].to_list() == slow["text"].to_list() == corpus
    assert fast["prediction"][-1] is None
    assert (fast["prediction"] == slow["prediction"]).mean() > 0.95
    by_teacher = fast["labelled_by"] == "teacher"
    assert 0 < by_teacher.sum() <= 0.02 * len(corpus)
    assert fast.filter(by_teacher)["confidence"].to_list() == pytest.approx(
        slow.filter(by_teacher)["confidence"].to_list(), abs=1e-5
    )


def test_the_teacher_labels_a_small_set_itself(project, corpus):
    project.build()
    assert project.predictions().drop_nulls("text").select((pl.col("labelled_by") == "teacher").all()).item()


def test_pairs_are_refused_before_any_job(project):
    for name in ("pool", "sw", "af"):
        write_csv(project.folder / f"{name}.csv", [("a", "b", label) for label in LABELS], ["text", "text_b", "label"])
    project.task["patterns"] = {"p0": "{text} {mask} {text_b}"}
    project.grid |= {"methods": "auto", "fast": True}
    with pytest.raises(ParcError, match="cannot learn how two texts relate"):
        project.build()
