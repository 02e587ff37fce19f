"""`Classifier` with several labels a row, with `other`, and with more checked rows."""

import numpy as np
import pandas
import polars as pl
import pytest
from project import spelt
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.utils import get_tags

from parc import Classifier
from parc.errors import ParcError

NAMES = ["joy", "anger", "fear"]  # not in sorted order
MATRIX = (np.random.RandomState(0).rand(48, 3) < 0.45).astype(int)
PARTS = np.array(spelt(0, 4, 48)[0]).reshape(48, 4)
TEXTS = [" ".join(part[:7] for part in row[[*(has == 1), True]]) for row, has in zip(PARTS, MATRIX, strict=True)]
LISTS = [[name for name, has in zip(NAMES, row, strict=True) if has] for row in MATRIX]
QUERIES = [text[2:] for text in TEXTS]


@pytest.fixture
def make(retriever):
    return lambda method="probe", **options: Classifier(method, retriever=retriever, precision="fp32", **options)


@pytest.mark.parametrize(
    "y, options, classes",
    [
        (MATRIX.astype(bool), {}, [0, 1, 2]),
        (MATRIX.tolist(), {}, [0, 1, 2]),
        (sparse.csr_matrix(MATRIX), {}, [0, 1, 2]),
        (pandas.DataFrame(MATRIX), {"labels": NAMES}, NAMES),
        (pandas.DataFrame(np.where(MATRIX, 1, np.nan), columns=NAMES), {}, NAMES),
        (pl.DataFrame(MATRIX, NAMES), {"labels": sorted(NAMES)}, NAMES),
        (LISTS, {"multi_label": True, "labels": NAMES}, NAMES),
        (pl.Series(LISTS), {"multi_label": True}, sorted(NAMES)),
        ([";".join(labels) or "none" for labels in LISTS], {"multi_label": True, "other": "none"}, sorted(NAMES)),
    ],
)
def test_every_form_of_y_gives_the_same_indicator_matrix(make, y, options, classes):
    plain = make().fit(TEXTS, MATRIX)
    fitted = make(**options).fit(TEXTS, y)
    order = [label if isinstance(label, int) else NAMES.index(label) for label in classes]
    predicted = fitted.predict(QUERIES)
    assert fitted.classes_.tolist() == classes and predicted.dtype.kind == "i"
    np.testing.assert_allclose(fitted.predict_proba(QUERIES), plain.predict_proba(QUERIES)[:, order], atol=1e-3)
    assert (predicted == plain.predict(QUERIES)[:, order]).all()
    assert fitted.score(QUERIES, y) == pytest.approx(accuracy_score(MATRIX[:, order], predicted))


@pytest.mark.parametrize("method", ["auto", "probe", "vote"])
def test_scikit_learns_tools_take_it(make, method):
    estimator = make(method)
    assert get_tags(estimator).classifier_tags.multi_label
    folds = list(KFold(2).split(TEXTS))
    predicted = cross_val_predict(estimator, TEXTS, MATRIX, cv=2)
    scores = cross_val_score(estimator, TEXTS, MATRIX, cv=2, scoring="f1_macro", error_score="raise")
    assert scores == pytest.approx([f1_score(MATRIX[test], predicted[test], average="macro") for _, test in folds])
    assert (predicted == MATRIX).mean() > 0.6
    assert cross_val_score(estimator, TEXTS, MATRIX, cv=2, scoring="roc_auc", error_score="raise").min() > 0.6


def test_a_row_with_no_text_has_no_label_and_a_new_label_counts_as_wrong(make):
    fitted = make(multi_label=True).fit(TEXTS, LISTS)
    assert fitted.predict([None]).tolist() == [[0, 0, 0]] and np.isnan(fitted.predict_proba([None])).all()
    assert fitted.predict([]).shape == (0, 3)
    labels = fitted.classes_[fitted.predict(QUERIES[:1])[0] == 1].tolist()
    assert fitted.score([QUERIES[0], QUERIES[0], None], [labels, [*labels, "pride"], []]) == pytest.approx(1 / 3)


def test_it_is_saved_with_its_kind_and_takes_checked_rows_in_any_form(make, tmp_path):
    fitted = make("auto").fit(TEXTS, pl.DataFrame(MATRIX, NAMES))
    fitted.save(tmp_path / "kept")
    loaded = Classifier.load(tmp_path / "kept", "fp32")
    assert loaded.explain(QUERIES).equals(fitted.explain(QUERIES)) and loaded.classes_.tolist() == NAMES
    assert clone(loaded).multi_label
    loaded.add_checked(QUERIES[:3], [["fear", "joy"], [], None]).add_checked(
        QUERIES[3:5], np.array([[0, 1, 0], [1] * 3])
    )
    assert loaded.explain(QUERIES[:5])["checked"].to_list() == [True, True, False, True, True]
    assert loaded.predict(QUERIES[:5])[[0, 1, 3, 4]].tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0], [1, 1, 1]]


@pytest.mark.parametrize(
    "y, options, message",
    [
        (LISTS, {}, "multi_label=True"),
        (MATRIX * 0.9, {"multi_label": True}, "holds 0.9"),
        (pl.DataFrame(MATRIX, NAMES).with_columns(text=pl.Series(TEXTS)), {}, "only columns of 0 and 1"),
        (MATRIX, {"labels": NAMES[:2]}, "3 columns, and there are 2 labels"),
        (pl.DataFrame(MATRIX, NAMES), {"labels": NAMES[:2]}, "the column 'fear'"),
        (MATRIX[:5], {}, "X has 48 rows and y has 5"),
        (MATRIX, {"other": True}, "must be a name"),
    ],
)
def test_a_y_that_cannot_be_read_is_explained(make, y, options, message):
    with pytest.raises(ParcError, match=message):
        make(**options).fit(TEXTS, y)


@pytest.mark.parametrize("other, classes", [(-1, [-1, 0, 1, 2]), ("none", [0, 1, 2, "none"]), (2, [0, 1, 2])])
def test_other_keeps_the_classes_types(make, tmp_path, other, classes):
    texts, labels = spelt(0, 3, 6)
    make("auto", other=other).fit(texts, labels).save(tmp_path / "kept")
    loaded = Classifier.load(tmp_path / "kept", "fp32")
    assert loaded.classes_.tolist() == classes and loaded.other == other
    assert loaded.predict(texts).tolist() == labels


def test_a_list_of_labels_is_a_codebook_of_bare_names(make):
    texts, labels = spelt(0, 3, 2)
    named = [NAMES[label] for label in labels]
    listed = make("auto", labels=NAMES).fit(texts, named).predict_proba(QUERIES)
    assert (
        listed == make("auto", labels=dict(zip(NAMES, NAMES, strict=True))).fit(texts, named).predict_proba(QUERIES)
    ).all()
    assert not np.allclose(listed, make("auto").fit(texts, named).predict_proba(QUERIES))
