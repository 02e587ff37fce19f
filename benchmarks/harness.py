"""Inputs, timing and printing that all benchmarks share."""

import multiprocessing
import os
import resource
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from parc.data.catalog import catalog
from parc.data.public import read_public
from parc.data.rows import sample

# Loads what it needs, and returns the work to time.
Contender = Callable[..., Callable[[], Any]]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float  # the process's peak
    result: Any = None


@dataclass(frozen=True)
class Data:
    mirror: Path | None

    def rows(self, dataset: str, split: str, languages: Sequence[str], count: int) -> pl.DataFrame:
        """`count` rows in all, drawn evenly from the languages."""
        sets = {language: read_public(catalog(dataset)[split, language], self.mirror) for language in languages}
        return pl.concat(sample(rows, count // len(sets), f"timing {language}") for language, rows in sets.items())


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
    return Timing(min(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, result)


def timed_command(command: Sequence[object], folder: Path, **environment: str) -> Timing:
    started = time.perf_counter()
    with (folder / "output.log").open("w+") as log:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=os.environ | environment, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{command} failed:\n{(folder / 'output.log').read_text()[-3000:]}")
    return Timing(time.perf_counter() - started, usage.ru_maxrss / 1024)


def show(title: str, count: int, timings: Mapping[str, Timing], reference: str | None = None) -> None:
    """Ours comes first. `reference` names the contender whose result the others are compared with."""
    ours = next(iter(timings.values()))
    print(f"\n{title}\n  {'':38}{'a second':>10}{'ours ×':>8}{'peak MB':>9}  largest difference")
    for name, timing in timings.items():
        compared = reference and timing.result is not None
        difference = f"{np.abs(timing.result - timings[reference].result).max():.1e}" if reference and compared else ""
        ratio = timing.seconds / ours.seconds
        print(f"  {name:38}{count / timing.seconds:10.1f}{ratio:8.2f}{timing.megabytes:9.0f}  {difference}", flush=True)
