"""`parc.Classifier`."""

import inspect

import numpy as np
import pandas
import polars as pl
import pytest
from project import POOL, TEST, spelt
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from parc import Classifier
from parc.errors import ParcError
from parc.estimators.arguments import dictionary_of, read_arguments
from parc.models.engine import Engine

TEXTS, LABELS = (list(column) for column in zip(*POOL, strict=True))
QUERIES = [text for text, _ in TEST["sw"]]


@pytest.fixture
def make(retriever):
    return lambda *method, **options: Classifier(*method, retriever=retriever, precision="fp32", **options)


@pytest.mark.parametrize(
    "wrap", [list, tuple, np.array, pl.Series, lambda values: pandas.Series(values, range(90, 0, -1)[: len(values)])]
)
def test_scikit_learns_conventions_on_any_container(make, wrap):
    texts, labels = spelt(0, 3, 6)
    labels = [[10, 2, -1][label] for label in labels]
    estimator = clone(make())
    with pytest.raises(NotFittedError):
        estimator.predict(texts)
    assert estimator.fit(wrap(texts), wrap(labels)) is estimator and estimator.classes_.tolist() == [-1, 2, 10]
    predicted = estimator.predict(wrap(texts))
    assert predicted.tolist() == labels == estimator.classes_[estimator.predict_proba(wrap(texts)).argmax(1)].tolist()
    assert estimator.predict(wrap([texts[0], None, " "])).tolist() == [10, None, None]
    for scoring in (None, "neg_log_loss"):
        assert np.isfinite(
            cross_val_score(make(), wrap(texts), wrap(labels), cv=2, scoring=scoring, error_score="raise")
        ).all()


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda one: one.fit(TEXTS), "Give `y`"),
        (lambda one: one.fit(TEXTS, LABELS[:3]), "X has 7 rows and y has 3"),
        (lambda one: one.fit(TEXTS, ["a"] * 7), "2 to 1,000 different labels"),
        (lambda one: one.fit(TEXTS, LABELS).predict("one text"), "Put a single text in a list"),
        (lambda one: one.fit(TEXTS, LABELS).predict([("a", "b")]), "fitted on single texts"),
    ],
)
def test_bad_arguments_are_explained(make, call, message):
    with pytest.raises(ParcError, match=message):
        call(make())


def test_the_pool_is_embedded_once(make):
    first, second = (make().fit(*spelt(0, 2, 20)).fitted_.engine.counts for _ in "ab")
    assert (first["embeddings computed"], second["embeddings computed"]) == (40, 0)


def test_settings_are_parameters_for_scikit_learn(make):
    assert {"k", "epochs", "rate", "layout"} <= inspect.signature(Classifier).parameters.keys()
    assert "dropout" not in Classifier().get_params()
    assert repr(clone(Classifier("vote", k=5))) == "Classifier(k=5, method='vote')"
    search = GridSearchCV(make("vote"), {"k": np.array([1, 3])}, cv=2, error_score="raise").fit(*spelt(0, 2, 6))
    assert search.best_estimator_.fitted_.params.k == search.best_params_["k"]
    with pytest.raises(ValueError, match="Invalid parameter 'epoch'"):
        Classifier().set_params(epoch=1)


def test_a_setting_that_makes_no_difference_gets_a_warning(make, caplog):
    make("vote", k=2, epochs=5, model="xlmr").fit(TEXTS, LABELS)
    Classifier("majority", prefix="query: ").fit(TEXTS, LABELS)
    assert sorted(caplog.messages) == [
        "The method majority has no use for `prefix`.",
        "The method vote has no use for `epochs`.",
        "The method vote has no use for `model`.",
    ]


PAIRS = list(zip(QUERIES, QUERIES, strict=True))


