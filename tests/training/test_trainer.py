"""The loop, the heads and the checkpoints, against plain transformers."""

import copy
import gc
import logging
import pickle
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import oracle
import pytest
import tiny
import torch
from tiny_training import (
    LABELS,
    ROWS,
    TASK,
    TEXTS,
    WORDS,
    config,
    dataset,
    fit,
    oracle_scores,
    per_query_examples,
    prompter,
)
from transformers import AutoModel, AutoModelForMaskedLM

from parc.errors import ParcError
from parc.models.backends.layers import Dropout
from parc.models.backends.packed import PackedEncoder
from parc.models.engine import Engine
from parc.storage.arrays import write_arrays
from parc.storage.checkpoint_store import CheckpointStore
from parc.tasks.classification import Classification
from parc.tasks.classification_head import ClassificationHead
from parc.training import activations, loop, per_query
from parc.training.checkpoints import is_checkpoint, predict_probabilities, train
from parc.training.network import Network
from parc.training.schedules import halved_on_stalls

LSTM = {"head": "lstm", "freeze": 0, "rate": 1e-3}


def digest(checkpoint):
    return checkpoint["digest"].tobytes()


def train_plainly(network, encoder, extra, data, logits):
    for name, weight in encoder.named_parameters():
        weight.requires_grad = "layer." in name and int(name.split(".")[2]) >= data.config.freeze
    parameters = [weight for weight in network.parameters() if weight.requires_grad] + extra
    optimizer = torch.optim.AdamW(parameters, data.config.rate)
    steps = sum(data.epochs, [])
    for step, rows in enumerate(steps):
        optimizer.param_groups[0]["lr"] = data.config.rate * min(1, (len(steps) - step) / (len(steps) - 1))
        loss = torch.nn.functional.cross_entropy(logits(rows), torch.tensor(data.targets[rows]), reduction="sum")
        (loss / data.config.batch).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimizer.step()
        optimizer.zero_grad()


@pytest.mark.parametrize("kind, pair, freeze", [("bert", True, 0), ("bert", False, 1), ("xlm-roberta", True, 1)])
def test_training_matches_transformers(tmp_path, kind, pair, freeze):
    folder = tiny.save_model(tmp_path, kind)
    engine = Engine(None, "fp32", device="cpu")
    data = dataset(engine, folder, held_out=0, pair=pair, freeze=freeze, dropout=0)
    tokenizer = oracle.load(folder)[0]
    encoder = AutoModel.from_pretrained(folder, add_pooling_layer=False).eval()
    head = Network.to_train(engine.model(folder), engine.hardware, TASK, data.config).task_head

    def logits(rows):
        texts = [TEXTS[row] for row in rows]
        seconds = [text[:5] for text in texts] if pair else None
        return head(encoder(**tokenizer(texts, seconds, padding=True, return_tensors="pt"))[0][:, 0])

    before = logits(range(10)).softmax(1).detach()
    train_plainly(encoder, encoder, list(head.parameters()), data, logits)
    expected = logits(range(10)).softmax(1).detach()
    assert (expected - before).abs().max() > 0.02
    found = predict_probabilities(engine, folder, TASK, train(engine, folder, TASK, data), "first", data.inputs)
    np.testing.assert_allclose(found, expected, atol=5e-4)


def test_training_through_the_pattern_matches_transformers_and_serves_as_a_model(tmp_path):
    folder = tiny.save_model(tmp_path / "model", tie_word_embeddings=False)
    engine = Engine(None, "fp32")
    data = dataset(engine, folder, held_out=0, head="mask", dropout=0)
    checkpoint = train(engine, folder, TASK, data)
    tokenizer = oracle.load(folder)[0]
    network = AutoModelForMaskedLM.from_pretrained(folder).eval()
    network.cls.predictions.decoder.requires_grad_(False)

    def logits(rows):
        return torch.stack([oracle_scores(tokenizer, network, TEXTS[row]) for row in rows])

    train_plainly(network, network.bert, [], data, logits)
    write_arrays(checkpoint, file := tmp_path / "tuned.safetensors")
    found = prompter(engine, str(file)).direct(ROWS)[0]
    np.testing.assert_allclose(found, logits(range(10)).exp().detach(), atol=5e-4)
    tiny.save_model(tmp_path / "model", seed=3)
    with pytest.raises(ParcError, match="has changed since"):
        Engine(None).model(str(file))


