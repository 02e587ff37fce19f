"""The one error that users are meant to see."""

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
