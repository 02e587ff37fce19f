"""The baselines and fine-tuning on a multi-label task, against scikit-learn and transformers."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import tiny
import torch
from label_sets_data import TASK, joined, spelt_sets
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from parc.datasets.rows import make_rows
from parc.methods import core
from parc.methods.base import Queries
from parc.methods.data import TrainingData
from parc.methods.finetune.fitting import tokenize
from parc.methods.registry import method_named
from parc.models.engine import Engine
from parc.training.checkpoints import predict_probabilities, train
from parc.training.config import TrainingConfig
from parc.training.export import export_model
from parc.training.network import Network

TEXTS, TRUTH = spelt_sets(0, 60)
QUERIES, GOLD = spelt_sets(1, 20)
QUICK = {"freeze": 1, "epochs": 2, "batch": 20, "rate": 2e-3}


@pytest.fixture
def engine():
    return Engine(None, "fp32", device="cpu")


def pool_of(truth=TRUTH):
    return TrainingData(make_rows(TEXTS[: len(truth)]).with_columns(label=pl.Series(joined(truth))))


def run(engine, name, data=None, **settings):
    """The state, and the queries' probabilities and chosen labels."""
    method = method_named(name)
    params = method.Params(**settings)
    state = core.fit(method, TASK, data or pool_of(), params, engine)
    (found,) = core.predict(method, TASK, state, Queries(make_rows(QUERIES)), [params], engine)
    return state, found.select(f"p_{label}" for label in TASK.classes).to_numpy(), TASK.split(found["prediction"])


def test_the_probe_is_a_balanced_regression_for_each_label(engine, retriever):
    expected = OneVsRestClassifier(LogisticRegression(class_weight="balanced")).fit(
        engine.embed(retriever, TEXTS), TRUTH
    )
    _, probabilities, chosen = run(engine, "probe", retriever=retriever)
    np.testing.assert_allclose(probabilities, expected.predict_proba(engine.embed(retriever, QUERIES)), atol=1e-4)
    np.testing.assert_array_equal(chosen, expected.predict(engine.embed(retriever, QUERIES)))


def test_a_label_that_all_rows_have_or_none_has_is_always_or_never_given(engine, retriever):
    truth = np.column_stack([np.ones(60, bool), TRUTH[:, 1], np.zeros(60, bool)])
    for name, settings in {"probe": {"retriever": retriever}, "majority": {}}.items():
        _, probabilities, chosen = run(engine, name, pool_of(truth), **settings)
        assert (probabilities[:, 0] == 1).all() and (probabilities[:, 2] == 0).all()
        assert chosen[:, 0].all() and not chosen[:, 2].any()
    np.testing.assert_allclose(probabilities, np.tile(truth.mean(0), (20, 1)), atol=1e-6)


def test_the_vote_is_nearest_neighbours_and_the_nearest_breaks_ties(engine, retriever):
    chosen = {}
    for k in (1, 5):
        expected = KNeighborsClassifier(k, metric="cosine").fit(engine.embed(retriever, TEXTS), TRUTH)
        _, probabilities, chosen[k] = run(engine, "vote", retriever=retriever, k=k)
        shares = np.column_stack([one[:, 1] for one in expected.predict_proba(engine.embed(retriever, QUERIES))])
        np.testing.assert_allclose(probabilities, shares, atol=1e-6)
        np.testing.assert_array_equal(chosen[k], expected.predict(engine.embed(retriever, QUERIES)))
    _, probabilities, of_two = run(engine, "vote", retriever=retriever, k=2)
    assert (probabilities == 0.5).any() and (of_two == chosen[1]).all()
    _, probabilities, _ = run(engine, "vote", pool_of(TRUTH[:4]), retriever=retriever, k=9)
    np.testing.assert_allclose(probabilities, np.tile(TRUTH[:4].mean(0), (20, 1)))


