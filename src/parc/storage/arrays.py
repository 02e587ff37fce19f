"""Named arrays in safetensors files, and a folder of such files that notices damage."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from parc.errors import ParcError
from parc.storage.files import atomic, digest_files
from parc.storage.permissions import make_store

FORMAT = 1

Arrays = dict[str, np.ndarray]

log = logging.getLogger(__name__)


def as_array(text: str) -> np.ndarray:
    return np.frombuffer(bytearray(text.encode()), np.uint8)


def write_arrays(arrays: Mapping[str, np.ndarray], path: Path, mode: int | None = None) -> None:
    with atomic(path, mode=mode) as temporary:
        _save(arrays, temporary)


def read_arrays(path: str | Path) -> Arrays:
    try:
        arrays = load_file(path)
    except (SafetensorError, TypeError) as error:
        raise ParcError(f"{path} is damaged, or not ours ({error}). Delete it, and run again.") from None
    if arrays.pop("format", FORMAT) > FORMAT:
        raise ParcError(f"{path} was written by a later version of PARC. Upgrade to read it.")
    return arrays


def _save(arrays: Mapping[str, np.ndarray], path: Path) -> None:
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    try:
        save_file(contiguous | {"format": np.array(FORMAT)}, path)
    except SafetensorError as error:
        raise OSError(None, str(error), str(path.parent)) from None


class CheckpointStore:
    """Files under names that their writers choose. Each ends in a digest of its content, which is checked."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def get(self, name: str) -> Arrays | None:
        for path in self._files(name):
            with suppress(OSError, ParcError):  # another job may have replaced it since
                if path.suffixes[-2] == f".{digest_files([path])}":
                    return read_arrays(path)
                log.warning("The checkpoint %s is damaged; it will be computed again.", path)
                path.unlink()
        return None

    def holds(self, name: str) -> bool:
        return bool(self._files(name))

    def put(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        if self.folder is None:
            return

        def with_digest(written: Path) -> str:
            return f"{name}.{digest_files([written])}.safetensors"

        older = self._files(name)
        try:
            with atomic(self.folder / name, with_digest, make_store(self.folder)) as path:
                _save(arrays, path)
        except OSError as error:
            log.warning("Cannot write to the cache in %s (%s); going on without it.", self.folder, error)
            self.folder = None
        else:
            _remove(older if len(self._files(name)) > len(older) else [])

    def drop(self, name: str) -> None:
        _remove(self._files(name))

    def _files(self, name: str) -> list[Path]:
        return sorted(self.folder.glob(f"{name}.*.safetensors")) if self.folder else []


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
