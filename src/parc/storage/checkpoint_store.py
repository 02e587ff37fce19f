"""Cached arrays under names that their writers choose."""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from parc.errors import ParcError
from parc.storage.arrays import Arrays, read_arrays, save_arrays
from parc.storage.cache_folder import CacheFolder, remove, remove_damaged
from parc.storage.checksums import checksum


class CheckpointStore(CacheFolder):
    """A file's checksum is part of its name, so that one rename publishes both and jobs need no locks."""

    def get(self, name: str) -> Arrays | None:
        for path in self._versions(name):
            with suppress(OSError, ParcError):  # another job may have replaced it since
                if path.name == _file_name(name, path):
                    return read_arrays(path)
                remove_damaged(path)
        return None

    def holds(self, name: str) -> bool:
        return bool(self._versions(name))

    def put(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        older = self._versions(name)
        self._write(name, partial(save_arrays, arrays), partial(_file_name, name))
        if len(self._versions(name)) > len(older):  # or else it has taken the place of one of them
            for path in older:
                remove(path)

    def drop(self, pattern: str) -> None:
        for path in self._versions(pattern):
            remove(path)

    def _versions(self, name: str) -> list[Path]:
        return self._files(f"{name}.*.safetensors")


def share_with_cache(file: Path, checkpoints: Path) -> None:
    """If a store in that folder has a file with the same content, make the two one file on the disk."""
    for twin in checkpoints.glob(f"*/*.{checksum(file)}.safetensors"):
        link = twin.with_name(f".{uuid.uuid4().hex}.tmp")
        with suppress(OSError):  # they may be on two file systems
            link.hardlink_to(file)
            link.replace(twin)


def _file_name(name: str, content: Path) -> str:
    return f"{name}.{checksum(content)}.safetensors"
