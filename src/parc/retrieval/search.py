"""Exact cosine top-k over a pool that arrives in blocks.

A matrix product makes a shortlist, with a margin for its rounding. Each pair on it is then scored by itself in fp32, so
a similarity depends on its two vectors alone, and not on shard sizes or threads. Ties go to the earlier pool row.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from parc.models.hardware import cpu_has_bf16
lazy from parc.retrieval.prefilter import Prefilter

QUERY_BLOCK = 1024
POOL_BLOCK = 8192
PAIR_BLOCK = 256
MARGIN = 1e-4
LONG_SEARCH = 2e11  # multiplications in fp32, after which bf16 repays the second that importing torch takes
CROWDED = 0.01  # the share of pairs past which scoring each by itself is slower than an fp32 product
NO_ROW = np.uint64(0)  # below every real entry


@dataclass(frozen=True)
class Neighbours:
    """[queries, k] each, nearest first. Where the pool has fewer than k rows, the row is -1."""

    rows: np.ndarray
    similarities: np.ndarray


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def top_k(queries: np.ndarray, pool: Iterable[np.ndarray], k: int) -> Neighbours:
    best = np.full((len(queries), k), NO_ROW)  # ascending
    groups = [slice(start, start + QUERY_BLOCK) for start in range(0, len(queries), QUERY_BLOCK)]
    offset = 0
    prefilters: list[Prefilter] = []
    for shard in pool:
        for first in range(0, len(shard), POOL_BLOCK):
            block = shard[first : first + POOL_BLOCK]
            if not prefilters and offset >= k and offset * queries.size >= LONG_SEARCH and cpu_has_bf16():
                prefilters = _prefilters(queries, groups)
            halved = prefilters[0].halve(block) if prefilters else None
            for group, these in enumerate(groups):
                floors = _similarities(best[these, 0])
                pairs = None if halved is None else prefilters[group](halved, floors)
                if pairs is None or len(pairs[0]) > CROWDED * len(floors) * len(block):
                    pairs = _shortlist(queries[these] @ block.T, floors, k, MARGIN)
                asking, found = pairs
                entries = _pack(_rescore(queries[these], block, asking, found), found + offset)
                best[these] = _merge(best[these], asking, entries)
            offset += len(block)
    best = best[:, ::-1]
    rows = np.where(best == NO_ROW, -1, (~best & np.uint64(0xFFFFFFFF)).astype(np.int64))
    return Neighbours(rows, _similarities(best))


def _prefilters(queries: np.ndarray, groups: list[slice]) -> list[Prefilter]:
    return [Prefilter(queries[these]) for these in groups]


def _shortlist(scores: np.ndarray, floor: np.ndarray, k: int, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that may enter the top k, given each query's k-th best similarity so far."""
    if np.isinf(floor).any() and scores.shape[1] > k:
        floor = np.maximum(floor, np.partition(scores, -k, axis=1)[:, -k] - margin)
    return np.divmod(np.flatnonzero(scores >= (floor - margin)[:, None]), scores.shape[1])


def _rescore(queries: np.ndarray, block: np.ndarray, asking: np.ndarray, found: np.ndarray) -> np.ndarray:
    exact = np.empty(len(asking), np.float32)
    for start in range(0, len(asking), PAIR_BLOCK):
        pairs = slice(start, start + PAIR_BLOCK)
        exact[pairs] = np.vecdot(queries[asking[pairs]], block[found[pairs]])
    return exact


def _pack(similarities: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """One integer that sorts as the similarity does, and then by the earlier row."""
    bits = (similarities + np.float32(0)).view(np.uint32)  # adding zero turns -0 into 0
    ordered = np.where(bits >> 31, ~bits, bits | np.uint32(1 << 31))
    return ordered.astype(np.uint64) << np.uint64(32) | ~rows.astype(np.uint32)


def _similarities(entries: np.ndarray) -> np.ndarray:
    ordered = (entries >> np.uint64(32)).astype(np.uint32)
    values = np.where(ordered >> 31, ordered ^ np.uint32(1 << 31), ~ordered).view(np.float32)
    return np.where(entries == NO_ROW, -np.inf, values)


def _merge(best: np.ndarray, asking: np.ndarray, entries: np.ndarray) -> np.ndarray:
    counts = np.bincount(asking, minlength=len(best))
    new = np.full((len(best), counts.max()), NO_ROW)
    new[asking, np.arange(len(asking)) - (counts.cumsum() - counts)[asking]] = entries
    return np.sort(np.concatenate([best, new], axis=1), axis=1)[:, -best.shape[1] :]
