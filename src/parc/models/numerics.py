"""What keeps a cache from serving the results of other code.

The golden tests pin the outputs of each version below, and `RECORDED` has the digests of the code that last passed
them. Any other code adds its digest to its cache keys, so an edit takes effect at once, while a release whose outputs
are the same keeps every cache. `python tests/record_numerics.py` runs those tests and records the digests.
"""

from functools import cache

from parc.storage.code_digest import code_digest
from parc.storage.places import PACKAGE

# Raise one when its golden tests say that outputs have moved.
NUMERICS = 1  # of the forward path, and so of everything
TRAINING_NUMERICS = 1

RECORDED = {
    "forward": "3fc6d1b560d57749",
    "training": "8901d46fc9540615",
}

SOURCES = {
    "forward": ["models/**/*.py"],
    "training": ["training/**/*.py", "tasks/**/*_head.py"],
}
DECIDE_NO_CACHED_VALUE = [
    "models/backends/seq2seq.py",
    "models/driver.py",
    "models/hub/copies.py",
    "models/hub/downloads.py",
    "models/numerics.py",
    "models/pace.py",
    "models/prefixes.py",
    "training/export.py",
]


@cache
def current_digest(code: str) -> str:
    names = {path.relative_to(PACKAGE).as_posix() for pattern in SOURCES[code] for path in PACKAGE.glob(pattern)}
    names -= set(DECIDE_NO_CACHED_VALUE)
    modules = [PACKAGE / name for name in sorted(names)]
    return code_digest(path for path in modules if not path.name.startswith("."))  # an editor's, or macOS's


def forward_scope() -> list[str]:
    """What every cache scope has beside `NUMERICS`."""
    return _edits("forward")


def training_scope() -> list[str]:
    """What the scope of anything that is trained has beside that. Empty for the first version, as recorded."""
    scope = _edits("training")
    if TRAINING_NUMERICS > 1:
        scope.append(f"training {TRAINING_NUMERICS}")
    return scope


def _edits(code: str) -> list[str]:
    if current_digest(code) == RECORDED[code]:
        return []
    return [f"{code} code {current_digest(code)}"]
