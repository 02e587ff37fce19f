"""Classifiers and checkpoints that release 0.1.0 saved open, and give the answers that they gave."""

import json

import numpy as np
import polars as pl
import pytest
import released_data as data
from project import read
from released_files import unpack
from released_grid import PREDICTIONS, RECORDED, RETRIEVER, TOLERANCE, assert_same_answers

from parc import Classifier
from parc.errors import ParcError

ANSWERS = json.loads((RECORDED / "answers.json").read_text())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    unpack("saved", folder)
    data.write_files(folder)
    return folder


@pytest.mark.parametrize("name", ANSWERS)
def test_python_loads_a_released_classifier(saved, name):
    classifier = Classifier.load(saved / "classifiers" / name, precision="fp32", cache=False)
    texts = data.texts_of(data.PAIR_TEST if "pairs" in name else data.TEST)
    assert classifier.classes_.tolist() == ANSWERS[name]["classes"]
    assert classifier.predict(texts).tolist() == ANSWERS[name]["predictions"]
    np.testing.assert_allclose(classifier.predict_proba(texts), ANSWERS[name]["probabilities"], rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize("name", ANSWERS)
def test_the_command_loads_a_released_classifier(saved, name, parc):
    file = saved / ("pair-test.csv" if "pairs" in name else "test.csv")
    parc("-o out.csv --probabilities --ignore-gold --load", str(saved / "classifiers" / name), str(file))
    rows = read("out.csv")
    assert [row["prediction"] for row in rows] == [str(label) for label in ANSWERS[name]["predictions"]]
    probabilities = [[float(row[f"p_{label}"]) for label in ANSWERS[name]["classes"]] for row in rows]
    np.testing.assert_allclose(probabilities, ANSWERS[name]["probabilities"], rtol=0, atol=1e-4)


@pytest.mark.parametrize("values_too", [False, True])
@pytest.mark.parametrize("name", ["python-auto", "python-integers"])
def test_a_released_manifest_with_reversed_classes_is_refused(tmp_path, name, values_too):
    unpack("saved", tmp_path)
    path = tmp_path / "classifiers" / name / "classifier.json"
    manifest = json.loads(path.read_text())
    manifest["settings"]["classes"].reverse()
    if values_too:
        manifest["values"].reverse()
    path.write_text(json.dumps(manifest))
    with pytest.raises(ParcError, match="damaged"):
        Classifier.load(path.parent, cache=False)


@pytest.mark.parametrize("method", ["direct", "parc-labeled"])
def test_a_released_checkpoint_can_be_named_as_a_model(saved, method):
    cell = pl.read_parquet(PREDICTIONS).filter(pl.col("k").fill_null(3) == 3, method=method, weights="finetuned")
    settings = {"model": str(saved / "checkpoint.safetensors"), "pattern": data.PATTERN, "verbalizer": data.WORDS}
    if method != "direct":
        settings |= {"retriever": str(saved / RETRIEVER), "k": 3}
    classifier = Classifier(method, **settings, precision="fp32", cache=False)
    classifier.fit(data.texts_of(data.POOL), data.labels_of(data.POOL))
    texts = data.texts_of(data.TEST)
    assert_same_answers(method, cell, classifier.predict(texts), classifier.predict_proba(texts))