@pytest.mark.parametrize(
    "settings, data, message",
    [
        ({"epoch": 2}, {}, "no setting `epoch`"),
        ({"k": 0}, {}, "k must be"),
        ({"method": "vote", "k": True}, {}, "not a number"),
        ({"method": dict}, {}, "subclass of parc.methods.Method"),
        ({"method": "vote", "alignment": "procrustes"}, {}, "learnt from a bitext"),
        ({"method": "direct", "verbalizer": {"other": "x"}}, {}, "no label 'other'"),
        ({"method": "direct", "pattern": "{text} {text_b} {mask}"}, {}, "number of texts"),
        ({"method": "probe"}, {"bitext": PAIRS}, "no use for a bitext"),
        ({}, {"bitext": PAIRS[:3]}, "at least 20"),
        ({"method": "vote"}, {"checked": (QUERIES, ["billing"] * 3)}, "no use for checked rows"),
        ({}, {"checked": (QUERIES, [None] * 3)}, "no row with both"),
        ({}, {"checked": (QUERIES, ["other"] * 3)}, "not one of"),
        ({}, {"checked": QUERIES}, r"must be \(texts, labels\)"),
        ({"language": "Bambra"}, {}, "Did you mean"),
        ({"language": "bm", "mirror": "nowhere"}, {}, "nowhere"),
        ({}, {"silver": (QUERIES, None)}, "no use for silver rows"),
        ({}, {"parallel": True}, "there are none"),
        ({"method": "finetune", "dictionary": {"no": "hakuna"}}, {}, "no use for a dictionary"),
        ({"method": "finetune-switched"}, {}, "needs a dictionary"),
        ({"method": "finetune-switched", "dictionary": ["no"]}, {}, "must be a file's name, or a mapping"),
        ({"method": "finetune-self-trained"}, {}, "needs rows in your language"),
        ({"method": "finetune-self-trained"}, {"silver": QUERIES[:2]}, r"must be \(texts, labels\)"),
        ({"method": "finetune-self-trained"}, {"silver": (PAIRS, None)}, "holds single texts"),
        ({"method": "finetune-projected"}, {"silver": (QUERIES, None)}, "silver rows have no labels"),
        ({"method": "finetune-projected"}, {"silver": (QUERIES, ["billing"])}, "silver has 3 rows"),
        ({"method": "finetune-projected"}, {"silver": (QUERIES, ["other"] * 3)}, "not one of the task's"),
        ({"method": "finetune-projected"}, {"silver": (QUERIES, None), "parallel": True}, "not parallel"),
        ({"method": "probe", "labels": ["billing", "outage"]}, {"y": ["billing"] * 7}, "at least two labels"),
        ({"method": "parc-labeled"}, {"y": [*LABELS[:-1], None]}, "a label for every pool row"),
        ({"method": "vote", "labels": ["a", "b"]}, {"X": None, "y": None}, "needs a pool"),
    ],
)
def test_what_cannot_work_is_refused_before_any_model_is_looked_for(monkeypatch, settings, data, message):
    monkeypatch.setattr(Engine, "model", lambda _, name: pytest.fail(f"{name} was looked for"))
    with pytest.raises(ParcError, match=message):
        Classifier(**settings).fit(**{"X": TEXTS, "y": LABELS} | data)


@pytest.mark.parametrize("parallel, sources", [(True, ["1", "2", "1"]), (False, [None] * 3)])
def test_silver_rows_have_a_source_only_if_they_are_parallel(parallel, sources):
    texts, labels = [*TEXTS[:2], TEXTS[0]], [*LABELS[:2], LABELS[0]]  # the third repeats the first
    given = read_arguments(
        texts, labels, None, bitext=None, checked=None, silver=(QUERIES, None), parallel=parallel, dictionary={}
    )
    assert given.data.silver["source_id"].to_list() == sources


def test_a_dictionary_is_a_mapping_or_a_file(tmp_path):
    (tmp_path / "words.txt").write_text("the ya\nThe\twa\nno hakuna\n")
    for dictionary in (tmp_path / "words.txt", {"the": "ya", "The": ["wa"], "no": ("hakuna",), "bill": None}):
        assert dictionary_of(dictionary) == {"the": ["wa", "ya"], "no": ["hakuna"]}


@pytest.mark.parametrize("columns, warns", [(None, True), (["key", "body"], True), (["text", "text_b"], False)])
def test_two_columns_are_not_read_as_pairs_in_silence(caplog, columns, warns):
    rows = [(f"row-{at}", text) for at, text in enumerate(TEXTS)]
    Classifier("majority").fit(pandas.DataFrame(rows, columns=columns) if columns else rows, LABELS)
    assert ("read as pairs" in caplog.text) == warns


def test_pandas_missing_values_are_missing_in_a_plain_list():
    fitted = Classifier("majority").fit([*TEXTS, pandas.NA], [*LABELS, pandas.NA])
    assert fitted.classes_.tolist() == ["billing", "outage"]
    assert fitted.predict(["a", pandas.NA, pandas.NaT]).tolist() == ["billing", None, None]
    on_pairs = Classifier("majority").fit(list(zip(TEXTS, TEXTS, strict=True)), LABELS)
    assert on_pairs.predict([("a", "b"), ("a", pandas.NA)]).tolist() == ["billing", None]
