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
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from parc.progress import progress
from parc.storage.arrays import VectorBatches
from parc.storage.cache_folder import CacheFolder, remove
from parc.storage.files import digest
from parc.storage.parts import KEY, read_keys, read_vectors, save_part

FORMAT = 1
PLACE = np.dtype([("part", np.int32), ("row", np.int32)])
PART_BYTES = 16 << 20
RUN_KEYS = 1 << 15  # a longer run is left alone, as merging it would take several times its memory
PART_SECONDS = 30  # the most work that a kill can lose
AGREEMENT = 0.05  # the share of a vector's length by which another batch or device may move it

log = logging.getLogger(__name__)

# Takes the positions of the missing keys; yields positions within that array, and their vectors.
Compute = Callable[[np.ndarray], VectorBatches]


def keys_of(contents: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join([hashlib.sha256(content).digest()[:16] for content in contents]), KEY)


def keys_of_texts(texts: Iterable[str]) -> np.ndarray:
    return keys_of(text.encode() for text in texts)


class Cache(CacheFolder):
    """The vectors of one `kind` that share a `scope`: everything, bar the key, that decides their values."""

    def __init__(
        self, root: Path | None, kind: str, scope: Sequence[object], fewest: int = 1, doubt_before: float = 0
    ) -> None:
        """The parts that were written before the time `doubt_before` are `doubted`, until `audit` has tried them."""
        super().__init__(root / kind / digest([FORMAT, *scope]) if root else None)
        self.kind = kind
        self.fewest = fewest
        self.counts: Counter[str] = Counter()
        self.seconds = 0.0  # spent computing, once the model is loaded
        self._parts: list[Path] = []
        self._runs: list[tuple[np.ndarray, np.ndarray]] = []  # sorted keys, and their places
        for part in self._files("*.parquet"):
            if (keys := read_keys(part)) is not None:
                self._index(part, keys)
        self.doubted: set[int] = set()
        if doubt_before:
            self.doubted = {number for number, part in enumerate(self._parts) if _written(part) < doubt_before}

    def fetch(self, keys: np.ndarray, compute: Compute) -> np.ndarray:
        """One float32 vector a key. Each distinct key that is not stored is computed once."""
        unique, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        values = np.empty((len(unique), 0), np.float32)
        missing = np.ones(len(unique), bool)

        def fill(batches: VectorBatches) -> None:
            nonlocal values
            for positions, vectors in batches:
                if not values.size:
                    values = np.empty((len(unique), vectors.shape[1]), np.float32)
                values[positions] = vectors
                missing[positions] = False

        fill(self._stored(unique))
        todo = np.flatnonzero(missing)
        self.counts.update(cached=len(unique) - len(todo), computed=len(todo))
        if len(todo):
            batches = compute(first[todo])
            started = time.monotonic()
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
        values = read_vectors(self._parts[part])
        if values is not None and _agree(values[row], expected):
            with suppress(OSError):
                os.utime(self._parts[part])  # so that no later job doubts it
        else:
            log.warning("The cache part %s came from an incomplete model; it is computed again.", self._parts[part])
            self._discard(part)

    def offer(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        """Store vectors that came as a by-product, where they are new."""
        new = np.flatnonzero(~self.holds(keys))
        if len(new) < self.fewest:
            return
        rows_per_part = max(1, PART_BYTES // max(1, vectors[:1].nbytes))
        for start in range(0, len(new), rows_per_part):
            rows = new[start : start + rows_per_part]
            self._add_part([(keys[rows], vectors[rows])])

    def holds(self, keys: np.ndarray) -> np.ndarray:
        return self._locate(keys)["part"] >= 0

    def _locate(self, keys: np.ndarray) -> np.ndarray:
        found = np.full(len(keys), -1, PLACE)
        for known, places in self._runs:
            at = np.searchsorted(known, keys).clip(max=len(known) - 1)
            hit = known[at] == keys
            found[hit] = places[at[hit]]
        return found

    def _stored(self, keys: np.ndarray) -> VectorBatches:
        places = self._locate(keys)
        for part in np.unique(places["part"][places["part"] >= 0]):
            if (values := read_vectors(self._parts[part])) is None:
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
        keys = read_keys(self._parts[part])
        sound = np.isfinite(values).all(1)
        self._discard(part)
        if keys is not None:
            self._add_part([(keys[sound], values[sound])])

    def _discard(self, part: int) -> None:
        remove(self._parts[part])
        runs = [(keys[places["part"] != part], places[places["part"] != part]) for keys, places in self._runs]
        self._runs = [(keys, places) for keys, places in runs if len(keys)]

    def _keep(self, keys: np.ndarray, batches: VectorBatches, total: int) -> VectorBatches:
        pending: list[tuple[np.ndarray, np.ndarray]] = []
        size = 0
        since = time.monotonic()
        try:
            with progress(self.kind, total) as bar:
                for positions, vectors in batches:
                    pending.append((keys[positions], vectors))
                    size += vectors.nbytes
                    if size >= PART_BYTES or time.monotonic() - since >= PART_SECONDS:
                        self._add_part(pending)
                        size = 0
                        since = time.monotonic()
                    bar.update(len(positions))
                    yield positions, vectors
        finally:
            if total >= self.fewest:
                self._add_part(pending)

    def _add_part(self, pending: list[tuple[np.ndarray, np.ndarray]]) -> None:
        if not pending:
            return
        keys, vectors = (np.concatenate(column) for column in zip(*pending, strict=True))
        pending.clear()
        if self.folder is None or not len(keys):
            return
        name = f"{uuid.uuid4().hex}.parquet"
        self._write(name, partial(save_part, keys, vectors))
        if self.folder is not None:
            self._index(self.folder / name, keys)

    def _index(self, part: Path, keys: np.ndarray) -> None:
        places = np.empty(len(keys), PLACE)
        places["part"] = len(self._parts)
        places["row"] = np.arange(len(keys))
        self._parts.append(part)
        # Runs of like size merge, so that a look-up searches few of them and a key is re-sorted only log n times.
        while self._runs and len(self._runs[-1][0]) <= min(2 * len(keys), RUN_KEYS):
            older_keys, older_places = self._runs.pop()
            keys = np.concatenate([older_keys, keys])
            places = np.concatenate([older_places, places])
        order = np.argsort(keys, kind="stable")
        self._runs.append((keys[order], places[order]))


def _written(part: Path) -> float:
    try:
        return part.stat().st_mtime
    except OSError:  # another job has deleted it
        return 0


def _agree(stored: np.ndarray, expected: np.ndarray) -> bool:
    if stored.shape != expected.shape:
        return False
    return bool(np.linalg.norm(stored - expected) <= AGREEMENT * np.linalg.norm(expected))
