"""Vectors keyed by content, in immutable Parquet parts.

A part is renamed into place and never changed, so jobs share a folder without locks, on a network file system too.
Two jobs that compute the same key at once only waste that work.
"""

import hashlib
import logging
import os
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from parc.progress import progress
from parc.storage.files import atomic, digest
from parc.storage.permissions import make_store

FORMAT = 1
KEY = np.dtype("S16")
PLACE = np.dtype([("part", np.int32), ("row", np.int32)])
PART_BYTES = 16 << 20
RUN_KEYS = 1 << 15  # a longer run is left alone, as merging it would take several times its memory
PART_SECONDS = 30  # the most work that a kill can lose
AGREEMENT = 0.05  # the share of a vector's length by which another batch or device may move it

log = logging.getLogger(__name__)

# Takes the positions of the missing keys; yields positions within that array, and their vectors.
Compute = Callable[[np.ndarray], Iterable[tuple[np.ndarray, np.ndarray]]]


def keys_of(contents: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join([hashlib.sha256(content).digest()[:16] for content in contents]), KEY)


class Cache:
    """The vectors of one `kind` that share a `scope`: everything, bar the key, that decides their values."""

    def __init__(
        self, root: Path | None, kind: str, scope: Sequence[object], fewest: int = 1, doubt_before: float = 0
    ) -> None:
        """The parts that were written before the time `doubt_before` are `doubted`, until `audit` has tried them."""
        self.folder = root / kind / digest([FORMAT, *scope]) if root else None
        self.kind, self.fewest = kind, fewest
        self.counts: Counter[str] = Counter()
        self.seconds = 0.0  # spent computing, once the model is loaded
        self._parts: list[Path] = []
        self._runs: list[tuple[np.ndarray, np.ndarray]] = []  # sorted keys, and their places
        for part in sorted(self.folder.glob("*.parquet")) if self.folder else []:
            if (keys := self._keys(part)) is not None:
                self._index(part, keys)
        self.doubted: set[int] = set()
        if doubt_before:
            self.doubted = {number for number, part in enumerate(self._parts) if _written(part) < doubt_before}

    def fetch(self, keys: np.ndarray, compute: Compute) -> np.ndarray:
        """One float32 vector a key. Each distinct key that is not stored is computed once."""
        unique, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        values = np.empty((len(unique), 0), np.float32)
        missing = np.ones(len(unique), bool)

        def fill(batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
            nonlocal values
            for positions, vectors in batches:
                if not values.size:
                    values = np.empty((len(unique), vectors.shape[1]), np.float32)
                values[positions], missing[positions] = vectors, False

        fill(self._stored(unique))
        todo = np.flatnonzero(missing)
        self.counts.update(cached=len(unique) - len(todo), computed=len(todo))
        if len(todo):
            batches, started = compute(first[todo]), time.monotonic()
            fill(self._keep(unique, ((todo[done], vectors) for done, vectors in batches), len(todo)))
            self.seconds += time.monotonic() - started
        return values[inverse]

    def audit(self, keys: np.ndarray, compute: Compute) -> None:
        """Compute the first of `keys` that each doubted part holds, and delete the parts that disagree."""
        parts, first = np.unique(self._locate(keys)["part"], return_index=True)
        tried = np.isin(parts, list(self.doubted))
        parts = parts[tried]
        first = first[tried]
        if not len(parts):
            return
        for positions, vectors in compute(first):
            for at, vector in zip(positions, vectors, strict=True):
                self._settle(int(parts[at]), keys[first[at : at + 1]], vector)
        self.audit(keys, compute)  # a deleted part may have hidden another that holds the same keys

    def _settle(self, part: int, key: np.ndarray, expected: np.ndarray) -> None:
        self.doubted.remove(part)
        row = self._locate(key)["row"][0]
        values = self._values(self._parts[part])
        if values is not None and _agree(values[row], expected):
            with suppress(OSError):
                os.utime(self._parts[part])  # so that no later job doubts it
        else:
            log.warning("The cache part %s came from an incomplete model; it is computed again.", self._parts[part])
            self._discard(part)

    def offer(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        """Store vectors that came as a by-product, where they are new."""
        new = np.flatnonzero(~self.holds(keys))
        rows = max(1, PART_BYTES // max(1, vectors[:1].nbytes))
        for start in range(0, len(new) if len(new) >= self.fewest else 0, rows):
            self._write([(keys[new[start : start + rows]], vectors[new[start : start + rows]])])

    def holds(self, keys: np.ndarray) -> np.ndarray:
        return self._locate(keys)["part"] >= 0

    def _locate(self, keys: np.ndarray) -> np.ndarray:
        found = np.full(len(keys), -1, PLACE)
        for known, places in self._runs:
            at = np.searchsorted(known, keys).clip(max=len(known) - 1)
            hit = known[at] == keys
            found[hit] = places[at[hit]]
        return found

    def _stored(self, keys: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        places = self._locate(keys)
        for part in np.unique(places["part"][places["part"] >= 0]):
            if (values := self._values(self._parts[part])) is None:
                self._discard(part)
                continue
            positions = np.flatnonzero(places["part"] == part)
            vectors = values[places["row"][positions]]
            if not np.isfinite(vectors).all():
                self._keep_finite(part, values)
                sound = np.isfinite(vectors).all(1)
                positions = positions[sound]
                vectors = vectors[sound]
            if len(positions):
                yield positions, vectors

    def _keep_finite(self, part: int, values: np.ndarray) -> None:
        log.warning("The cache part %s holds NaN or infinity; those rows will be computed again.", self._parts[part])
        keys = self._keys(self._parts[part])
        sound = np.isfinite(values).all(1)
        self._discard(part)
        if keys is not None:
            self._write([(keys[sound], values[sound])])

    def _discard(self, part: int) -> None:
        with suppress(OSError):
            self._parts[part].unlink()
        runs = [(keys[places["part"] != part], places[places["part"] != part]) for keys, places in self._runs]
        self._runs = [(keys, places) for keys, places in runs if len(keys)]

    def _keep(
        self, keys: np.ndarray, batches: Iterable[tuple[np.ndarray, np.ndarray]], total: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        pending: list[tuple[np.ndarray, np.ndarray]] = []
        size, since = 0, time.monotonic()
        try:
            with progress(self.kind, total) as bar:
                for positions, vectors in batches:
                    pending.append((keys[positions], vectors))
                    size += vectors.nbytes
                    if size >= PART_BYTES or time.monotonic() - since >= PART_SECONDS:
                        self._write(pending)
                        size, since = 0, time.monotonic()
                    bar.update(len(positions))
                    yield positions, vectors
        finally:
            if total >= self.fewest:
                self._write(pending)

    def _write(self, pending: list[tuple[np.ndarray, np.ndarray]]) -> None:
        if not pending:
            return
        keys, vectors = (np.concatenate(column) for column in zip(*pending, strict=True))
        pending.clear()
        if self.folder is None or not len(keys):
            return
        part = self.folder / f"{uuid.uuid4().hex}.parquet"
        table = pa.table(
            {
                "key": pa.FixedSizeBinaryArray.from_buffers(pa.binary(16), len(keys), [None, pa.py_buffer(keys.data)]),
                "value": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
            }
        )
        try:
            with atomic(part, mode=make_store(self.folder)) as temporary:
                pq.write_table(table, temporary, compression="none", use_dictionary=False, write_page_checksum=True)
        except OSError as error:
            log.warning("Cannot write to the cache in %s (%s); going on without it.", self.folder, error)
            self.folder = None
        else:
            self._index(part, keys)

    def _index(self, part: Path, keys: np.ndarray) -> None:
        places = np.empty(len(keys), PLACE)
        places["part"], places["row"] = len(self._parts), np.arange(len(keys))
        self._parts.append(part)
        # Runs of like size merge, so that a look-up searches few of them and a key is re-sorted only log n times.
        while self._runs and len(self._runs[-1][0]) <= min(2 * len(keys), RUN_KEYS):
            older = self._runs.pop()
            keys, places = np.concatenate([older[0], keys]), np.concatenate([older[1], places])
        order = np.argsort(keys, kind="stable")
        self._runs.append((keys[order], places[order]))

    def _keys(self, part: Path) -> np.ndarray | None:
        column = self._read(part, "key")
        return None if column is None else np.frombuffer(column.buffers()[1], KEY, len(column))

    def _values(self, part: Path) -> np.ndarray | None:
        column = self._read(part, "value")
        return None if column is None else column.flatten().to_numpy().reshape(len(column), -1)

    @staticmethod
    def _read(part: Path, column: str) -> pa.Array | None:
        try:
            with pq.ParquetFile(part, page_checksum_verification=True) as file:
                values = file.read([column])[column].combine_chunks()
                if len(values) != file.metadata.num_rows or values.null_count:  # checksums cover only the pages
                    raise ValueError(part)
                return values
        except (OSError, KeyError, ValueError, pa.ArrowException):
            log.warning("The cache part %s is damaged; its rows will be computed again.", part)
            with suppress(OSError):
                part.unlink()
            return None


def _written(part: Path) -> float:
    try:
        return part.stat().st_mtime
    except OSError:  # another job has deleted it
        return 0


def _agree(stored: np.ndarray, expected: np.ndarray) -> bool:
    if stored.shape != expected.shape:
        return False
    return bool(np.linalg.norm(stored - expected) <= AGREEMENT * np.linalg.norm(expected))
