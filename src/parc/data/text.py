"""When two texts or labels count as the same, and how large an input may be."""

import unicodedata
from collections.abc import Mapping, Sequence

from parc.errors import ParcError

MAX_CHARACTERS = 1_000_000
MAX_LABELS = 1_000
MAX_POOL = 5_000_000
MAX_FITTED_POOL = 500_000  # the methods that learn from the pool hold it in memory
MAX_K = 1_000
MAX_EPOCHS = 100
FORMULA = r"^[=+\-@\t\r]"  # what a spreadsheet would calculate


def require_fitting(rows: int, method: str) -> None:
    if rows > MAX_FITTED_POOL:
        raise ParcError(
            f"The pool has {rows:,} rows, and {method} takes up to {MAX_FITTED_POOL:,}. Use a sample of it."
        )


def tidy(value: str | None) -> str | None:
    """One spelling for equal texts; None for an empty one."""
    return unicodedata.normalize("NFC", value).replace("\r\n", "\n").strip() or None if value else None


def label_key(label: str) -> str:
    """Labels that differ only in case or spaces are one label."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def by_label(given: Mapping[str, str], classes: Sequence[str]) -> dict[str, str]:
    """Each class's value in `given`, however it is spelt there, or else its own name."""
    values = {label_key(label): value for label, value in given.items()}
    return {label: values.get(label_key(label), label) for label in classes}
