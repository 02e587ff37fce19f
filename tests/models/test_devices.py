"""Choosing a device, and running on ones that are not here: torch's answers about them are made up."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from project import POOL, spelt, write_csv

from parc import Classifier
from parc.errors import ParcError
from parc.models import driver, hardware
from parc.models.backends import attention
from parc.models.backends.batches import in_batches
from parc.models.backends.layers import Dropout
from parc.models.engine import Engine

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
MPS_FULL = "MPS backend out of memory (MPS allocated: 9.01 GiB)"
TEXTS, LABELS = spelt(0, 2, 10)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def with_devices(gpus=(), built_for=CUDA_13, mps=False):
        monkeypatch.setattr(hardware, "has_gpu_driver", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(gpus))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gpus))
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda index: gpus[index])
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: f"GPU {index}")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built_for)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    hardware.detect.cache_clear()
    yield with_devices
    hardware.detect.cache_clear()
    hardware.claim_gpu.cache_clear()


@pytest.mark.parametrize(
    "gpu, built_for, precision",
    [
        ((7, 5), CUDA_13, "fp16"),
        ((8, 9), CUDA_13, "bf16"),
        ((13, 0), CUDA_13, "bf16"),
        ((9, 0), ["sm_90a"], "bf16"),
        ((9, 4), ["gfx90a", "gfx942"], "bf16"),
    ],
)
@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_gpu_with_kernels_is_used(machine, gpu, built_for, precision, device):
    machine([gpu], built_for)
    found = Engine(None, device=device).hardware
    assert (found.kind, found.precision) == ("cuda", precision)
    assert Engine(None, device="cpu").hardware.kind == "cpu"


@pytest.mark.parametrize("gpu, built_for", [((7, 0), CUDA_13), ((12, 0), ["sm_80", "sm_90"]), ((10, 3), ["sm_100a"])])
def test_a_gpu_with_no_kernels_is_skipped_or_refused(machine, caplog, gpu, built_for):
    machine([gpu], built_for)
    assert Engine(None).hardware.kind == "cpu"
    assert "has no kernels for GPU 0" in caplog.text
    with pytest.raises(ParcError, match="has no kernels for GPU 0"):
        Engine(None, device="cuda")


def test_of_two_gpus_the_one_with_kernels_is_taken(machine):
    machine([(6, 1), (8, 6)])
    found = Engine(None).hardware
    assert (found.device, found.name, found.precision) == ("cuda:1", "GPU 1", "bf16")


@pytest.mark.parametrize("device, message", [("cuda", "cannot be used"), ("mps", "needs a Mac"), ("gpu", "Unknown")])
def test_a_device_that_is_not_there_is_refused(machine, device, message):
    machine()
    with pytest.raises(ParcError, match=message):
        Engine(None, device=device)


@pytest.mark.parametrize("device", ["auto", "mps"])
def test_a_mac_uses_mps_in_fp32(machine, device):
    machine(mps=True)
    found = Engine(None, device=device).hardware
    assert (found.device, found.precision) == ("mps", "fp32")


def test_the_cpu_is_chosen_without_torch():
    code = "import sys; from parc.models import hardware; hardware.has_gpu_driver = lambda: True\n"
    code += "print(hardware.detect('auto', 'cpu').kind, 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "cpu False\n"


@pytest.mark.parametrize("built, width, flash", [(True, 64, True), (False, 64, False), (True, 512, False)])
def test_flash_attention_is_used_only_where_it_can_run(monkeypatch, built, width, flash):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))
    monkeypatch.setattr(torch.backends.cuda, "is_flash_attention_available", lambda: built)
    monkeypatch.setattr(attention, "variable_length", lambda *_: "flash")
    lengths = np.array([2, 2])
    assert (attention.attention(lengths, lengths, torch.device("cuda"), torch.bfloat16, width) == "flash") == flash


@pytest.mark.parametrize("method", ["finetune", "neighbour-finetune"])
def test_training_needs_nothing_that_mps_lacks(bert, monkeypatch, method):
    options = {"freeze": 1} if method == "finetune" else {"retriever": bert}
    monkeypatch.setattr("torch.nn.utils.clip_grad._device_has_foreach_support", lambda *_: False)
    monkeypatch.setattr("torch.nn.utils.clip_grad._has_foreach_support", lambda *_: False)
    monkeypatch.setattr(torch.Tensor, "is_mps", True)
    monkeypatch.setattr(torch.Tensor, "random_", None)
    classifier = Classifier(method, model=bert, precision="fp32", **options).fit(TEXTS, LABELS)
    np.testing.assert_allclose(classifier.predict_proba(TEXTS[:2]).sum(1), 1, atol=1e-5)
    dropped = Dropout(lambda x: x, 0.25)(torch.ones(100_000))
    assert float((dropped == 0).float().mean()) == pytest.approx(0.25, abs=0.01)


def test_mps_running_out_of_memory_shrinks_the_batch():
    def run(chosen):
        if len(chosen) > 3:
            raise RuntimeError(MPS_FULL)
        return torch.tensor(chosen)[:, None]

    assert [at for _, values in in_batches([10] * 20, run, 1000) for at in values[:, 0]] == list(range(20))


@pytest.mark.parametrize("error", [RuntimeError(MPS_FULL), torch.OutOfMemoryError()])
@pytest.mark.parametrize("method, remedy", [("direct", "smaller model"), ("finetune", "Lower `batch`")])
def test_memory_that_cannot_suffice_is_explained(bert, monkeypatch, error, method, remedy):
    def fail(*_):
        raise error

    monkeypatch.setattr(torch.nn.functional, "layer_norm", fail)
    with pytest.raises(ParcError, match=f"ran out of memory.*{remedy}"):
        Classifier(method, model=bert).fit(TEXTS, LABELS).predict(TEXTS)


@pytest.mark.parametrize(
    "cuda, reply, expected",
    [
        ("13.0", "echo 580.65.06, 9.0", True),
        ("12.6", "echo 535.1, 7.0", True),
        (None, "echo 580.65.06, 9.0", False),
        ("13.0", "echo 535.1, 9.0", False),
        ("13.0", "echo 580.65.06, 7.0", False),
        ("13.0", "echo NVIDIA-SMI has failed; exit 9", False),
    ],
)
def test_a_gpu_is_expected_only_if_torch_can_use_it(tmp_path, monkeypatch, cuda, reply, expected):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{reply}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert driver.torch_build()["cuda"] == torch.version.cuda
    monkeypatch.setattr(driver, "torch_build", lambda: {"cuda": cuda})
    assert hardware.expects_gpu() == expected
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert not hardware.expects_gpu()


# The libraries are imported first: they ask sys.platform, not the modules, what they may use.
WITHOUT_POSIX = """
import os, sys
import filelock, platformdirs, polars, pyarrow.parquet, sklearn.linear_model, torch, torch._dynamo
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
for name in ("getuid", "geteuid", "getgid", "pread", "sched_getaffinity", "fork", "fchmod", "chown", "killpg"):
    delattr(os, name)

from parc import Classifier
from parc.cli import main
from parc.models.hardware import claim_gpu

model, folder, pool, output = sys.argv[1:]
texts, labels = ["aaa a", "zzz z"] * 4, ["a", "z"] * 4
Classifier("finetune", model=model, freeze=1).fit(texts, labels).predict(texts)
Classifier("parc-labeled", model=model, retriever=model).fit(texts, labels).predict(texts)
Classifier(retriever=model).fit(texts, labels).save(folder)
print(*Classifier.load(folder).predict(texts[:2]), claim_gpu(1), flush=True)
sys.argv[1:] = "classify", pool, "--pool", pool, "--retriever", model, "-o", output
main()
"""


def test_the_classifier_and_its_command_need_nothing_that_windows_lacks(tmp_path, bert):
    pool = write_csv(tmp_path / "pool.csv", POOL)
    command = [sys.executable, "-c", WITHOUT_POSIX, bert, tmp_path / "saved", pool, tmp_path / "out.csv"]
    done = subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("a z 0\n")
    assert "prediction" in (tmp_path / "out.csv").read_text()
