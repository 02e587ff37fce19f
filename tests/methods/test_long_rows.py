"""Both kinds of auto read past the encoders' first window."""

import random

import invented
import numpy as np
import polars as pl
import pytest
from project import ROOT

from parc import Classifier
from parc.methods.linear import long_texts

POOL = invented.english(0, 20)
SHORT, LABELS = invented.english(1, 5)


def filler(seed, sentences):
    generator = random.Random(seed)
    return " ".join(f"{' '.join(generator.sample(invented.COMMON, 6))}." for _ in range(sentences))


@pytest.mark.parametrize("seed", range(20))
def test_every_word_past_the_first_window_is_read(seed):
    generator = random.Random(seed)
    ends = generator.choice([[" "], [" ", " ", " ", ". ", "\n"], ["。"], [""]])
    words = [f"w{number}é" for number in range(generator.randrange(150, 3000))]
    text = "".join(word + generator.choice(ends) for word in words)
    pieces = long_texts.later_sentences(text)
    assert max(len(piece.encode()) for piece in pieces) <= long_texts.WINDOW_BYTES
    read = "".join("".join(pieces).split())
    whole = "".join(text.split())
    assert whole.endswith(read) and len(whole.encode()) - len(read.encode()) <= long_texts.WINDOW_BYTES


@pytest.mark.parametrize("options", [{}, {"other": "rest"}, {"multi_label": True}])
def test_a_late_sentence_counts_and_no_other_row_changes(retriever, monkeypatch, options):
    fitted = Classifier(retriever=retriever, precision="fp32", **options).fit(*POOL)
    long = [f"{filler(0, 14)} {text}." for text in SHORT]
    together = fitted.predict_proba(SHORT + long)
    np.testing.assert_allclose(together[: len(SHORT)], fitted.predict_proba(SHORT), atol=1e-4)
    assert np.ptp(together[len(SHORT) :], axis=0).max() > 0.05
    monkeypatch.setattr(long_texts, "BLOCK_SENTENCES", 5)
    np.testing.assert_allclose(fitted.predict_proba(long), together[len(SHORT) :], atol=1e-4)


def test_only_a_text_past_the_limit_counts_as_shortened(retriever):
    fitted = Classifier(retriever=retriever, precision="fp32").fit(*POOL)
    at_limit = filler(0, 2000)[: long_texts.MOST_CHARACTERS - 1] + "."
    found = fitted.explain([at_limit, f"{at_limit} {SHORT[0]}"])
    assert found["shortened"].to_list() == [False, True]
    assert found["confidence"][0] == pytest.approx(found["confidence"][1], abs=1e-5)


@pytest.mark.real
def test_real_encoders_find_a_topic_that_comes_late():
    pool = pl.read_csv(ROOT / "resources/demo/topic/pool.csv")
    swahili = pl.read_csv(ROOT / "resources/demo/topic/sw.csv").group_by("label", maintain_order=True).head(1)
    days = ["Jumatatu", "Jumanne", "Jumatano", "Alhamisi", "Ijumaa", "Jumamosi", "Jumapili"]
    greetings = " ".join(f"Karibuni tena katika kipindi chetu cha {day}, na asanteni kwa barua zenu." for day in days)
    texts = [f"{greetings} {greetings} {text} Kwaherini nyote." for text in swahili["text"]]
    assert Classifier().fit(pool["text"], pool["label"]).predict(texts).tolist() == swahili["label"].to_list()
