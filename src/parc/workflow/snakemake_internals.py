"""All that PARC takes from Snakemake's private interface. pyproject.toml bounds its version for this."""

import fcntl
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

lazy from snakemake.io import _IOFile

STATE = Path(".snakemake")
UNREACHABLE_RATE = 100  # jobs a second, which is Snakemake's default limit


def config_files(workflow: Any) -> list[Path]:
    """Those given with --configfile."""
    return [Path(path) for path in workflow.overwrite_configfiles or []]


def is_main_process(workflow: Any) -> bool:
    """False in the Snakemake that runs one job on a cluster's node."""
    return workflow.is_main_process


def is_dry_run(workflow: Any) -> bool:
    """This and `runs_jobs` are known once Snakemake builds its graph."""
    return workflow.dryrun


def runs_jobs(workflow: Any) -> bool:
    """False for a dry run, and for --summary, --dag and their like."""
    return workflow.executor_plugin is not None and not workflow.dryrun


def treat_as_missing(path: Path) -> None:
    """For the rest of this process."""
    _missing_paths().add(str(path))


@cache
def _missing_paths() -> set[str]:
    missing: set[str] = set()
    exists = _IOFile.exists

    async def exists_unless_missing(file: Any) -> bool:
        return str(file) not in missing and await exists(file)

    _IOFile.exists = exists_unless_missing
    return missing


def after_deleting_all_output(workflow: Any, then: Callable[[list[str], bool], None]) -> None:
    """--delete-all-output has no hook. `then` gets the jobs' outputs, and whether this is a dry run."""
    delete_output = workflow.delete_output

    def delete_more(only_temp: bool = False, dryrun: bool = False) -> None:
        delete_output(only_temp=only_temp, dryrun=dryrun)
        if not only_temp:
            then([str(output) for job in workflow.dag.jobs for output in job.output], dryrun)

    workflow.delete_output = delete_more


def cores_and_gpus(workflow: Any) -> tuple[int, int]:
    limits = workflow.resource_settings
    gpus = limits.resources["gpu"].value if "gpu" in limits.resources else 1
    return limits.cores or 1, gpus


def is_made_by_a_rule(workflow: Any, path: str) -> bool:
    return any(rule.is_producer(path) for rule in workflow.rules)


def forget_folder_listings(workflow: Any) -> None:
    """Stamps are written while Snakemake builds its graph, so it must not trust the listings that it has kept."""
    workflow.iocache.deactivate()


def drop_idle_rate_limit(workflow: Any) -> None:
    """Under a rate limit, each finished job leaves a timer that wakes the scheduler, until those fill a core."""
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and limiter.max_jobs / limiter.timespan >= UNREACHABLE_RATE:
        workflow.scheduler.job_rate_limiter = None


def is_running() -> bool:
    """Whether a run in this folder holds the lock that `clear_dead_locks` takes."""
    try:
        with (STATE / "parc-runs").open("r+b") as mark:  # NFS locks only a file that is open for writing
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@cache
def clear_dead_locks() -> None:
    """Snakemake's lock on a folder outlives a run that is killed. One that the kernel holds does not.

    Every live run holds a shared lock to its end. If there is none, Snakemake's locks are a dead run's.
    """
    with suppress(OSError):  # where the file system has no locks, `--unlock` is still the way
        STATE.mkdir(exist_ok=True)
        mark = os.open(STATE / "parc-runs", os.O_RDWR | os.O_CREAT, 0o666)
        with suppress(BlockingIOError):
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for lock in STATE.glob("locks/*.lock"):
                lock.unlink()
        fcntl.flock(mark, fcntl.LOCK_SH)
