"""Run one job from its job file, and leave a record of it."""

import gc
import json
import logging
import os
import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from parc.errors import ParcError, exit_on_signals, reported
from parc.storage.checksums import is_damaged, seal, unseal
from parc.storage.files import read_json, write_text


@dataclass(frozen=True)
class Work:
    settings: dict[str, Any]
    output: Path
    record: dict[str, Any] = field(default_factory=dict)  # goes to the job's log, and on to the report
    engine: Callable[..., Any] | None = None  # to make in the place of an Engine

    def __getitem__(self, key: str) -> Any:
        return self.settings[key]


class Notices(logging.Handler):
    def __init__(self, kept: list[str]) -> None:
        super().__init__(logging.WARNING)
        self.kept = kept

    def emit(self, record: logging.LogRecord) -> None:
        if not getattr(record, "passing", False):
            self.kept.append(record.getMessage())


def run(module: str, name: str) -> None:
    """The arguments are the job file and the log."""
    exit_on_signals()
    job_file, log_file = map(Path, sys.argv[1:3])
    _limit_threads()
    gc.set_threshold(200_000)  # importing torch and building prompts make many objects, and hardly any cycles
    stage = getattr(import_module(module), name)
    started, job = time.monotonic(), read_json(job_file)
    work = Work(job["settings"], Path(job["output"]), {"stage": stage.__name__, "notices": []})
    logger = logging.getLogger("parc")
    logger.setLevel(logging.INFO)
    logger.handlers = [logging.StreamHandler(), Notices(work.record["notices"])]
    with reported():
        try:
            _check_inputs(job["inputs"])
            unseal(work.output)
            stage(work)
            if job["sealed"]:
                seal(work.output)
        except Exception as error:
            work.record["error"] = str(error)
            raise
        finally:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
            work.record.update(seconds=round(time.monotonic() - started, 3), megabytes=peak)
            with suppress(OSError):  # on a full disk, the error to show is the stage's own
                write_text(log_file, json.dumps(work.record, indent=1))
    sys.stdout.flush()
    os._exit(0)  # all is written, and taking torch apart would only cost time


def _check_inputs(paths: list[str]) -> None:
    for path in filter(is_damaged, map(Path, paths)):
        path.unlink()
        raise ParcError(f"{path} was damaged, and has been deleted. Run again to rebuild it.")


def _limit_threads() -> None:
    """Snakemake may grant more threads than there are cores, and does not tell polars or tokenizers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = str(min(cores, int(os.environ.get("OMP_NUM_THREADS", cores))))
    os.environ.update(
        dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"], threads)
    )
