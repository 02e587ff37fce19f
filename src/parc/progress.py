"""A progress bar that shows only for long work, and seldom where it goes to a log."""

import logging
import sys

from tqdm import tqdm


def progress(what: str, total: int, done: int = 0) -> tqdm:
    quiet, interval = not logging.getLogger("parc").isEnabledFor(logging.INFO), 0.2 if sys.stderr.isatty() else 15
    return tqdm(desc=what, total=total, initial=done, delay=3, mininterval=interval, leave=False, disable=quiet)
