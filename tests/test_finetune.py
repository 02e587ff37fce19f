"""The trainer against plain transformers, and the methods that use it."""

import gc
import json
import random
from dataclasses import replace

import numpy as np
import oracle
import polars as pl
import pytest
import tiny
import torch
from project import PATTERN, WORDS, spelt, write_csv
from transformers import AutoModel, AutoModelForMaskedLM

from parc import Classifier
from parc.datasets.rows import make_rows
from parc.errors import ParcError
from parc.methods import auto_pairs, finetune
from parc.methods.lesson import Lesson
from parc.methods.problem import Pool
from parc.methods.switching import switch
from parc.models import frozen, training
from parc.models.batches import Batch
from parc.models.engine import Engine
from parc.models.layers import Dropout
from parc.models.packed import PackedEncoder
from parc.prompts.prompter import Prompter
from parc.storage.arrays import CheckpointStore, read_arrays, write_arrays
from parc.training.config import TrainingConfig
from parc.training.finetuning import Network

CLASSES = list(WORDS)
QUICK = TrainingConfig(freeze=1, epochs=2, batch=4, rate=2e-3)


def lesson(model, regime=QUICK, each=5, pair=False, **more):
    texts, labels = spelt(0, 2, each)
    rows = make_rows(texts, text_b=[text[:5] for text in texts] if pair else None, label=[CLASSES[at] for at in labels])
    return Lesson(Pool(rows, CLASSES), [], None, pair, model, regime, **more)


@pytest.fixture
def courses(monkeypatch):
    """What reaches the trainer."""
    seen, real = [], finetune.trained
    monkeypatch.setattr(finetune, "trained", lambda *given: seen.append(given[2]) or real(*given))
    return seen


def train_plainly(network, encoder, extra, course, logits):
    for name, weight in encoder.named_parameters():
        weight.requires_grad = "layer." in name and int(name.split(".")[2]) >= course.regime.freeze
    parameters = [weight for weight in network.parameters() if weight.requires_grad] + extra
    optimizer, steps = torch.optim.AdamW(parameters, course.regime.rate), sum(course.epochs, [])
    for step, rows in enumerate(steps):
        optimizer.param_groups[0]["lr"] = course.regime.rate * min(1, (len(steps) - step) / (len(steps) - 1))
        loss = torch.nn.functional.cross_entropy(logits(rows), torch.tensor(course.labels[rows]), reduction="sum")
        (loss / course.regime.batch).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimizer.step()
        optimizer.zero_grad()


@pytest.mark.parametrize("kind, pair, freeze", [("bert", True, 0), ("bert", False, 1), ("xlm-roberta", True, 1)])
def test_training_matches_transformers(tmp_path, courses, kind, pair, freeze):
    folder, engine = tiny.save_model(tmp_path, kind), Engine(None, "fp32")
    taught = lesson(folder, replace(QUICK, freeze=freeze, dropout=0), 4, pair)  # too few rows to hold any out
    learnt, rows = finetune.fit(engine, taught), finetune.split(taught)[0]
    tokenizer, encoder = oracle.load(folder)[0], AutoModel.from_pretrained(folder, add_pooling_layer=False).eval()
    head = Network(engine.model(folder), engine.hardware, "first", 2, taught.regime).head.output

    def logits(chosen):
        texts = [rows[chosen][side].to_list() for side in ("text", "text_b")[: 1 + pair]]
        return head(encoder(**tokenizer(*texts, padding=True, return_tensors="pt"))[0][:, 0])

    before = logits(np.arange(8)).softmax(1).detach()
    train_plainly(encoder, encoder, list(head.parameters()), courses[0], logits)
    expected = logits(np.arange(8)).softmax(1).detach()
    assert (expected - before).abs().max() > 0.02
    np.testing.assert_allclose(finetune.predict(engine, taught, learnt, rows).probabilities, expected, atol=5e-4)


def test_training_through_the_pattern_matches_transformers_and_serves_as_a_model(tmp_path, courses):
    folder, engine = tiny.save_model(tmp_path / "model", tie_word_embeddings=False), Engine(None, "fp32")
    taught, words = lesson(folder, replace(QUICK, head="mask", dropout=0), 4), {"billing": "Money", "outage": "ab"}
    learnt = finetune.fit_through_pattern(Prompter(engine, folder, PATTERN, words), taught)
    texts = finetune.split(taught)[0]["text"]
    tokenizer, network = oracle.load(folder)[0], AutoModelForMaskedLM.from_pretrained(folder).eval()
    network.cls.predictions.decoder.requires_grad_(False)

    def logits(rows):
        prompts = [oracle.fill(PATTERN, text) for text in texts[rows]]
        return torch.stack([oracle.word_scores(tokenizer, network, prompt, words.values()) for prompt in prompts])

    train_plainly(network, network.bert, [], courses[0], logits)
    write_arrays(learnt, checkpoint := tmp_path / "tuned.safetensors")
    found = Prompter(engine, str(checkpoint), PATTERN, words).direct([(text, None) for text in texts])[0]
    np.testing.assert_allclose(found, logits(np.arange(8)).exp().detach(), atol=5e-4)
    tiny.save_model(tmp_path / "model", seed=3)
    with pytest.raises(ParcError, match="has changed since"):
        Engine(None).model(str(checkpoint))


