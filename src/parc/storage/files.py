"""Files that appear whole or not at all, and digests of content."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from parc.storage.permissions import copy_permissions, set_mode


@contextmanager
def atomic(path: Path, name_of: Callable[[Path], str] | None = None, mode: int | None = None) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path`, or a name beside it, if the block succeeds.

    A file that is replaced hands on its permissions. A new one gets `mode`, or else the usual ones.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        replaces = path.exists()
        temporary.touch(0o600 if replaces or mode is not None else 0o666)
        usual_mode = temporary.stat().st_mode
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if replaces:
            copy_permissions(path, temporary)
        else:
            set_mode(temporary, usual_mode if mode is None else mode)
        temporary.replace(path.with_name(name_of(temporary)) if name_of else path)
    except OSError as error:
        if error.filename in (None, str(temporary)):  # name the file that the user knows
            raise OSError(error.errno, error.strerror or str(error), str(path)) from None
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: Path, text: str, mode: int | None = None) -> None:
    with atomic(path, mode=mode) as temporary:
        temporary.write_text(text, encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:16]


def digest_files(paths: Iterable[Path]) -> str:
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(digests)