def test_a_checkpoint_in_memory_is_the_same_model_as_its_file(tmp_path, bert, xlmr):
    engine = Engine(tmp_path / "cache", "fp32")
    checkpoint = fit(engine, bert, head="mask")
    assert is_checkpoint(checkpoint) and not is_checkpoint({"weights": np.ones(1)})
    write_arrays(checkpoint, file := tmp_path / "tuned.safetensors")
    expected = prompter(engine, str(file)).direct(ROWS)[0]
    name = engine.with_checkpoint(bert, checkpoint)
    pickled = pickle.loads(pickle.dumps(engine))
    np.testing.assert_array_equal(prompter(pickled, name).direct(ROWS)[0], expected)
    assert pickled.counts["scores computed"] == 0
    with pytest.raises(ParcError, match="was trained from"):
        engine.with_checkpoint(xlmr, checkpoint)


def test_the_feature_based_head_is_a_bidirectional_lstm_on_a_mix_of_layers(bert):
    engine = Engine(None, "fp32", device="cpu")
    texts = ["a b c d e", "no", "it was great"]
    head = Network.to_train(engine.model(bert), engine.hardware, TASK, config(**LSTM)).head
    head.mix.data = torch.randn(3)
    tokenizer, model = oracle.load(bert)
    lstm = torch.nn.LSTM(32, 16, 2, bidirectional=True)
    for at, one in enumerate(head.lstms):
        for name, weight in one.named_parameters():
            getattr(lstm, f"{name[:-1]}{at // 2}{'_reverse' if at % 2 else ''}").data = weight.data
    with torch.no_grad():
        found = head(engine.tokenizer(bert).framed(texts, 64))
        for text, logits in zip(texts, found, strict=True):
            layers = torch.cat(model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states)
            mixed = torch.einsum("l,lth->th", head.mix.softmax(0), layers)
            torch.testing.assert_close(logits, head.output(lstm(mixed)[0].amax(0)), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "kind, words", [("bert", WORDS), ("xlm-roberta", {"billing": "Money", "outage": "Network"}), ("electra", WORDS)]
)
def test_per_query_finetuning_matches_a_fresh_model_for_each_query(tmp_path, monkeypatch, kind, words):
    monkeypatch.setattr(per_query, "RATE", 1e-3)  # enough to move a tiny model by far more than the tolerance
    folder = tiny.save_model(tmp_path, kind)
    engine = Engine(None, "fp32")
    examples = per_query_examples(engine, folder)
    ids = prompter(engine, folder, words).builder.label_ids
    found = per_query.score_after_finetuning(engine, folder, TASK, examples, ids, "")
    tokenizer, pretrained = oracle.load(folder)
    for example, query, scores in zip(examples, TEXTS[-3:], found, strict=True):
        model = copy.deepcopy(pretrained)
        optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
        rows = range(len(example.labels))
        for batch in filter(None, (rows[:4], rows[4:])):
            predicted = torch.stack([oracle_scores(tokenizer, model, TEXTS[row], words) for row in batch])
            torch.nn.functional.nll_loss(predicted, torch.tensor([LABELS[row] for row in batch])).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        expected = oracle_scores(tokenizer, model, query, words).detach()
        np.testing.assert_allclose(np.exp(scores), expected.exp(), atol=2e-4)
        assert (expected - oracle_scores(tokenizer, pretrained, query, words)).abs().max() > 0.01


class SigmoidHead(ClassificationHead):
    def loss(self, logits, targets):
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")

    def log_probabilities(self, logits):
        return torch.nn.functional.logsigmoid(logits)

    def score(self, log_probabilities, targets, held_out):
        return float(((np.exp(log_probabilities) > 0.5) == targets).all(1).sum())


class MultiLabel(Classification):
    def head(self, width):
        return SigmoidHead(width, len(self.classes))


