"""`auto` and `auto-unlabeled` with any number of labels a row."""

import random

import invented
import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import f1_score
from sklearn.utils.class_weight import compute_sample_weight

from parc import Classifier
from parc.methods.linear import auto_multi_label
from parc.methods.row_weights import balancing_shares

TOPICS = list(invented.TOPICS)


def rows(seed, count):
    generator = random.Random(seed)
    indicators = np.array([[generator.random() < 0.35 for _ in TOPICS] for _ in range(count)], int)
    texts = []
    for row in indicators:
        words = [word for topic in np.array(TOPICS)[row > 0] for word in generator.sample(invented.TOPICS[topic], 3)]
        texts.append(" ".join(words + generator.sample(invented.COMMON, 3)))
    return texts, indicators


POOL = rows(0, 150)
TEXTS, TRUTH = rows(1, 80)


@pytest.fixture
def make(retriever):
    return lambda **options: Classifier(retriever=retriever, precision="fp32", **options)


def macro_f1(fitted, texts):
    return f1_score(TRUTH, fitted.predict(texts), average="macro")


def test_it_beats_yes_to_all_and_judges_each_row_alone(make):
    fitted = make().fit(*POOL)
    assert macro_f1(fitted, TEXTS) > f1_score(TRUTH, np.ones_like(TRUTH), average="macro") + 0.1
    probabilities = fitted.predict_proba(TEXTS)
    np.testing.assert_array_equal(fitted.predict(TEXTS), probabilities >= 0.5)
    np.testing.assert_allclose(fitted.predict_proba(TEXTS[5:6]), probabilities[5:6], atol=1e-4)
    assert set(fitted.predict(TEXTS).sum(1)) >= {0, 1, 2}


@pytest.mark.parametrize("kind", ["dictionary", "checked", "bitext"])
def test_each_kind_of_help_teaches_a_language(make, kind):
    queries = invented.translated("ee", TEXTS)
    english, indicators = rows(2, 120)
    own = invented.translated("ee", english)
    data = {"checked": (own, indicators), "bitext": list(zip(own, english, strict=True))}
    if kind == "dictionary":
        helped = make(dictionary=invented.dictionary("ee")).fit(*POOL)
    else:
        helped = make().fit(*POOL, **{kind: data[kind]})
    assert macro_f1(helped, queries) > macro_f1(make().fit(*POOL), queries) + 0.15


def test_a_label_with_neither_an_example_nor_a_description_is_never_given_and_one_in_all_rows_always(make):
    texts, indicators = POOL
    without_last = indicators * [1, 1, 0]
    assert not make().fit(texts, without_last).predict(TEXTS)[:, 2].any()
    assert make().fit(texts, indicators | [0, 0, 1]).predict(TEXTS)[:, 2].all()


def test_the_thresholds_are_those_of_discriminant_analysis():
    generator = np.random.default_rng(0)
    targets = np.tile([[1.0], [0.0]], (5000, 1))
    scores = 0.4 * targets + generator.normal(0.1, 0.2, targets.shape)
    found = auto_multi_label._discriminants(scores, targets)
    expected = LinearDiscriminantAnalysis().fit(scores, targets.ravel()).decision_function(scores)
    np.testing.assert_allclose((found["slopes"] * (scores - found["thresholds"])).ravel(), expected, atol=0.01)


def test_rows_are_weighted_as_scikit_learn_balances_classes():
    labels = np.array([0, 0, 0, 1, 2, 2, 3, 3, 3, 3])
    shares = balancing_shares(np.eye(4)[labels][:, :3])  # the last class is the rows with no label
    np.testing.assert_allclose(shares / shares.mean(), compute_sample_weight("balanced", labels))
