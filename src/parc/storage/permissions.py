"""Who may read what PARC stores. Caches and saved classifiers hold or encode users' text."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

PRIVATE_FOLDER = 0o700


def make_store(folder: Path) -> int:
    """Make the folder if need be, and return the mode for files in it."""
    for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
        missing.mkdir(PRIVATE_FOLDER, exist_ok=True)
        set_mode(missing, _mode_inside(missing.parent))
    return _mode_inside(folder) & 0o666


def withdraw_from_others(folder: Path) -> None:
    """Close a store that is more open than its place allows."""
    with suppress(OSError):
        mode = stat.S_IMODE(folder.stat().st_mode)
        if mode & stat.S_IROTH and not mode & stat.S_ISGID and _is_personal(folder.resolve()):
            folder.chmod(mode & _mode_inside(folder.parent))


def mode_of_copy(originals: Iterable[Path]) -> int:
    """For a new file with text from these: the usual mode, less what any of them withholds."""
    umask = os.umask(0o077)
    os.umask(umask)
    mode = 0o666 & ~umask
    for original in originals:
        readers = original.stat().st_mode
        if not readers & stat.S_IRGRP:
            mode &= ~stat.S_IRWXG
        if not readers & stat.S_IROTH:
            mode &= ~stat.S_IRWXO
    return mode


def is_read_only(path: Path) -> bool:
    """Renaming a file over it would succeed all the same."""
    return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def copy_permissions(original: Path, replacement: Path) -> None:
    with suppress(OSError):  # some file systems have none
        if hasattr(os, "chown"):
            facts = original.stat()
            os.chown(replacement, facts.st_uid if os.geteuid() == 0 else -1, facts.st_gid)
    with suppress(OSError):
        shutil.copystat(original, replacement)  # with any access control list
        os.utime(replacement)


def set_mode(path: Path, mode: int) -> None:
    with suppress(OSError):  # some file systems have none
        path.chmod(stat.S_IMODE(mode))


def _mode_inside(folder: Path) -> int:
    """A shared folder hands on its own mode. In a home or a temporary folder, others get nothing."""
    mode = stat.S_IMODE(folder.stat().st_mode)
    if not _is_personal(folder.resolve()):
        return mode | PRIVATE_FOLDER
    is_for_a_group = mode & (stat.S_ISGID | stat.S_IWGRP) and not mode & stat.S_ISVTX
    if is_for_a_group:
        return (mode & ~stat.S_IRWXO) | PRIVATE_FOLDER
    return PRIVATE_FOLDER


def _is_personal(folder: Path) -> bool:
    personal = {Path.home().resolve(), Path(tempfile.gettempdir()).resolve()}
    anyones = stat.S_ISVTX | stat.S_IWOTH  # as /tmp is
    return any(path in personal or path.stat().st_mode & anyones == anyones for path in (folder, *folder.parents))
