"""A progress bar that shows only for long work, and seldom where it goes to a log."""

import logging
import sys

from tqdm import tqdm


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
