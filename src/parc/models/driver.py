"""What can be known of the GPUs without the seconds that importing torch takes."""

import os
import runpy
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path
from typing import Any

OLDEST_DRIVERS = {12: 525, 13: 580}  # by CUDA's major version
TURING_ONWARDS = (12, 8)  # from this version of CUDA, torch's wheels have no kernels for older GPUs
TURING = (7, 5)


def has_gpu_driver() -> bool:
    return bool(shutil.which("nvidia-smi")) or any(Path("/dev", name).exists() for name in ("nvidiactl", "kfd", "dxg"))


def driver_suits_torch() -> bool:
    """Whether the installed torch has kernels for a GPU here, and supports its driver."""
    build = torch_build()
    if build.get("hip"):
        return os.access("/dev/kfd", os.W_OK)
    if not build.get("cuda"):
        return False
    cuda = _version(build["cuda"])
    for driver, capability in _nvidia_gpus():
        has_kernels = cuda < TURING_ONWARDS or capability >= TURING
        if has_kernels and driver[0] >= OLDEST_DRIVERS.get(cuda[0], 0):
            return True
    return False


def torch_build() -> dict[str, Any]:
    """What `torch.version` holds."""
    package = find_spec("torch")
    if package is None or package.origin is None:
        return {}
    return runpy.run_path(str(Path(package.origin).with_name("version.py")))


def _nvidia_gpus() -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Each one's driver version and compute capability."""
    command = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        reply = subprocess.run(command, capture_output=True, text=True, check=True, timeout=10)
        rows = [line.split(",") for line in reply.stdout.splitlines()]
        return [(_version(driver), _version(capability)) for driver, capability in rows]
    except OSError, subprocess.SubprocessError, ValueError:
        return []


def _version(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in text.split("."))