def test_the_feature_based_head_is_a_bidirectional_lstm_on_a_mix_of_layers(bert):
    engine, texts = Engine(None, "fp32"), ["a b c d e", "no", "it was great"]
    head = Network(engine.model(bert), engine.hardware, "lstm", 3, finetune.FEATURE_BASED).head
    head.mix.data, (tokenizer, model) = torch.randn(3), oracle.load(bert)
    lstm = torch.nn.LSTM(32, 16, 2, bidirectional=True)
    for at, one in enumerate(head.lstms):
        for name, weight in one.named_parameters():
            getattr(lstm, f"{name[:-1]}{at // 2}{'_reverse' * (at % 2)}").data = weight.data
    with torch.no_grad():
        found = head(Batch.of(engine.tokenizer(bert).framed(texts, 64)))
        for text, logits in zip(texts, found, strict=True):
            layers = torch.cat(model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states)
            mixed = torch.einsum("l,lth->th", head.mix.softmax(0), layers)
            torch.testing.assert_close(logits, head.output(lstm(mixed)[0].amax(0)), atol=1e-4, rtol=0)


def test_the_rate_is_halved_on_each_stall_and_ends_the_training():
    rate = training.halved_on_stalls(1e-3)
    assert [rate(0, 0, scores) for scores in ([], [1, 2], [1, 1], [2, 1, 3, 3])] == [1e-3, 1e-3, 5e-4, 2.5e-4]
    assert rate(0, 0, [1] * 7) > 1e-5 and rate(0, 0, [1] * 8) is None


def test_the_checkpoint_is_the_epoch_with_the_best_held_out_score():
    weight, scores, seen = torch.zeros(1, requires_grad=True), iter([0.5, 0.9, 0.7]), []
    run = training.Training(
        "", CheckpointStore(None), {"w": weight.detach()}, training.adamw([weight], 1), lambda *_: 1, 0
    )
    best = run.run([[0]] * 3, lambda _: weight.sum(), lambda: seen.append(weight.item()) or next(scores))
    assert best["w"][0] == seen[1] != seen[2]


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    out = Dropout(lambda x: x, 0.1)(torch.ones(999, 101))
    assert abs((out == 0).float().mean() - 0.1) < 0.01 and abs(out.mean() - 1) < 0.01
    with torch.no_grad():
        assert Dropout(lambda x: x, 0.1)(torch.ones(99)).all()


@pytest.mark.parametrize("regime", [QUICK, replace(finetune.FEATURE_BASED, epochs=2)], ids=["finetune", "features"])
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_frozen_layers_run_once_for_all_epochs_and_seeds(bert, tmp_path, monkeypatch, regime, precision):
    embedded, embed = [], PackedEncoder.embed
    monkeypatch.setattr(PackedEncoder, "embed", lambda self, batch: embedded.extend(batch.inputs) or embed(self, batch))
    learnt = [finetune.fit(Engine(tmp_path, precision), lesson(bert, replace(regime, seed=seed))) for seed in (0, 1)]
    assert len(embedded) == 10 and learnt[0]["digest"].tobytes() != learnt[1]["digest"].tobytes()
    monkeypatch.setattr(frozen, "MOST_BYTES", 0)
    again = finetune.fit(Engine(None, precision), lesson(bert, regime))
    assert len(embedded) == 30
    np.testing.assert_allclose(again["head.output.weight"], learnt[0]["head.output.weight"], atol=2e-3)


@pytest.mark.parametrize("stop", [2, 4, 5])
def test_an_interrupted_training_resumes_to_the_same_weights(bert, tmp_path, monkeypatch, stop):
    whole, steps, step = finetune.fit(Engine(None, "fp32"), lesson(bert)), [], torch.optim.AdamW.step

    def counted(self):
        steps.append(len(steps))
        if len(steps) == stop + 1:
            raise KeyboardInterrupt
        step(self)

    monkeypatch.setattr(training, "SAVE_SECONDS", 0)
    monkeypatch.setattr(torch.optim.AdamW, "step", counted)
    with pytest.raises(KeyboardInterrupt):
        finetune.fit(Engine(tmp_path, "fp32"), lesson(bert))
    assert finetune.fit(Engine(tmp_path, "fp32"), lesson(bert))["digest"].tobytes() == whole["digest"].tobytes()
    assert len(steps) == 6 + 1
    (kept,) = tmp_path.glob("checkpoints/*/*")
    kept.write_bytes(kept.read_bytes()[:-4] + b"oops")
    assert finetune.fit(Engine(tmp_path, "fp32"), lesson(bert))["digest"].tobytes() == whole["digest"].tobytes()
    assert len(steps) == 13


