"""A folder of the cache. All in it can be computed again, so no fault of it stops a run."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from parc.storage.files import atomic
from parc.storage.permissions import make_store

log = logging.getLogger(__name__)


class CacheFolder:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, nothing is found and nothing is kept."""
        self.folder = folder

    def write_text(self, name: str, text: str) -> None:
        def save(path: Path) -> None:
            path.write_text(text, encoding="utf-8")

        self._write(name, save)

    def _files(self, pattern: str) -> list[Path]:
        if self.folder is None:
            return []
        return sorted(self.folder.glob(pattern))

    def _write(self, name: str, save: Callable[[Path], None], name_of: Callable[[Path], str] | None = None) -> None:
        """`name_of` names the file by its content instead. After a failure, `folder` is None."""
        if self.folder is None:
            return
        try:
            with atomic(self.folder / name, name_of, make_store(self.folder)) as temporary:
                save(temporary)
        except OSError as error:
            log.warning("Cannot write to the cache in %s (%s); going on without it.", self.folder, error)
            self.folder = None


def remove(path: Path) -> None:
    with suppress(OSError):  # another job may have been first, or the cache may be read-only
        path.unlink()


def remove_damaged(path: Path) -> None:
    log.warning("The cache file %s is damaged; what it held will be computed again.", path)
    remove(path)
