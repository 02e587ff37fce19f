"""The probe and the two auto methods."""

import numpy as np
import oracle
import polars as pl
import pytest
from project import POOL, ROOT, TEST, spelt
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as ScikitRidge

from parc import Classifier
from parc.datasets.normalisation import normalise
from parc.methods.linear.derive import derive
from parc.methods.linear.ridge import Ridge
from parc.methods.linear.space import joined_points, translation_noise
from parc.methods.row_weights import balancing_shares
from parc.retrieval.search import unit

TEXTS, LABELS = (list(column) for column in zip(*POOL, strict=True))
QUERIES = [text for text, _ in TEST["sw"]]


@pytest.fixture
def make(retriever):
    return lambda *method, **options: Classifier(*method, retriever=retriever, precision="fp32", **options)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("pair", [False, True])
def test_the_probe_is_scikit_learns(make, retriever, classes, pair):
    texts, labels = (column[3:] for column in spelt(0, classes, 6))

    def features(texts):
        u = oracle.embeddings(retriever, [normalise(text) for text in texts])
        v = u[::-1]
        return np.hstack([v, abs(u - v), u * v]) if pair else u

    def given(texts):
        return list(zip(texts, texts[::-1], strict=True)) if pair else texts

    expected = LogisticRegression(class_weight="balanced").fit(features(texts), labels).predict_proba(features(QUERIES))
    np.testing.assert_allclose(
        make("probe").fit(given(texts), labels).predict_proba(given(QUERIES)), expected, atol=1e-3
    )


@pytest.mark.parametrize("seed", range(3))
def test_held_out_scores_equal_refitting_without_the_row(seed):
    generator = np.random.default_rng(seed)
    features, targets = generator.normal(size=(30, 8)), np.eye(3)[np.arange(30) % 4 % 3]
    ridge = Ridge(features, targets, balancing_shares(targets))
    fit = ridge.solve(0.1 * np.eye(8), np.arange(30))
    assert targets.T @ ridge.shares == pytest.approx([1 / 3] * 3)
    for row in (0, 1, 17):
        others = np.arange(30) != row
        without = ScikitRidge(0.1).fit(features[others], targets[others], ridge.shares[others])
        np.testing.assert_allclose(fit.held_out[row], without.predict(features[[row]])[0], atol=1e-6)
    whole = ScikitRidge(0.1).fit(features, targets, ridge.shares)
    np.testing.assert_allclose(features @ fit.weights + fit.bias, whole.predict(features), atol=1e-6)


def test_trust_follows_whether_the_two_encoders_agree():
    generator = np.random.default_rng(0)
    views = generator.normal(size=(3, 12, 24))

    def encode(meanings):
        return np.hstack(unit(meanings @ views + generator.normal(size=(3, len(meanings), 24)) / 4))

    meanings = generator.normal(size=(500, 12))
    english, translated = encode(meanings), encode(meanings)
    statistics = {k: v.astype(np.float32) for k, v in derive([(english, 1)], [(translated - english, 1)]).items()}
    moved = (translated - english) * statistics["scale"]
    np.testing.assert_allclose(translation_noise(statistics), moved.T @ moved / 500, atol=1e-5)
    fresh = encode(generator.normal(size=(200, 12)))
    lost = np.hstack([fresh[:, :48], fresh[::-1, 48:]])
    assert joined_points(fresh, statistics).trust.mean() > 0.95 and joined_points(lost, statistics).trust.mean() < 0.15


def test_auto_is_calibrated_and_no_worse_than_the_probe_with_forty_labels(make):
    pool, (texts, labels) = spelt(0, 40, 8), spelt(1, 40, 10)
    auto = make().fit(*pool)
    accuracy = auto.score(texts, labels)
    assert accuracy >= make("probe").fit(*pool).score(texts, labels) and accuracy > 0.2
    assert auto.predict_proba(texts).max(1).mean() == pytest.approx(accuracy, abs=0.1)


@pytest.mark.parametrize("method", ["auto", "probe", "auto-unlabeled"])
def test_a_row_does_not_depend_on_the_other_rows_or_the_pools_order(make, method):
    (texts, labels), (queries, _) = spelt(0, 3, 10), spelt(1, 3, 5)
    fitted = make(method, cache=False).fit(texts, labels)
    whole = fitted.predict_proba(queries)
    for rows in ([4], [0, 3, 6, 9], list(range(14, -1, -1))):
        np.testing.assert_allclose(fitted.predict_proba([queries[row] for row in rows]), whole[rows], atol=1e-3)
    np.testing.assert_allclose(make(method).fit(texts[::-1], labels[::-1]).predict_proba(queries), whole, atol=2e-3)


def test_one_row_a_label_and_a_label_with_no_row(make):
    for method in ("auto", "probe"):
        fitted = make(method, labels=["outage", "absent", "billing"]).fit(TEXTS[:2], LABELS[:2])
        assert fitted.classes_.tolist() == ["absent", "billing", "outage"]
        assert fitted.predict(TEXTS[:2]).tolist() == LABELS[:2]
        assert fitted.predict_proba(QUERIES)[:, 0].any() == (method == "auto")  # which goes by the label's name


@pytest.mark.real
@pytest.mark.parametrize("task", ["topic", "sentiment"])
def test_the_defaults_label_mixed_languages_one_class_and_one_row_alike(task):
    folder = ROOT / "resources/demo" / task
    pool, rows = (
        pl.read_csv(folder / "pool.csv"),
        pl.concat(pl.read_csv(folder / f"{name}.csv") for name in ("af", "sw", "ur")),
    )
    fitted = Classifier(cache=False).fit(pool["text"], pool["label"])
    predicted = fitted.predict(rows["text"])
    assert (predicted == rows["label"].to_numpy()).mean() >= 0.9
    one_class = (rows["label"] == rows["label"][0]).to_numpy()
    assert (fitted.predict(rows["text"].filter(one_class)) == predicted[one_class]).all()
    assert fitted.predict(rows["text"][-1:]) == predicted[-1]