def test_silver_rows_get_projected_or_predicted_labels_and_never_translate_held_out_rows(bert, courses):
    engine, plain = Engine(None, "fp32"), lesson(bert, each=10)
    taught = replace(
        plain, silver=plain.pool.rows.with_columns(text="x" + pl.col("text"), label=pl.lit(None, pl.String))
    )
    rows, held_out = finetune.split(plain)
    finetune.fit_projected(engine, taught)
    finetune.fit_self_trained(engine, taught)
    silver = taught.silver.filter(pl.col("id").is_in(rows["id"].implode())).sort("text")
    guessed = finetune.predict(engine, plain, finetune.fit(engine, plain), silver).choices
    projected, _, self_trained, _ = courses
    assert (len(held_out), len(projected.inputs)) == (2, 18 + 18 + 2)
    assert projected.labels[18:36].tolist() == projected.labels[:18].tolist() != guessed.tolist()
    assert self_trained.labels[18:36].tolist() == guessed.tolist()
    assert not np.isin(np.concatenate(sum(projected.epochs, [])), projected.held_out).any()


@pytest.mark.parametrize("known, share", [(1, 0.03), (10, 0.15)])
def test_code_switching_takes_three_in_ten_known_words_up_to_its_cap(known, share):
    dictionary = {f"w{at}": [f"x{at}"] for at in range(known)}
    texts = [", ".join(f"W{at}" for at in range(10)) + "!"] * 1000
    switched = switch(texts, dictionary, random.Random(0))
    assert "".join(switched).count("x") / 10_000 == pytest.approx(share, abs=0.005)
    assert [text.replace("x", "W") for text in switched] == texts


def test_only_the_latest_classifier_stays_in_memory(bert):
    engine, lessons = Engine(None, "fp32"), [lesson(bert, replace(QUICK, seed=seed)) for seed in range(3)]
    for taught, learnt in [(taught, finetune.fit(engine, taught)) for taught in lessons]:
        finetune.predict(engine, taught, learnt, taught.pool.rows)
    assert sum(type(one) is Network for one in gc.get_objects()) == 1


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


def test_auto_fine_tunes_for_pairs_says_so_and_keeps_the_result(retriever, monkeypatch, caplog):
    monkeypatch.setattr(auto_pairs, "FEWEST_TUNED", 100)
    monkeypatch.setattr(auto_pairs, "RATE", 3e-3)
    monkeypatch.setattr(training, "LONG_SECONDS", 0)
    texts, labels = spelt(0, 2, 150)
    pairs = [("the a", text) for text in texts]
    first = Classifier(retriever=retriever).fit(pairs[:260], labels[:260])
    assert caplog.text.count("Fine-tuning will take about 1 minute") == 1
    second = Classifier(retriever=retriever).fit(pairs[:260], labels[:260])
    assert caplog.text.count("Fine-tuning will take") == 1 and second.labeller_.engine.counts["checkpoints cached"] == 1
    assert first.labeller_.learnt["mix"][1] > 0 and second.score(pairs[260:], labels[260:]) > 0.9


def test_the_workflow_trains_once_for_all_languages_and_reports_seeds(project):
    texts, labels = spelt(0, 2, 10)
    write_csv(project.folder / "pool.csv", [(text, CLASSES[at]) for text, at in zip(texts, labels, strict=True)])
    write_csv(project.folder / "en.csv", [(text, "billing") for text in spelt(1, 2, 3)[0]])
    write_csv(project.folder / "silver.csv", [(text[::-1],) for text in texts], ["text"])
    (project.folder / "words.txt").write_text("the ya\nThe\twa\n")
    project.task["test"]["en"], project.task["pool"]["sw"] = "en.csv", "silver.csv"
    project.task |= {"parallel": True, "dictionaries": {"sw": "words.txt"}}
    seeds = project.grid | {
        "languages": ["en", "sw"],
        "methods": ["finetune"],
        "freeze": 1,
        "seeds": [0, 1],
        "rate": 0.01,
    }
    others = seeds | {"seeds": 0, "methods": ["finetune-self-trained", "finetune-switched"]}
    tuned = others | {"methods": ["parc-labeled"], "weights": ["pretrained", "finetuned"], "languages": "sw"}
    project.config["experiments"]["mine"] = [seeds, others, tuned]
    run = project.run(target="report.html")
    assert (run.jobs["fit"], run.jobs["label"], run.computed("checkpoints")) == (5, 1, 5)
    metrics = project.table()
    assert metrics["method", "silver"].unique().drop_nulls().height == 2
    prompted = project.predictions().filter(method="parc-labeled").partition_by("weights")
    assert (prompted[0]["confidence"] != prompted[1]["confidence"]).all()
    line, own = project.table("tables/tickets-seeds.tsv").row(0), metrics.filter(method="finetune")
    expected = [
        figure for one in ("en", "sw") for figure in own.filter(language=one)["accuracy"].describe()["value"][2:4]
    ]
    np.testing.assert_allclose(line[2:6], 100 * np.array(expected), atol=0.01)
    (checkpoint,) = project.folder.glob("results/fits/tickets/pattern/*.safetensors")
    assert json.loads(read_arrays(checkpoint)["base"].tobytes())[0] == project.grid["models"][0]

    project.config["experiments"]["mine"] = seeds | {"languages": ["af", "sw"]}
    assert project.run().computed("checkpoints") == 0
