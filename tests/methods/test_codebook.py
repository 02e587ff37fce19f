"""`auto` with a codebook beside its pool, and with a class for the rest."""

import invented
import numpy as np
import polars as pl
import pytest
from project import ROOT

from parc import Classifier
from parc.errors import ParcError
from parc.methods.linear.descriptions import says_something

CODEBOOK = {topic: " ".join(words) for topic, words in invented.TOPICS.items()}
TEXTS, LABELS = invented.english(1, 15)
DEMO = ROOT / "resources/demo/topic"
DEMO_CODEBOOK = {
    "business": "Companies, banks, prices, trade and the economy.",
    "health": "Diseases, medicine, doctors and hospitals.",
    "sports": "Games, teams, players and championships.",
}
# Model-written Swahili: on the weather, a recipe, a wedding, a song and a prayer.
OFF_TOPIC = [
    "Kesho kutakuwa na mawingu na upepo mkali pwani.",
    "Kaanga vitunguu kisha ongeza nyanya na pilipili.",
    "Dada yangu anaolewa Jumamosi hii kijijini.",
    "Mwimbaji huyo ametoa albamu mpya ya nyimbo kumi.",
    "Waumini walikusanyika kanisani kumwomba Mungu.",
]


@pytest.fixture
def make(retriever):
    return lambda *method, **options: Classifier(*method, retriever=retriever, precision="fp32", **options)


def test_a_name_that_only_numbers_a_label_is_no_description():
    codes = ["3", "-1", "B", "L1", "class 2", "LABEL 10", "cat 4b", "1.2", "?"]
    words = ["AI", "no", "好", "5 stars", "covid 19", "type of soil"]
    assert not says_something(codes).any() and says_something([*words, "5G", "CO2"]).all()


def test_numbered_labels_change_nothing(make):
    texts, labels = invented.english(0, 2)
    numbers = [f"L{sorted(CODEBOOK).index(label)}" for label in labels]
    expected = make().fit(texts, numbers).predict_proba(TEXTS)
    np.testing.assert_allclose(make(labels=["L0", "L1", "L2"]).fit(texts, numbers).predict_proba(TEXTS), expected)


@pytest.mark.parametrize("with_examples", [["farming"], ["farming", "money"]])
def test_a_label_with_no_example_is_given_where_the_descriptions_give_it(make, with_examples):
    pool = [(text, label) for text, label in zip(*invented.english(0, 3), strict=True) if label in with_examples]
    queries = [*CODEBOOK.values(), *TEXTS]
    alone = make(labels=CODEBOOK).fit().predict(queries)
    found = make(labels=CODEBOOK).fit(*zip(*pool, strict=True)).explain(queries)
    repeats_no_example = found["nearest_similarity"].to_numpy() < 0.7
    assert (alone[repeats_no_example] == "sport").any()
    np.testing.assert_array_equal(
        (found["prediction"] == "sport").to_numpy()[repeats_no_example], (alone == "sport")[repeats_no_example]
    )


def test_a_labels_first_example_or_other_labels_checked_rows_do_not_silence_it(make):
    pool = [(text, label) for text, label in zip(*invented.english(0, 30), strict=True) if label != "sport"]
    more = list(zip(*invented.english(3, 10), strict=True))
    checked = tuple(zip(*[row for row in more if row[1] != "sport"], strict=True))

    def given(pool, **data):
        return (make(labels=CODEBOOK).fit(*zip(*pool, strict=True), **data).predict(TEXTS) == "sport").sum()

    with_none = given(pool)
    assert with_none > 5
    assert given([*pool, more[2]]) >= 0.7 * with_none
    assert given(pool, checked=checked) >= 0.4 * with_none


def test_a_label_that_cannot_be_predicted_is_named(make, caplog):
    make(labels=["L1", "L2", "L3"]).fit(TEXTS[:4], ["L1", "L2"] * 2)
    assert "never predicted: L3." in caplog.text


def test_examples_overrule_a_codebook_that_is_wrong(make):
    wrong = dict(zip(CODEBOOK, np.roll(list(CODEBOOK.values()), 1), strict=True))
    pool = invented.english(0, 40)
    assert make(labels=wrong).fit(*pool).score(TEXTS, LABELS) >= make().fit(*pool).score(TEXTS, LABELS) - 0.1


