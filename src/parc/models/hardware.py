"""Which device and precision to use."""

import ctypes
import os
import platform
import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from parc.errors import ParcError

PRECISIONS = ("auto", "fp32", "bf16", "fp16")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
_claims: list[FileLock] = []  # held until the process ends


@dataclass(frozen=True)
class Hardware:
    kind: str  # cpu, cuda or mps
    precision: str

    @property
    def device(self) -> str:
        if self.kind != "cuda":
            return self.kind
        import torch

        return f"cuda:{claim_gpu(torch.cuda.device_count())}"

    @property
    def batch_tokens(self) -> int:
        return {"cpu": 2048, "mps": 8192, "cuda": 131_072}[self.kind]

    @property
    def name(self) -> str:
        if self.kind == "cuda":
            import torch

            return torch.cuda.get_device_name(0)
        return _cpu_fact("model name") or platform.machine()


@cache
def detect(precision: str = "auto") -> Hardware:
    if precision not in PRECISIONS:
        raise ParcError(f"Unknown precision {precision!r}. Use one of: {', '.join(PRECISIONS)}.")
    kind, best = _accelerator() or ("cpu", "bf16" if cpu_has_bf16() else "fp32")
    return Hardware(kind, best if precision == "auto" else precision)


@cache
def claim_gpu(count: int) -> int:
    """A device that no other PARC process of this user holds. Snakemake's `gpu` is only a counter."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    for index in range(count):
        name = visible[index].replace("/", "_") if index < len(visible) and visible[index] else index
        lock = FileLock(Path(tempfile.gettempdir()) / f"parc-{os.getuid()}-{platform.node()}-gpu{name}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        _claims.append(lock)
        return index
    return os.getpid() % count


@cache
def keep_freed_memory() -> None:
    """glibc hands large blocks back at once, so that every layer would page its activations in anew."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 256 << 20)


def has_gpu_driver() -> bool:
    """Known without the second that importing torch takes."""
    return bool(shutil.which("nvidia-smi")) or any(Path("/dev", name).exists() for name in ("nvidiactl", "kfd", "dxg"))


def _accelerator() -> tuple[str, str] | None:
    if sys.platform == "linux" and not has_gpu_driver():
        return None
    import torch

    if torch.cuda.is_available():
        return "cuda", "bf16" if torch.cuda.get_device_capability()[0] >= 8 else "fp16"
    return ("mps", "fp32") if torch.backends.mps.is_available() else None


def cpu_has_bf16() -> bool:
    cap = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    allowed = cap in ("ALL", "DEFAULT") or any(word in cap for word in ("BF16", "FP16", "AMX", "AVX10"))
    return allowed and "avx512_bf16" in _cpu_fact("flags")


def _cpu_fact(name: str) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text("utf-8").splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), "")
