"""Vectors keyed by content, in immutable Parquet parts.

A part is renamed into place and never changed, so jobs share a folder without locks, on a network file system too.
Two jobs that compute the same key at once only waste that work.
"""

import hashlib
import logging
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from parc.data.files import atomic, digest
from parc.data.progress import progress

FORMAT = 1
KEY = np.dtype("S16")
PLACE = np.dtype([("part", np.int32), ("row", np.int32)])
PART_BYTES = 16 << 20
RUN_KEYS = 1 << 15  # a longer run is left alone, as merging it would take several times its memory
PART_SECONDS = 30  # the most work that a kill can lose

log = logging.getLogger(__name__)

# Takes the positions of the missing keys; yields positions within that array, and their vectors.
Compute = Callable[[np.ndarray], Iterable[tuple[np.ndarray, np.ndarray]]]


def keys_of(contents: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join([hashlib.sha256(content).digest()[:16] for content in contents]), KEY)


class Cache:
    """The vectors of one `kind` that share a `scope`: everything, bar the key, that decides their values."""

    def __init__(self, root: Path | None, kind: str, scope: Sequence[object], fewest: int = 1) -> None:
        self.folder = root / kind / digest([FORMAT, *scope]) if root else None
        self.kind, self.fewest = kind, fewest
        self.counts: Counter[str] = Counter()
        self.seconds = 0.0  # spent computing, once the model is loaded
        self._parts: list[Path] = []
        self._runs: list[tuple[np.ndarray, np.ndarray]] = []  # sorted keys, and their places
        for part in sorted(self.folder.glob("*.parquet")) if self.folder else []:
            if (column := self._read(part, "key")) is not None:
                self._index(part, np.frombuffer(column.buffers()[1], KEY, len(column)))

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
            if (column := self._read(self._parts[part], "value")) is not None:
                positions = np.flatnonzero(places["part"] == part)
                yield positions, column.flatten().to_numpy().reshape(len(column), -1)[places["row"][positions]]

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
        if self.folder is None:
            return
        part = self.folder / f"{uuid.uuid4().hex}.parquet"
        table = pa.table(
            {
                "key": pa.FixedSizeBinaryArray.from_buffers(pa.binary(16), len(keys), [None, pa.py_buffer(keys.data)]),
                "value": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
            }
        )
        try:
            with atomic(part) as temporary:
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
