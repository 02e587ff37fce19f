"""Exact top-30 among a million random unit vectors. We read the shards in the timed part; faiss has them loaded."""

from pathlib import Path

import numpy as np

from benchmarks.inputs import scratch
from benchmarks.timing import Work, show, timed
from parc.retrieval.search import top_k

QUERIES, SHARDS, SHARD, WIDTH, K = 10_000, 50, 20_000, 768, 30


def vectors(seed: int, count: int) -> np.ndarray:
    drawn = np.random.default_rng(seed).random((count, WIDTH), np.float32) - 0.5
    return drawn / np.sqrt(np.vecdot(drawn, drawn))[:, None]


def ours(shards: list[Path]) -> Work:
    queries = vectors(SHARDS, QUERIES)

    def work() -> tuple[np.ndarray, np.ndarray]:
        found = top_k(queries, map(np.load, shards), K)
        return found.similarities, found.rows

    return work


def faiss_flat(shards: list[Path]) -> Work:
    import faiss

    queries, index = vectors(SHARDS, QUERIES), faiss.IndexFlatIP(WIDTH)
    for shard in shards:
        index.add(np.load(shard))
    return lambda: index.search(queries, K)


def same_neighbours(ours: tuple[np.ndarray, ...], theirs: tuple[np.ndarray, ...]) -> str:
    differ = ours[1] != theirs[1]
    gap = np.abs(ours[0] - theirs[0])[differ].max(initial=0)
    return f"{differ.sum()} of {differ.size:,} ranks differ, by a similarity of at most {gap:.0e}"


def run() -> None:
    with scratch() as folder:
        shards = [folder / f"{number}.npy" for number in range(SHARDS)]
        for seed, shard in enumerate(shards):
            np.save(shard, vectors(seed, SHARD))
        timings = {"parc": timed(ours, shards), "faiss IndexFlatIP": timed(faiss_flat, shards)}
    title = f"Top-{K} for {QUERIES:,} queries in {SHARDS * SHARD:,} × {WIDTH}"
    show(title, QUERIES, timings, "faiss IndexFlatIP", same_neighbours)