@pytest.mark.parametrize("examples", [0, 1, 10])
@pytest.mark.parametrize("labels", [None, CODEBOOK])
def test_the_class_for_the_rest_leaves_the_others_in_their_order(make, tmp_path, examples, labels):
    pool = invented.english(0, examples) if examples else ()
    labels = labels or (None if examples else list(CODEBOOK))
    fitted = make(labels=labels, other="rest").fit(*pool)
    probabilities = fitted.predict_proba(TEXTS)
    others = probabilities[:, fitted.classes_ != "rest"]
    plain = make(labels=labels).fit(*pool).predict_proba(TEXTS)
    np.testing.assert_array_equal(others.argmax(1), plain.argmax(1))
    np.testing.assert_allclose(fitted.predict_proba(TEXTS[3:4]), probabilities[3:4], atol=1e-4)
    fitted.save(tmp_path / "saved")
    loaded = Classifier.load(tmp_path / "saved", precision="fp32")
    np.testing.assert_allclose(loaded.predict_proba(TEXTS), probabilities, atol=1e-5)


def test_checked_rows_teach_the_class_for_the_rest(make):
    def renamed(labels):
        return ["rest" if label == "sport" else label for label in labels]

    pool = [(text, label) for text, label in zip(*invented.english(0, 20), strict=True) if label != "sport"]
    texts, labels = invented.english(3, 10)
    fitted = make(other="rest").fit(*zip(*pool, strict=True), checked=(texts, renamed(labels)))
    assert fitted.score(TEXTS, renamed(LABELS)) > 0.9


def test_a_method_that_cannot_tell_the_rest_says_so(make):
    with pytest.raises(ParcError, match="probe"):
        make("probe", other="rest").fit(*invented.english(0, 3))


def test_a_checked_rows_guess_does_not_know_its_label(make):
    """With labels drawn at random, no honest guess is better than chance."""
    texts = invented.translated("ee", invented.english(3, 50)[0])
    labels = np.random.default_rng(0).choice(list(CODEBOOK), len(texts))
    found = make().fit(*invented.english(0, 20), checked=(texts, labels)).explain(texts)
    assert found["prediction"].to_list() == labels.tolist()
    assert 0.2 < (found["guess"].to_numpy() == labels).mean() < 0.45


@pytest.mark.real
def test_real_encoders_use_a_codebook_and_find_the_rest():
    pool = pl.read_csv(DEMO / "pool.csv")
    swahili = pl.read_csv(DEMO / "sw.csv")
    one_each = pool.filter(pl.col("label") != "sports").group_by("label", maintain_order=True).head(1)
    fitted = Classifier(labels=DEMO_CODEBOOK).fit(one_each["text"], one_each["label"])
    assert fitted.score(swahili["text"], swahili["label"]) > 0.9

    for examples in ((), (pool["text"], pool["label"])):
        fitted = Classifier(labels=DEMO_CODEBOOK, other="other").fit(*examples)
        assert fitted.score(swahili["text"], swahili["label"]) > 0.8
        assert fitted.score(OFF_TOPIC, ["other"] * len(OFF_TOPIC)) >= 0.8


@pytest.mark.real
def test_real_encoders_are_sure_of_clear_rows_and_give_junk_no_label():
    pool = pl.read_csv(DEMO / "pool.csv")
    swahili = pl.read_csv(DEMO / "sw.csv")
    one_each = pool.group_by("label", maintain_order=True).head(1)
    fitted = Classifier(labels=DEMO_CODEBOOK).fit(one_each["text"], one_each["label"])
    assert fitted.explain(swahili["text"])["confidence"].median() > 0.8
    junk = ["🙏🙏", "...", "[deleted]"]
    short = ["Timu imeshinda", "Bei ya hisa", "Daktari wangu"]
    for examples in ((), (pool["text"], pool["label"])):
        fitted = Classifier(labels=list(DEMO_CODEBOOK), other="other").fit(*examples)
        assert fitted.predict(junk + short).tolist() == ["other"] * 3 + ["sports", "business", "health"]
        assert Classifier(labels=list(DEMO_CODEBOOK)).fit(*examples).explain(junk)["confidence"].max() < 0.6
        assert not Classifier(labels=list(DEMO_CODEBOOK), multi_label=True).fit(*examples).predict(junk[:2]).any()
