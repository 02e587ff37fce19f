from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import stats

from parc.review import drawing
from parc.review.answers import KEY
from parc.review.drawing import Plan, draw
from parc.review.keys import lots, text_keys


def labelled(texts, checked=()):
    rows = pl.DataFrame({"text": texts, "text_b": pl.Series([None] * len(texts), dtype=pl.String)})
    place = pl.int_range(pl.len())
    return rows.with_columns(
        text_keys(rows["text"], rows["text_b"]),
        row=place,
        guess_confidence=0.4 + place % 7 / 12,
        checked=pl.col("text").is_in(list(checked)),
    )


def sampled(questions, rows):
    """The texts in the random sample, whether or not they are asked about."""
    texts = dict(rows.select("key", "text").rows())
    return {texts[int(key, 16)] for keys in questions.filter(sample="random")["keys"] for key in KEY.findall(keys)}


def shuffled(rows, seed=0):
    return list(dict.fromkeys(rows.sort(lots(rows, seed))["text"]))


def test_every_row_is_as_likely_to_be_drawn_whatever_its_place_or_its_copies():
    texts = [f"text {at}" for at in range(40)] + ["ok"] * 10
    rows = labelled(texts)
    firsts = Counter(int(lots(rows, seed).arg_min()) for seed in range(3000))
    assert stats.chisquare([firsts[at] for at in range(50)]).pvalue > 0.01
    pairs = Counter(tuple(np.argsort(lots(rows[:4], seed).to_numpy())) for seed in range(1200))
    assert len(pairs) == 24 and stats.chisquare(list(pairs.values())).pvalue > 0.01


@pytest.mark.parametrize("size", [7, 100, 2000])
def test_streaming_gives_the_start_of_the_whole_shuffle(size, monkeypatch):
    monkeypatch.setattr(drawing, "CANDIDATES", 30)
    rows = labelled([f"text {at % 300 if at % 2 else at % 5}" for at in range(700)])
    questions = draw(rows.iter_slices(size), Plan(40, 15, seed=3))
    assert questions.filter(sample="random")["text"].to_list() == shuffled(rows, 3)[:25]
    assert questions["text"].n_unique() == 40 and Counter(questions["sample"]) == {"random": 25, "teach": 15}
    assert 0 < questions[:20]["sample"].to_list().count("teach") < 15


def test_a_second_review_asks_nothing_twice_and_carries_the_sample_on():
    texts = [f"text {at}" for at in range(120)]
    first = draw([labelled(texts)], Plan(40, 20))
    rows = labelled(texts, checked=first["text"])
    second = draw([rows], Plan(40, 20))
    assert len(second) == 40 and not set(first["text"]) & set(second["text"])
    assert second.equals(draw([labelled(texts)], Plan(40, 20), rows.filter("checked")["key"].to_list()))
    assert sampled(second, rows) & set(first.filter(sample="teach")["text"])  # or hard rows would be too few
    for reached in range(5, 41, 5):  # wherever the speaker stops
        sample = sampled(second[:reached], rows)
        assert sample == set(shuffled(rows)[: len(sample)])


def test_a_small_file_is_checked_whole():
    texts = [f"text {at}" for at in range(30)]
    rows = labelled(texts * 2, checked=texts[:20])
    questions = draw([rows], Plan(10, 5))
    assert set(questions["text"]) == set(texts[20:]) and sampled(questions, rows) == set(texts)
    assert draw([labelled(texts, checked=texts)], Plan(10, 5)).is_empty()


def test_long_texts_leave_fewer_candidates_and_the_same_sample(monkeypatch):
    rows = labelled([f"text {at}" for at in range(200)])
    monkeypatch.setattr(drawing, "HELD_BYTES", 10)
    questions = draw(rows.iter_slices(30), Plan(20, 10))
    assert questions.filter(sample="random")["text"].to_list() == shuffled(rows)[:10]
    assert len(questions) == 20 and set(questions["text"]) <= set(shuffled(rows)[:21])
