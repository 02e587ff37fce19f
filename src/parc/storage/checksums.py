"""Checksums, by which damage to a job's output, a checkpoint or a downloaded model is noticed."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from parc.storage.files import digest_files, write_text


def checksum(path: Path) -> str:
    return digest_files([path])


def damaged_files(checksums: Mapping[Path, str], record: Path, thorough: bool) -> list[Path]:
    """The files that have lost their checksums. `record` is where those are written down.

    Its time is when the files were last found whole. Unless `thorough`, only those touched since then are read.
    """
    suspects = list(checksums)
    if not thorough:
        last_checked = record.stat().st_mtime_ns
        suspects = [path for path in suspects if _last_change(path) >= last_checked]
    damaged = [path for path in suspects if checksum(path) != checksums[path]]
    if suspects and not damaged:
        with suppress(OSError):  # it may be read-only
            record.touch()
    return damaged


def record_checksum(path: Path) -> None:
    write_text(_record_of(path), checksum(path))


def forget_checksum(path: Path) -> None:
    _record_of(path).unlink(missing_ok=True)


def delete_with_checksum(path: Path) -> None:
    path.unlink()
    forget_checksum(path)


def is_damaged(path: Path, thorough: bool = True) -> bool:
    """False for a file that is missing, or whose checksum was not recorded."""
    record = _record_of(path)
    try:
        recorded = record.read_bytes().decode(errors="replace")
        return bool(damaged_files({path: recorded}, record, thorough))
    except FileNotFoundError, NotADirectoryError:
        return False


def _record_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.digest")


def _last_change(path: Path) -> int:
    status = path.stat()
    return max(status.st_ctime_ns, status.st_mtime_ns)  # on Windows, the first is when the file was made
