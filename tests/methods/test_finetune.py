"""The methods that fine-tune. tests/training has the trainer itself."""

import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import tiny
from project import WORDS, spelt

from parc import Classifier
from parc.datasets.rows import make_rows
from parc.errors import ParcError
from parc.methods import core
from parc.methods.base import Queries
from parc.methods.data import TrainingData
from parc.methods.finetune import fitting
from parc.methods.finetune.presets import FinetuneParams
from parc.methods.finetune.switching import switch
from parc.methods.finetune.transforms import split_pool
from parc.methods.registry import method_named
from parc.models.engine import Engine
from parc.tasks.classification import Classification
from parc.training import loop

TASK = Classification(list(WORDS))


@pytest.fixture
def datasets(monkeypatch):
    """What reaches the trainer."""
    seen = []
    train = fitting.train

    def watched(engine, model, task, dataset):
        seen.append(dataset)
        return train(engine, model, task, dataset)

    monkeypatch.setattr(fitting, "train", watched)
    return seen


def test_silver_rows_get_projected_or_predicted_labels_and_never_translate_held_out_rows(bert, datasets):
    engine = Engine(None, "fp32")
    params = FinetuneParams(model=bert, freeze=1, epochs=2, batch=4, rate=2e-3)
    texts, labels = spelt(0, 2, 10)
    plain = TrainingData(make_rows(texts, label=[TASK.classes[at] for at in labels]))
    data = replace(plain, silver=make_rows([f"x{text}" for text in texts], source_id=plain.pool["id"]))
    for name in ("finetune-projected", "finetune-self-trained"):
        core.fit(method_named(name), TASK, data, params, engine)
    projected, _, self_trained = datasets

    split = split_pool(data, None)
    finetune = method_named("finetune")
    state = core.fit(finetune, TASK, plain, params, engine)
    (zero_shot,) = core.predict(finetune, TASK, state, Queries(split.silver.sort("text")), [params], engine)
    guessed = TASK.targets(zero_shot.select(label=pl.col("prediction"))).tolist()
    assert (len(split.held_out), len(projected.inputs)) == (2, 18 + 18 + 2)
    assert projected.targets[18:36].tolist() == projected.targets[:18].tolist() != guessed
    assert self_trained.targets[18:36].tolist() == guessed
    assert not np.isin(np.concatenate(sum(projected.epochs, [])), projected.held_out).any()


@pytest.mark.parametrize("known, share", [(1, 0.03), (10, 0.15)])
def test_code_switching_takes_three_in_ten_known_words_up_to_its_cap(known, share):
    dictionary = {f"w{at}": [f"x{at}"] for at in range(known)}
    texts = [", ".join(f"W{at}" for at in range(10)) + "!"] * 1000
    switched = switch(texts, dictionary, random.Random(0))
    assert "".join(switched).count("x") / 10_000 == pytest.approx(share, abs=0.005)
    assert [text.replace("x", "W") for text in switched] == texts


def test_the_classifier_fine_tunes_whatever_the_pools_order_and_saves(bert, tmp_path):
    (texts, labels), options = spelt(0, 2, 20), {"model": bert, "freeze": 0, "precision": "fp32"}
    fitted = Classifier("finetune", **options).fit(texts, labels)
    found = fitted.predict_proba(texts)
    reverse = Classifier("finetune", cache=False, **options).fit(texts[::-1], labels[::-1])
    np.testing.assert_allclose(reverse.predict_proba(texts), found, atol=1e-6)
    fitted.save(tmp_path / "kept")
    np.testing.assert_allclose(Classifier.load(tmp_path / "kept", "fp32", False).predict_proba(texts), found, atol=1e-6)
    with pytest.raises(ParcError, match="cannot be fine-tuned"):
        Classifier("finetune", model=tiny.save_model(tmp_path, "electra")).fit(texts, labels)


def test_a_long_training_says_so_and_keeps_the_result(bert, monkeypatch, caplog):
    monkeypatch.setattr(loop, "LONG_SECONDS", 0)
    for _ in range(2):
        fitted = Classifier("finetune", model=bert, freeze=1, batch=8).fit(*spelt(0, 2, 20))
        assert caplog.text.count("Training will take about 1 minute") == 1
    assert fitted.fitted_.engine.counts["checkpoints cached"] == 1
