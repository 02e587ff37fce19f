"""Snakemake's lock on a folder outlives a run that is killed. One that the kernel holds does not."""

import fcntl
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

STATE = Path(".snakemake")


@cache
def clear_dead_locks() -> None:
    """Every live run holds a shared lock to its end. If there is none, Snakemake's locks are a dead run's."""
    with suppress(OSError):  # where the file system has no locks, `--unlock` is still the way
        STATE.mkdir(exist_ok=True)
        mark = os.open(STATE / "parc-runs", os.O_RDWR | os.O_CREAT, 0o666)
        with suppress(BlockingIOError):
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for lock in STATE.glob("locks/*.lock"):
                lock.unlink()
        fcntl.flock(mark, fcntl.LOCK_SH)
