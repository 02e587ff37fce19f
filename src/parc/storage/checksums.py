"""A digest beside each job's output, so that damage to it is noticed."""

from contextlib import suppress
from pathlib import Path

from parc.storage.files import digest_files, write_text


def _seal_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.digest")


def seal(path: Path) -> None:
    write_text(_seal_of(path), digest_files([path]))


def unseal(path: Path) -> None:
    _seal_of(path).unlink(missing_ok=True)


def is_damaged(path: Path, thorough: bool = True) -> bool:
    """Unless `thorough`, a file is read only if something has touched it since it was last found whole."""
    mark = _seal_of(path)
    try:
        if not thorough and path.stat().st_ctime_ns < mark.stat().st_mtime_ns:
            return False
        if mark.read_bytes() != digest_files([path]).encode():
            return True
    except (FileNotFoundError, NotADirectoryError):
        return False
    with suppress(OSError):  # results may be read-only
        mark.touch()
    return False