def test_another_kind_of_task_needs_only_its_head(bert):
    engine = Engine(None, "fp32")
    task = MultiLabel(["a", "b"])
    data = dataset(engine, bert, epochs=4, rate=2e-2)
    data = replace(data, targets=np.ones((10, 2), np.float32))
    found = predict_probabilities(engine, bert, task, train(engine, bert, task, data), "first", data.inputs)
    assert (found > 0.8).all()


def test_the_rate_is_halved_on_each_stall_and_ends_the_training():
    rate = halved_on_stalls(1e-3)
    assert [rate(0, 0, scores) for scores in ([], [1, 2], [1, 1], [2, 1, 3, 3])] == [1e-3, 1e-3, 5e-4, 2.5e-4]
    assert rate(0, 0, [1] * 7) > 1e-5 and rate(0, 0, [1] * 8) is None


@dataclass
class Descent:
    """An objective with no model in it: the loss is the weight."""

    weight: torch.Tensor
    scores: list
    judged: list
    steps_per_epoch = (2, 2, 2)

    def batches(self, start_step):
        return iter(range(start_step, 6))

    def loss(self, batch):
        return self.weight.sum()

    def held_out_score(self):
        self.judged.append(self.weight.item())
        return self.scores.pop(0)


def test_the_best_epoch_is_kept_and_each_is_logged(caplog):
    caplog.set_level(logging.INFO, "parc")
    weight = torch.zeros(1, requires_grad=True)
    objective = Descent(weight, [0.5, 0.9, 0.7], [])
    optimizer = loop.adamw([weight], 1, decay=0)
    trainer = loop.Trainer("", CheckpointStore(None), {"w": weight.detach()}, optimizer, lambda *_: 1, 0)
    assert trainer.run(objective)["w"][0] == objective.judged[1] != objective.judged[2]
    assert caplog.messages == [
        "Epoch 1 of 3: mean loss -0.5000, held-out score 0.5000.",
        "Epoch 2 of 3: mean loss -2.5000, held-out score 0.9000.",
        "Epoch 3 of 3: mean loss -4.5000, held-out score 0.7000.",
    ]


def test_the_chosen_epoch_is_logged_even_from_the_cache(tmp_path, bert, caplog):
    caplog.set_level(logging.INFO, "parc")
    scores = fit(Engine(tmp_path, "fp32"), bert)["held_out"]
    chosen = f"epoch {scores.argmax() + 1} of 2, with a held-out score of {scores.max():.4f}."
    fit(Engine(tmp_path, "fp32"), bert)
    assert caplog.messages[2:] == [f"Training keeps {chosen}", f"The trained model is in the cache: {chosen}"]
    fit(Engine(tmp_path, "fp32"), bert, held_out=0)
    assert caplog.messages[-2].endswith("no held-out rows.")
    assert caplog.messages[-1] == "Training keeps epoch 2 of 2."


def test_a_long_run_says_so_once(bert, monkeypatch, caplog):
    monkeypatch.setattr(loop, "LONG_SECONDS", 0)
    fit(Engine(None, "fp32"), bert, epochs=4)
    assert caplog.text.count("will take about 1 minute here. With no cache, it is not kept") == 1


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    out = Dropout(lambda x: x, 0.1)(torch.ones(999, 101))
    assert abs((out == 0).float().mean() - 0.1) < 0.01 and abs(out.mean() - 1) < 0.01
    with torch.no_grad():
        assert Dropout(lambda x: x, 0.1)(torch.ones(99)).all()


@pytest.mark.parametrize("settings", [{}, LSTM], ids=["first", "lstm"])
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_frozen_layers_run_once_for_all_epochs_and_seeds(bert, tmp_path, monkeypatch, settings, precision):
    embedded = []
    embed = PackedEncoder.embed
    monkeypatch.setattr(PackedEncoder, "embed", lambda self, batch: embedded.extend(batch.inputs) or embed(self, batch))
    first, second = (fit(Engine(tmp_path, precision, device="cpu"), bert, seed=seed, **settings) for seed in (0, 1))
    assert len(embedded) == 10 and digest(first) != digest(second)
    monkeypatch.setattr(activations, "MOST_BYTES", 0)
    again = fit(Engine(None, precision, device="cpu"), bert, **settings)
    assert len(embedded) == 30
    np.testing.assert_allclose(again["head.output.weight"], first["head.output.weight"], atol=2e-3)


