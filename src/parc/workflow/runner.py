"""Run one job from its stamp, and leave a record of it."""

import gc
import json
import logging
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

from parc.errors import ParcError, exit_on_signals, reported
from parc.storage.checksums import checksum, delete_with_checksum, forget_checksum, is_damaged, record_checksum
from parc.storage.files import write_text
from parc.workflow import paths
from parc.workflow.settings.base import Runtime
from parc.workflow.stages.job import Job
from parc.workflow.stamps import Stamp, delete_other_stamps, read_stamp

log = logging.getLogger(__name__)


class Notices(logging.Handler):
    """Keeps the warnings that the report should show."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if not getattr(record, "transient", False):
            self.messages.append(record.getMessage())


def main() -> None:
    """The arguments are the stage, the stamp and the outputs."""
    exit_on_signals()
    _limit_threads()
    gc.set_threshold(200_000)  # importing torch and building prompts make many objects, and hardly any cycles
    logger = logging.getLogger("parc")
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler())
    stage, stamp, *outputs = sys.argv[1:]
    with reported():
        run_job(stage, Path(stamp), outputs)
    sys.stdout.flush()
    os._exit(0)  # all is written, and taking torch apart would only cost time


def load_stage(stage: str, stamp: Path) -> tuple[Callable[[Any, Job], None], Stamp[Any]]:
    """The stage's function, and the stamp with its settings in the class that the function takes."""
    run = import_module(f"parc.workflow.stages.{stage}").run
    return run, read_stamp(stamp, get_type_hints(run)["settings"])


def run_job(stage: str, stamp_path: Path, outputs: Sequence[str]) -> None:
    run, stamp = load_stage(stage, stamp_path)
    job = Job([Path(output) for output in outputs], stamp.runtime or Runtime())
    checksummed = [Path(output) for output in outputs if paths.has_checksum(output)]
    with _recorded(stamp, job, outputs[0] if outputs else stamp.rule):
        _check_inputs(stamp)
        _check_files(stamp)
        _check_models(stamp, job)
        delete_other_stamps(stamp_path)
        for output in checksummed:
            forget_checksum(output)
        run(stamp.settings, job)
        _check_files(stamp)
        for output in checksummed:
            record_checksum(output)
        delete_other_stamps(stamp_path)  # a dry run may have written one meanwhile


@contextmanager
def _recorded(stamp: Stamp[Any], job: Job, name: str) -> Iterator[None]:
    started = time.monotonic()
    notices = Notices()
    logging.getLogger("parc").addHandler(notices)
    record: dict[str, Any] = {"stage": stamp.rule, "notices": notices.messages, "inputs": _inputs(stamp)}
    record |= {"files": stamp.files, "model_names": stamp.settings.models}
    try:
        yield
        if stamp.settings.runs_model:
            record |= job.model_work() | {"models": list(stamp.models.values())}
            log.info("%s: %s", name, ", ".join(f"{count:,} {what}" for what, count in record["counts"].items()))
    except Exception as error:
        record["error"] = str(error)
        raise
    finally:
        logging.getLogger("parc").removeHandler(notices)
        record |= {"seconds": round(time.monotonic() - started, 3), "megabytes": _peak_megabytes()}
        with suppress(OSError):  # on a full disk, the error to show is the stage's own
            write_text(paths.record(name), json.dumps(record, indent=1))


def _inputs(stamp: Stamp[Any]) -> list[str]:
    return [path for inputs in stamp.inputs.values() for path in inputs]


def _check_inputs(stamp: Stamp[Any]) -> None:
    for path in map(Path, _inputs(stamp)):
        if is_damaged(path):
            delete_with_checksum(path)
            raise ParcError(f"{path} was damaged, and has been deleted. Run again to rebuild it.")


def _check_files(stamp: Stamp[Any]) -> None:
    for path, planned in stamp.files.items():
        if checksum(Path(path)) != planned:
            raise ParcError(f"{path} has changed since this run was planned. Run again.")


def _check_models(stamp: Stamp[Any], job: Job) -> None:
    for name, planned in stamp.models.items():
        if job.engine.model(name).identity != planned:
            raise ParcError(f"The model {name} has changed since this run was planned. Run again.")


def _peak_megabytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // 2**20 if sys.platform == "darwin" else peak // 2**10


def _limit_threads() -> None:
    """Snakemake may grant more threads than there are cores, and does not tell polars or tokenizers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = min(cores, int(os.environ.get("OMP_NUM_THREADS", cores)))
    for library in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"):
        os.environ[library] = str(threads)
