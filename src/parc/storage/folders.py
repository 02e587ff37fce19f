"""Folders that appear whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `folder` if the block succeeds."""
    temporary = folder.with_name(f".{uuid.uuid4().hex}.tmp")
    replaced = temporary.with_suffix(".old")
    temporary.mkdir(parents=True)
    try:
        yield temporary
        if folder.exists():  # a folder cannot be renamed over one that holds files
            shutil.copymode(folder, temporary)
            folder.rename(replaced)
        temporary.rename(folder)
    finally:
        if replaced.exists() and not folder.exists():
            replaced.rename(folder)
        shutil.rmtree(temporary, ignore_errors=True)
        shutil.rmtree(replaced, ignore_errors=True)
