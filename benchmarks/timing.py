"""Timing and printing. Like the model layer, this needs nothing that a bare GPU machine lacks."""

import multiprocessing
import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Work = Callable[[], Any]
Contender = Callable[..., Work]  # loads what it needs, and returns the work to time


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float  # the process's peak
    result: Any = None


def timed(contender: Contender, *arguments: Any, repeats: int = 1) -> Timing:
    """The best of some runs, in a process of its own so that its memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_timed, contender, arguments, repeats).result()


def _timed(contender: Contender, arguments: Sequence[Any], repeats: int) -> Timing:
    work, seconds = contender(*arguments), []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    # getrusage's peak would start at the parent's size.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return Timing(min(seconds), int(peak) / 1024, result)


def timed_command(command: Sequence[object], folder: Path, **environment: str) -> Timing:
    """The result is what it printed. Its peak is that of its largest process."""
    started, log = time.perf_counter(), folder / "output.log"
    with log.open("w") as file:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=os.environ | environment, stdout=file, stderr=file
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed:\n{log.read_text()[-3000:]}")
    return Timing(time.perf_counter() - started, usage.ru_maxrss / 1024, log.read_text())


def largest_difference(ours: np.ndarray, theirs: np.ndarray) -> str:
    return f"within {np.abs(ours - theirs).max():.1e}"


def share_equal(ours: np.ndarray, theirs: np.ndarray) -> str:
    return f"{np.mean(ours == theirs):.2%} equal"


def show(
    title: str,
    count: int,
    timings: Mapping[str, Timing],
    reference: str | None = None,
    compare: Callable[[Any, Any], str] = largest_difference,
) -> None:
    """Ours comes first. `reference` names the contender whose result the others are compared with."""
    ours = next(iter(timings.values()))
    print(f"\n{title}\n  {'':38}{'seconds':>9}{'a second':>11}{'ours ×':>8}{'peak MB':>9}  agreement")
    for name, timing in timings.items():
        agreement = compare(timing.result, timings[reference].result) if reference and timing.result is not None else ""
        speeds = f"{timing.seconds:9.2f}{count / timing.seconds:11.1f}{timing.seconds / ours.seconds:8.2f}"
        print(f"  {name:38}{speeds}{timing.megabytes:9.0f}  {agreement}", flush=True)
