"""Saved classifiers. tests/released has those that the release wrote."""

import copy
import json

import polars as pl
import pytest
import tiny
from project import POOL, TEST, spelt
from sklearn.base import clone

from parc import Classifier
from parc.datasets.rows import SCHEMA
from parc.errors import ParcError
from parc.estimators.migration import migrate_pool, migrate_settings
from parc.text import by_label

TEXTS, LABELS = (list(column) for column in zip(*POOL, strict=True))
QUERIES = [text for text, _ in TEST["sw"]]


def test_a_saved_classifier_loads_whole_or_is_refused(tmp_path):
    folder, kept = tiny.save_retriever(tmp_path / "model"), tmp_path / "kept"
    fitted = Classifier(retriever=folder).fit(*spelt(0, 3, 4))
    fitted.save(kept)
    loaded = Classifier.load(kept)
    assert loaded.explain(QUERIES).equals(fitted.explain(QUERIES)) and loaded.classes_.tolist() == [0, 1, 2]
    assert copy.deepcopy(fitted).explain(QUERIES).equals(fitted.explain(QUERIES))
    assert loaded.predict([]).shape == (0,)
    tiny.save_retriever(tmp_path / "model", seed=9)
    with pytest.raises(ParcError, match="has changed since"):
        Classifier.load(kept)
    (kept / "learnt.safetensors").write_bytes(b"")
    with pytest.raises(ParcError, match="damaged"):
        Classifier.load(kept)
    (kept / "classifier.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ParcError, match="later version"):
        Classifier.load(kept)
    (kept / "classifier.json").unlink()
    with pytest.raises(ParcError, match="overwrite a file of yours"):
        fitted.save(kept)


@pytest.mark.parametrize(
    "edit",
    [
        lambda manifest: manifest["settings"]["classes"].reverse(),
        lambda manifest: manifest["values"].reverse(),
        lambda manifest: manifest["settings"].update(pair=True),
        lambda manifest: manifest.pop("models"),
    ],
)
def test_an_edited_manifest_is_refused(tmp_path, edit):
    Classifier("majority").fit(*zip(*POOL, strict=True)).save(tmp_path / "kept")
    path = tmp_path / "kept/classifier.json"
    manifest = json.loads(path.read_text())
    edit(manifest)
    path.write_text(json.dumps(manifest))
    with pytest.raises(ParcError, match="damaged"):
        Classifier.load(tmp_path / "kept")


def test_settings_and_the_prefix_are_kept(tmp_path, retriever):
    fitted = Classifier("vote", retriever=retriever, k=5, prefix="the ").fit(TEXTS, LABELS)
    fitted.save(tmp_path / "kept")
    loaded = Classifier.load(tmp_path / "kept")
    assert (loaded.method, loaded.k, loaded.prefix, loaded.model) == ("vote", 5, "the ", None)
    expected = fitted.explain(QUERIES)
    assert loaded.explain(QUERIES).equals(expected)
    assert clone(loaded).fit(TEXTS, LABELS).explain(QUERIES).equals(expected)
    assert not clone(loaded).set_params(prefix=None).fit(TEXTS, LABELS).explain(QUERIES).equals(expected)


def test_a_format_1_pool_is_normalised_and_keeps_every_row_in_its_place():
    texts = ["NO SIGNAL AT ALL", "No signal at all", "\u200e"]
    old = pl.DataFrame({"id": ["1", "2", "3"], "text": texts, "text_b": None, "label": "a", "origin": None})
    pool = migrate_pool(old.cast(pl.String))
    assert pool.schema == SCHEMA
    assert pool["text"].to_list() == [texts[1], texts[1], texts[2]]
    assert pool["typed"][0] == texts[0]


@pytest.mark.parametrize(
    "method, named, meant",
    [
        ("auto", "labse", None),
        ("auto-unlabeled", "paraphrase", None),
        ("auto", "minilm", "minilm"),
        ("vote", "labse", "labse"),
    ],
)
def test_in_format_1_either_of_autos_encoders_stood_for_both(method, named, meant):
    assert migrate_settings(format_1(method=method, retriever=named), {})["params"].get("retriever") == meant


def test_in_format_1_a_word_for_1_is_not_that_of_1_point_0():
    words = migrate_settings(format_1(words={"1": "good"}), {})["params"]["verbalizer"]
    assert by_label(words, ["1", "1.0"]) == {"1": "good", "1.0": "1.0"}


def format_1(**settings):
    usual = {"method": "direct", "classes": ["1", "1.0"], "pair": False, "words": {}, "descriptions": {}}
    usual |= {"model": "mbert", "retriever": None, "k": 3, "pattern": None, "freeze": 6, "epochs": 3, "seed": 0}
    return usual | settings
