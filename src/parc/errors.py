"""The one error that users are meant to see, and how a process of ours ends."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class ParcError(ValueError):
    """Something the user can put right. The message names the place, the value and the remedy."""


@contextmanager
def reported() -> Iterator[None]:
    """At a process's edge: print an expected error, or a failure of the file system, as one message and exit."""
    try:
        yield
    except ParcError as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}", file=sys.stderr)
        raise SystemExit(1) from None


def exit_on_signals() -> None:
    """Make Ctrl-C, `kill` and a closed terminal an ordinary exit, which removes temporary files and prints nothing."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, lambda received, _: sys.exit(128 + received))
