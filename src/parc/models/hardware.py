"""Which device and precision to use."""

import ctypes
import logging
import os
import platform
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
lazy import torch

from parc.errors import ParcError
from parc.models.driver import driver_suits_torch, has_gpu_driver

PRECISIONS = ("auto", "fp32", "bf16", "fp16")
DEVICES = ("auto", "cpu", "cuda", "mps")
# Only CUDA has an error class for it.
OUT_OF_MEMORY = re.compile("out of memory|Invalid buffer size|can't allocate memory|not enough memory")
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
_claims: list[FileLock] = []  # held until the process ends

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hardware:
    kind: str  # cpu, cuda or mps
    precision: str
    skipped: tuple[int, ...] = ()  # GPUs that torch has no kernels for

    @property
    def device(self) -> str:
        if self.kind != "cuda":
            return self.kind
        return f"cuda:{claim_gpu(torch.cuda.device_count(), self.skipped)}"

    @property
    def batch_tokens(self) -> int:
        return {"cpu": 2048, "mps": 8192, "cuda": 131_072}[self.kind]

    @property
    def name(self) -> str:
        if self.kind == "cuda":
            first = min(set(range(torch.cuda.device_count())) - set(self.skipped))
            return torch.cuda.get_device_name(first)
        return _cpu_fact("model name") or platform.machine()


@cache
def detect(precision: str = "auto", device: str = "auto") -> Hardware:
    if precision not in PRECISIONS:
        raise ParcError(f"Unknown precision {precision!r}. Use one of: {', '.join(PRECISIONS)}.")
    if device not in DEVICES:
        raise ParcError(f"Unknown device {device!r}. Use one of: {', '.join(DEVICES)}.")
    best = {"auto": _best, "cpu": _cpu, "cuda": _cuda, "mps": _mps}[device]()
    return best if precision == "auto" else replace(best, precision=precision)


def expects_gpu() -> bool:
    """Whether the installed torch should be able to use a GPU. It is a forecast: only a job finds out."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    return has_gpu_driver() and driver_suits_torch()


@cache
def claim_gpu(count: int, skipped: tuple[int, ...] = ()) -> int:
    """A device that no other PARC process of this user holds. Snakemake's `gpu` is only a counter."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    user = os.getuid() if hasattr(os, "getuid") else ""  # on Windows, each user has a temporary folder
    usable = [index for index in range(count) if index not in skipped]
    for index in usable:
        name = visible[index].replace("/", "_") if index < len(visible) and visible[index] else index
        lock = FileLock(Path(tempfile.gettempdir()) / f"parc-{user}-{platform.node()}-gpu{name}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        _claims.append(lock)
        return index
    return usable[os.getpid() % len(usable)]


@cache
def keep_freed_memory() -> None:
    """glibc hands large blocks back at once, so that every layer would page its activations in anew."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 256 << 20)


def is_out_of_memory(error: RuntimeError) -> bool:
    return type(error).__name__ == "OutOfMemoryError" or bool(OUT_OF_MEMORY.search(str(error)))


@contextmanager
def memory_explained(model: str, remedy: str = "Choose a smaller model") -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise ParcError(
            f"The device ran out of memory for {model}. {remedy}, close other programs, or choose another device."
        ) from None


def _best() -> Hardware:
    if sys.platform == "linux" and not has_gpu_driver():
        return _cpu()
    if torch.cuda.is_available():
        try:
            return _cuda()
        except ParcError as error:
            log.warning("Going on without the GPU. %s", error)
    if torch.backends.mps.is_available():
        return _mps()
    return _cpu()


def _cpu() -> Hardware:
    return Hardware("cpu", "bf16" if cpu_has_bf16() else "fp32")


def _mps() -> Hardware:
    if not torch.backends.mps.is_available():
        raise ParcError("The device mps needs a Mac with Apple silicon, and torch finds none. Use auto or cpu.")
    return Hardware("mps", "fp32")


def _cuda() -> Hardware:
    if not torch.cuda.is_available():
        if torch.backends.cuda.is_built():
            raise ParcError(
                f"The device cuda cannot be used: torch {torch.__version__} finds no GPU with a driver that it "
                "supports. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use auto or cpu."
            )
        raise ParcError(
            f"The device cuda cannot be used: torch {torch.__version__} was built without CUDA. "
            "Install a build that has it, or use auto or cpu."
        )
    capabilities = [torch.cuda.get_device_capability(index) for index in range(torch.cuda.device_count())]
    built_for = torch.cuda.get_arch_list()
    skipped = tuple(index for index, one in enumerate(capabilities) if not _has_kernels(one, built_for))
    usable = [one for index, one in enumerate(capabilities) if index not in skipped]
    if not usable:
        major, minor = capabilities[0]
        raise ParcError(
            f"torch {torch.__version__} has no kernels for {torch.cuda.get_device_name(0)} (sm_{major}{minor}), only "
            f"for {', '.join(built_for)}. Install a build of torch for this GPU, or set the device to cpu."
        )
    return Hardware("cuda", "bf16" if min(usable) >= (8, 0) else "fp16", skipped)


def _has_kernels(capability: tuple[int, int], built_for: list[str]) -> bool:
    """Machine code (sm) runs on later GPUs of its generation, PTX (compute) on all later ones, and `a` code on one."""
    targets = re.findall(r"(sm|compute)_(\d+)(\d)([af]?)", " ".join(built_for))
    if not targets:  # ROCm, whose names say less
        return True
    for kind, major, minor, suffix in targets:
        target = int(major), int(minor)
        if suffix == "a":
            runs = capability == target
        elif kind == "sm" or suffix == "f":
            runs = capability >= target and capability[0] == target[0]
        else:
            runs = capability >= target
        if runs:
            return True
    return False


def cpu_has_bf16() -> bool:
    cap = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    allowed = cap in ("ALL", "DEFAULT") or any(word in cap for word in ("BF16", "FP16", "AMX", "AVX10"))
    return allowed and "avx512_bf16" in _cpu_fact("flags")


def _cpu_fact(name: str) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text("utf-8").splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), "")
