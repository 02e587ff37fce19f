"""`parc check-device`, with the same architectures made small."""

import logging
import sys
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch

from parc.cli import main
from parc.device_check import agreement, checks, peers, speed
from parc.device_check.checks import CHECKS, WORDS
from parc.device_check.random_models import ARCHITECTURES, MASK, RandomModels, random_prompts
from parc.models.backends import attention, layers, packed
from parc.models.engine import Engine
from parc.models.hardware import Hardware
from parc.training import loop

SMALL = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
AS_STRONG = {"initializer_range": 0.07}  # at this width, as 0.02 is at 768
SMALL_BY_TYPE = {
    "bert": SMALL | AS_STRONG,
    "distilbert": {"dim": 64, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "t5": {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2},
}
HALF = Hardware("cpu", "bf16")


@pytest.fixture(autouse=True)
def small_architectures(monkeypatch):
    for name, real in ARCHITECTURES.items():
        small = SMALL_BY_TYPE.get(real.model_type, SMALL)
        monkeypatch.setitem(ARCHITECTURES, name, replace(real, settings=real.settings | small))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return RandomModels(tmp_path_factory.mktemp("random"))


def only(monkeypatch, *names):
    chosen = [next(check for check in CHECKS if check.name == name) for name in names]
    monkeypatch.setattr(agreement, "CHECKS", chosen)


def command(monkeypatch, capfd, *arguments):
    monkeypatch.setattr(sys, "argv", ["parc", "check-device", *arguments])
    monkeypatch.setattr(logging.getLogger("parc"), "handlers", [])
    with pytest.raises(SystemExit) as stop:
        main()
    logging.getLogger("parc").setLevel(logging.INFO)
    return stop.value.code, "".join(capfd.readouterr())


def test_every_check_passes_on_the_cpu_in_half_precision(models):
    found = list(agreement.run_checks(HALF, models))
    assert len(found) == sum(not check.needs_cuda for check in CHECKS)
    for check, (half, full) in found:
        assert half.passed and full.error == 0, (check.title, half, full)


def across_sequences(queries, keys, **_):
    return attention.by_equal_length(queries.sum(keepdims=True), keys.sum(keepdims=True))


def without_gradients(self, x):
    return torch.nn.functional.linear(x.detach(), self.weight.to(x.dtype), self.bias.to(x.dtype)) + 0 * x[:, :1]


FAULTS = {
    "scoring": (packed, "attention", across_sequences),
    "embedding": (attention, "_by_products", lambda q, k, v: v.mean(2, keepdim=True).expand_as(q)),
    "gradients, the first token": (layers.TrainedLinear, "__call__", without_gradients),
    "fine-tuning, the first token": (loop.torch.optim.AdamW, "step", lambda self: None),
    "fine-tuning for each query": (loop.torch.optim.AdamW, "step", lambda self: None),
    "dropout": (layers, "_random_bytes", lambda like: torch.full(like.shape, 200)),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_on_the_device_is_caught(monkeypatch, models, name):
    check = next(check for check in CHECKS if check.name == name)
    expected = check.run(Engine(None, "fp32", device="cpu"), models[check.model])
    monkeypatch.setattr(*FAULTS[name])
    found = check.run(Engine(None, "bf16", device="cpu"), models[check.model])
    assert agreement.relative_error(found, expected) > check.tolerance("bf16")


class Meta(Hardware):
    batch_tokens = 2048


ON_META = [check for check in CHECKS if check.model in ("BERT", "XLM-R", "DistilBERT", "MiniLM")]


@pytest.mark.parametrize("check", [check for check in ON_META if not check.needs_cuda], ids=lambda check: check.title)
def test_no_tensor_stays_behind_on_the_cpu(monkeypatch, models, check):
    """The meta device refuses to mix with the CPU, as a GPU does. It has no values, so a check ends on reading one."""
    monkeypatch.setattr("parc.models.backends.sentence.load_file", lambda path, _: on_meta(path))
    monkeypatch.setattr(loop.torch.optim.AdamW, "step", lambda self: None)  # the fused one knows no meta device
    monkeypatch.setattr("parc.training.activations._is_finite", lambda states: True)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # nor does this
    engine = Engine(None, "fp32", device="cpu")
    engine.hardware = Meta("meta", "fp32")
    with pytest.raises((NotImplementedError, RuntimeError), match="copy out of meta|cannot be called on meta"):
        check.run(engine, models[check.model])


def on_meta(path):
    return {name: weight.to("meta") for name, weight in packed.load_file(path).items()}


def test_the_peer_is_timed_on_the_same_answers(models):
    prompts = random_prompts(checks.LENGTHS)
    given = models["BERT"], WORDS, MASK, Hardware("cpu", "fp32")
    np.testing.assert_allclose(speed.scorer(*given)(prompts), peers.transformers_scorer(*given, 4)(prompts), atol=1e-6)


def test_the_command_checks_and_times(monkeypatch, capfd):
    only(monkeypatch, "scoring", "dropout")
    monkeypatch.setattr(peers, "BLOCKS", 1)
    monkeypatch.setattr(speed, "workload_for", lambda _: speed.Workload(2, (2,), 4))
    code, printed = command(monkeypatch, capfd, "--device", "cpu", "--precision", "fp32")
    assert not code and "All 2 checks passed" in printed
    assert [line.split()[0] for line in printed.splitlines()[-2:]] == ["scoring", "fine-tuning"]


def test_a_check_that_stops_fails_the_command_and_the_others_still_run(monkeypatch, capfd):
    def broken(*_):
        raise RuntimeError("no kernel image")

    only(monkeypatch, "scoring", "dropout")
    monkeypatch.setattr(attention, "_by_products", broken)
    code, printed = command(monkeypatch, capfd, "--device", "cpu", "--precision", "bf16")
    assert code and "1 of 2 checks failed" in printed and "no kernel image" in printed and "dropout" in printed
    assert "Traceback" not in printed and "Tokens a second" not in printed


@pytest.mark.parametrize("name", ["scoring", "embedding"])
def test_nan_in_half_precision_is_not_hidden_by_fp32(monkeypatch, models, name):
    only(monkeypatch, name)
    monkeypatch.setattr(attention, "_by_products", lambda q, k, v: q * torch.nan)
    ((_, (half, full)),) = agreement.run_checks(HALF, models)
    assert "NaN" in half.failure and not half.passed and full.passed


def test_a_gpu_that_torch_cannot_use_fails_the_command(monkeypatch, capfd):
    monkeypatch.setattr("parc.cli.check_device.has_gpu_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    code, printed = command(monkeypatch, capfd)
    assert code and "cuda cannot be used" in printed and "passed" not in printed
