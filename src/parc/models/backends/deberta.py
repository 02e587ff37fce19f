"""DeBERTa v2 and v3 on packed tokens. Its blocks are BERT's, but positions enter through attention alone."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from parc.models.backends.attention import by_equal_length
from parc.models.backends.batches import Batch, send
from parc.models.backends.packed import PackedEncoder
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import DEBERTA

SCORE_TERMS = 3  # content with content, content with position, and position with content


class PackedDeberta(PackedEncoder):
    def __init__(self, model: Model, hardware: Hardware) -> None:
        super().__init__(model, DEBERTA, hardware)
        config = model.settings()
        self.buckets = config["position_buckets"]
        self.farthest = max(config.get("max_relative_positions", -1), 0) or config["max_position_embeddings"]
        distances = self.norm("encoder.LayerNorm")(self.place("encoder.rel_embeddings.weight"))
        # transformers works these out again for every batch.
        self.by_distance = [self._queries_and_keys(distances, number) for number in range(len(self.blocks))]

    def layers(
        self, batch: Batch, keep: np.ndarray | None = None, start: tuple[int, Tensor] | None = None
    ) -> Iterator[Tensor]:
        """`keep` can only be each sequence's first token."""
        x = self.embed(batch)
        for block, by_distance in zip(self.blocks, self.by_distance, strict=True):
            yield x
            kernel = partial(self._attend, *by_distance)
            if keep is None or block is not self.blocks[-1]:
                x = block(x, by_equal_length(batch.lengths, batch.lengths, kernel))
            else:
                attend = by_equal_length(np.ones_like(batch.lengths), batch.lengths, kernel)
                x = block(x, attend, send(keep, self.device))
        yield x

    def embed(self, batch: Batch) -> Tensor:
        return self.embedding_norm(self.words[send(batch.ids, self.device)])

    def _queries_and_keys(self, distances: Tensor, number: int) -> list[Tensor]:
        """Each is [heads, D, distances]."""
        names = (f"{DEBERTA.blocks}.{number}.{part}" for part in (DEBERTA.block.query, DEBERTA.block.key))
        projected = (F.linear(distances, *self.layer(name)) for name in names)
        return [one.T.unflatten(0, (self.heads, -1)).to(self.dtype).contiguous() for one in projected]

    def _attend(self, distance_queries: Tensor, distance_keys: Tensor, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """All but the distances are [B, heads, tokens, D]."""
        rows = distance_rows(q.shape[2], k.shape[2], self.buckets, self.farthest)
        used = slice(rows.min(), rows.max() + 1)
        index = send(rows - used.start, self.device).expand(*q.shape[:2], -1, -1)
        content_to_position = (q @ distance_keys[..., used]).gather(3, index)
        position_to_content = (k @ distance_queries[..., used]).gather(3, index.mT).mT
        scores = (q @ k.mT).float() + content_to_position + position_to_content
        return (scores * (SCORE_TERMS * q.shape[3]) ** -0.5).softmax(3).to(v.dtype) @ v


@lru_cache(maxsize=256)
def distance_rows(queries: int, keys: int, buckets: int, farthest: int) -> np.ndarray:
    """[queries, keys]: each pair's row in the table of distances. Past half the buckets, those grow logarithmically."""
    half = buckets // 2
    distances = np.arange(queries)[:, None] - np.arange(keys)
    sizes = abs(distances)
    growth = np.log(np.maximum(sizes, half) / half, dtype=np.float32) / np.float32(math.log((farthest - 1) / half))
    far = np.sign(distances) * (np.ceil(growth * (half - 1)).astype(int) + half)
    return (np.where(sizes > half, far, distances) + buckets).clip(0, 2 * buckets - 1)
