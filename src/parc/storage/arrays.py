"""Named arrays in safetensors files."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from parc.errors import ParcError
from parc.storage.files import atomic

FORMAT = 1

Arrays = dict[str, np.ndarray]
VectorBatches = Iterable[tuple[np.ndarray, np.ndarray]]  # some positions in what was asked for, and their vectors


def as_array(text: str) -> np.ndarray:
    return np.frombuffer(bytearray(text.encode()), np.uint8)


def json_as_array(value: Any) -> np.ndarray:
    return as_array(json.dumps(value, ensure_ascii=False))


def json_in(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def with_prefix(arrays: Arrays, prefix: str) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def prefixed(arrays: Arrays, prefix: str) -> Arrays:
    """Those whose names have the prefix, without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def write_arrays(arrays: Mapping[str, np.ndarray], path: Path, mode: int | None = None) -> None:
    with atomic(path, mode=mode) as temporary:
        save_arrays(arrays, temporary)


def read_arrays(path: str | Path) -> Arrays:
    try:
        arrays = load_file(path)
    except (SafetensorError, TypeError) as error:
        raise ParcError(f"{path} is damaged, or not ours ({error}). Delete it, and run again.") from None
    if arrays.pop("format", FORMAT) > FORMAT:
        raise ParcError(f"{path} was written by a later version of PARC. Upgrade to read it.")
    return arrays


def save_arrays(arrays: Mapping[str, np.ndarray], path: Path) -> None:
    """In place. `write_arrays` is the atomic way."""
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    try:
        save_file(contiguous | {"format": np.array(FORMAT)}, path)
    except SafetensorError as error:
        raise OSError(None, str(error), str(path.parent)) from None