def test_training_matches_transformers_multi_label_loss(engine, bert):
    config = TrainingConfig(**QUICK, dropout=0)
    data = tokenize(TASK, pool_of(), config, lambda rows: TASK.encode(rows, engine.tokenizer(bert), 64))
    network = AutoModelForSequenceClassification.from_pretrained(
        bert, num_labels=3, problem_type="multi_label_classification"
    ).eval()
    network.bert.pooler.dense = network.bert.pooler.activation = torch.nn.Identity()
    head = Network.to_train(engine.model(bert), engine.hardware, TASK, config).task_head
    network.classifier.load_state_dict(head.state_dict())
    trained = [*network.bert.encoder.layer[1].parameters(), *network.classifier.parameters()]
    inputs = AutoTokenizer.from_pretrained(bert)(TEXTS, padding=True, return_tensors="pt")
    before = network(**inputs).logits.sigmoid().detach()
    optimizer = torch.optim.AdamW(trained, config.rate)
    steps = sum(data.epochs, [])
    for step, rows in enumerate(steps):
        optimizer.param_groups[0]["lr"] = config.rate * min(1, (len(steps) - step) / (len(steps) - 1))
        batch = {name: values[rows] for name, values in inputs.items()}
        network(**batch, labels=torch.tensor(TRUTH[rows]).float()).loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimizer.step()
        optimizer.zero_grad()
    expected = network(**inputs).logits.sigmoid().detach()
    assert (expected - before).abs().max() > 0.02
    found = predict_probabilities(engine, bert, TASK, train(engine, bert, TASK, data), "first", data.inputs)
    np.testing.assert_allclose(found, expected, atol=5e-4)


@pytest.mark.parametrize(
    "kind, auto",
    [("bert", "AutoModel"), *((kind, "AutoModelForMaskedLM") for kind in ("bert", "xlm-roberta", "distilbert"))],
)
def test_an_exported_model_is_a_multi_label_classifier_in_transformers(engine, tmp_path, kind, auto):
    base = tiny.save_model(tmp_path / "base", kind, auto=auto)
    state, expected, _ = run(engine, "finetune", model=base, **QUICK)
    trained = engine.with_checkpoint(base, state.arrays)
    export_model(engine.model(trained), folder := tmp_path / "trained", TASK)
    network, loading = AutoModelForSequenceClassification.from_pretrained(folder, output_loading_info=True)
    assert not loading["missing_keys"] and network.config.architectures == [type(network).__name__]
    answers = pipeline("text-classification", str(folder), top_k=None, device="cpu")(QUERIES)
    scores = [{one["label"]: one["score"] for one in answer} for answer in answers]
    np.testing.assert_allclose([[one[label] for label in TASK.classes] for one in scores], expected, atol=1e-4)
    np.testing.assert_array_equal(engine.embed(str(folder), QUERIES), engine.embed(trained, QUERIES))


def test_the_feature_based_model_learns_each_label_and_exports_no_head(engine, bert, tmp_path):
    state, probabilities, _ = run(engine, "feature-based", model=bert)
    assert roc_auc_score(GOLD, probabilities) > 0.65
    assert state.arrays["held_out"][-1] > state.arrays["held_out"][0]
    export_model(engine.model(engine.with_checkpoint(bert, state.arrays)), tmp_path / "trained", TASK)
    assert AutoModel.from_pretrained(tmp_path / "trained").config.problem_type is None


def test_a_translation_takes_its_sources_labels_even_if_none_applies(engine, bert):
    data = pool_of()
    silver = make_rows([f"x {text}" for text in TEXTS], source_id=data.pool["id"])
    _, projected, _ = run(engine, "finetune-projected", replace(data, silver=silver), model=bert, **QUICK)
    labelled = replace(data, silver=silver.with_columns(data.pool["label"]))
    assert "" in data.pool["label"]
    np.testing.assert_array_equal(run(engine, "finetune-projected", labelled, model=bert, **QUICK)[1], projected)
    _, self_trained, _ = run(engine, "finetune-self-trained", labelled, model=bert, **QUICK)
    assert np.abs(self_trained - projected).max() > 1e-3
