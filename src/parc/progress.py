"""A progress bar that shows only for long work, and seldom where it goes to a log."""

import logging
import sys
import threading

from tqdm import tqdm

# Its own lock is one between processes, which starts a process to watch it, and is reported as leaked when a job ends.
tqdm.set_lock(threading.RLock())


def progress(what: str, total: int, done: int = 0) -> tqdm:
    is_terminal = sys.stderr.isatty()
    is_quiet = not logging.getLogger("parc").isEnabledFor(logging.INFO)
    return tqdm(
        desc=what,
        total=total,
        initial=done,
        delay=3,
        mininterval=0.2 if is_terminal else 15,
        position=None if is_terminal else 0,  # or one bar within another would write cursor codes to a log
        leave=False,
        disable=is_quiet,
    )
