"""`auto` on pairs of texts: it believes the NLI model or the embeddings, whichever the pool shows to be right."""

import numpy as np
import polars as pl
import pytest
import tiny
import torch
import transformers
from project import spelt, write_csv

from parc import Classifier
from parc.errors import ParcError
from parc.methods.linear import auto_pairs

TEXTS, TOPICS = spelt(0, 3, 100)
PAIRS = list(zip(TEXTS, spelt(1, 4, 75)[0], strict=True))


@pytest.fixture(scope="module")
def decided_model(tmp_path_factory):
    """An NLI model that gives each answer about as often as the others, with those answers as transformers has them."""
    folder = tiny.save_nli_model(tmp_path_factory.mktemp("nli"))
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(*map(list, zip(*PAIRS, strict=True)), padding=True, return_tensors="pt")
    with torch.no_grad():
        logits = network(**inputs).logits
        scale = 4 / logits.std(0)
        network.classifier.bias.copy_((network.classifier.bias - logits.mean(0)) * scale)
        network.classifier.weight *= scale[:, None]
        answers = network(**inputs).logits.argmax(1).tolist()
    network.save_pretrained(folder)
    return folder, np.array([network.config.id2label[answer] for answer in answers])


def auto(retriever, nli_model, **settings):
    return Classifier(retriever=retriever, nli_model=nli_model, precision="fp32", **settings)


@pytest.mark.parametrize("names, pool_rows", [("its own", 9), ("its own", 200), ("others", 200)])
def test_the_nli_model_decides_where_it_is_right_under_any_label_names(retriever, decided_model, names, pool_rows):
    folder, answers = decided_model
    if names == "others":
        answers = np.unique(answers, return_inverse=True)[1]
    classifier = auto(retriever, folder).fit(PAIRS[:pool_rows], answers[:pool_rows])
    assert classifier.score(PAIRS[200:], answers[200:]) > 0.93


def test_the_embeddings_decide_a_task_that_is_not_inference(retriever, decided_model):
    folder, answers = decided_model
    pairs = [(second, first) for first, second in PAIRS]
    labels = np.unique(answers)[TOPICS]  # even with the NLI model's names
    alone = auto(retriever, "none").fit(pairs[:200], labels[:200]).score(pairs[200:], labels[200:])
    mixed = auto(retriever, folder).fit(pairs[:200], labels[:200]).score(pairs[200:], labels[200:])
    assert alone > 0.8 and mixed > alone - 0.03


def test_a_large_pool_is_sampled_whatever_its_order(retriever, nli_model, monkeypatch):
    monkeypatch.setattr(auto_pairs, "MOST_ROWS", 30)
    labels = [*map(str, TOPICS[:-1]), "rare"]
    first = auto(retriever, nli_model, cache=False).fit(PAIRS, labels)
    assert first.fitted_.engine.counts["logits computed"] <= 30 + 4
    second = auto(retriever, nli_model).fit(PAIRS[::-1], labels[::-1])
    np.testing.assert_allclose(first.predict_proba(PAIRS[:9]), second.predict_proba(PAIRS[:9]), atol=1e-3)
    assert first.explain(PAIRS[-1:])["nearest_label"].to_list() == ["rare"]


def test_one_row_of_each_label_is_enough(retriever, nli_model):
    assert auto(retriever, nli_model).fit(PAIRS[:2], ["a", "b"]).predict_proba(PAIRS[:2]).shape == (2, 2)


def test_single_texts_need_no_nli_model(retriever, caplog):
    assert auto(retriever, "./nowhere").fit(TEXTS[:9], TOPICS[:9]).fitted_.needs.models == [retriever]
    assert "no use for `nli_model`" in caplog.text


def test_a_model_that_is_not_for_inference_is_refused(retriever, bert):
    with pytest.raises(ParcError, match="no output named entailment"):
        auto(retriever, bert).fit(PAIRS[:9], TOPICS[:9])


def test_the_workflow_agrees_with_the_classifier(project, retriever, nli_model):
    rows = [(*pair, str(label)) for pair, label in zip(PAIRS, TOPICS, strict=True)]
    write_csv(project.folder / "pool.csv", rows[:30], ["text", "text_b", "label"])
    write_csv(project.folder / "sw.csv", rows[30:36], ["text", "text_b", "label"])
    project.task |= {"labels": ["0", "1", "2"], "patterns": {"p0": "{text} {mask} {text_b}"}, "test": {"sw": "sw.csv"}}
    project.grid |= {"methods": "auto", "nli_model": nli_model}
    project.build()
    expected = auto(retriever, nli_model).fit(PAIRS[:30], TOPICS[:30]).predict_proba(PAIRS[30:36])
    np.testing.assert_allclose(project.predictions().select(pl.col("^p_.*$")), expected, atol=1e-4)