@pytest.mark.parametrize("stop", [2, 4, 5])
def test_an_interrupted_training_resumes_to_the_same_weights(bert, tmp_path, monkeypatch, caplog, stop):
    caplog.set_level(logging.INFO, "parc")
    whole = fit(Engine(None, "fp32"), bert)
    steps = []
    step = torch.optim.AdamW.step

    def counted(self):
        steps.append(len(steps))
        if len(steps) == stop + 1:
            raise KeyboardInterrupt
        step(self)

    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    monkeypatch.setattr(torch.optim.AdamW, "step", counted)
    with pytest.raises(KeyboardInterrupt):
        fit(Engine(tmp_path, "fp32"), bert)
    assert digest(fit(Engine(tmp_path, "fp32"), bert)) == digest(whole)
    assert len(steps) == 6 + 1
    epochs = [message for message in caplog.messages if message.startswith("Epoch")]
    assert epochs[:2] == epochs[2:]
    (kept,) = tmp_path.glob("checkpoints/*/*")
    kept.write_bytes(kept.read_bytes()[:-4] + b"oops")
    assert digest(fit(Engine(tmp_path, "fp32"), bert)) == digest(whole)
    assert len(steps) == 13


def test_only_the_latest_classifier_stays_in_memory(bert):
    of_other_tests = [one for one in gc.get_objects() if type(one) is Network]
    engine = Engine(None, "fp32")
    for checkpoint in [fit(engine, bert, seed=seed) for seed in range(3)]:
        predict_probabilities(engine, bert, TASK, checkpoint, "first", dataset(engine, bert).inputs)
    assert sum(type(one) is Network for one in gc.get_objects()) == len(of_other_tests) + 1


def test_a_job_whose_checkpoint_is_cached_imports_no_torch(tmp_path, bert):
    engine = Engine(tmp_path, device="cpu")
    data = dataset(engine, bert)
    predict_probabilities(engine, bert, TASK, train(engine, bert, TASK, data), "first", data.inputs)
    code = """
import pickle, sys
from parc.training import checkpoints, export, per_query
engine, model, task, data = pickle.load(sys.stdin.buffer)
checkpoint = checkpoints.train(engine, model, task, data)
checkpoints.predict_probabilities(engine, model, task, checkpoint, "first", data.inputs)
print("torch" in sys.modules)
"""
    given = pickle.dumps((engine, bert, TASK, data))
    assert subprocess.check_output([sys.executable, "-c", code], input=given).strip() == b"False"


def test_another_architecture_cannot_be_fine_tuned(tmp_path):
    electra = tiny.save_model(tmp_path, "electra")
    with pytest.raises(ParcError, match="cannot be fine-tuned"):
        fit(Engine(None), electra)


def test_training_that_diverges_stops_and_keeps_no_checkpoint(tmp_path, bert, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    monkeypatch.setattr(ClassificationHead, "loss", lambda self, logits, targets: logits.sum() * torch.inf)
    with pytest.raises(ParcError, match="Lower `rate`"):
        fit(Engine(tmp_path, "fp32"), bert)
    assert not list(tmp_path.glob("checkpoints/*/*"))


def test_a_checkpoint_that_holds_nan_is_trained_again(tmp_path, bert):
    engine = Engine(tmp_path, "fp32")
    checkpoint = fit(engine, bert)
    name = next(tmp_path.glob("checkpoints/*/*")).name.partition(".")[0]
    spoilt = checkpoint | {"head.output.bias": np.full(2, np.nan, np.float32)}
    engine.checkpoint_store("checkpoints", bert).put(name, spoilt)
    again = fit(Engine(tmp_path, "fp32"), bert)
    np.testing.assert_array_equal(again["head.output.bias"], checkpoint["head.output.bias"])


def test_the_lstm_is_not_trained_in_fp16(bert):
    assert digest(fit(Engine(None, "fp16"), bert, **LSTM)) == digest(fit(Engine(None, "fp32"), bert, **LSTM))
