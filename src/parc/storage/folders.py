"""Folders, and sets of files in a folder, that appear whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parc.storage.permissions import copy_permissions, set_mode

MOVING = ".moving"  # holds the files that are complete, and not yet in their places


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


@contextmanager
def replacing_files(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files replace those of their names in `folder`. Any others there stay.

    One rename commits them all. So a reader that asks `current_file` finds the old set or the new, even after a kill.
    """
    _move_in(folder)
    with atomic_folder(folder / MOVING) as staged:
        set_mode(staged, folder.stat().st_mode)
        yield staged
        for path in staged.iterdir():
            if (folder / path.name).exists():
                copy_permissions(folder / path.name, path)
    _move_in(folder)


def current_file(folder: Path, name: str) -> Path:
    waiting = folder / MOVING / name
    return waiting if waiting.exists() else folder / name


def _move_in(folder: Path) -> None:
    if (folder / MOVING).is_dir():
        for path in list((folder / MOVING).iterdir()):
            path.replace(folder / path.name)
        (folder / MOVING).rmdir()
