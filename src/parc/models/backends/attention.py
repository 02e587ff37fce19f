"""Self-attention over sequences that lie end to end."""

from collections.abc import Callable
from itertools import groupby

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
lazy from torch.nn.attention.varlen import varlen_attn

from parc.models.backends.batches import send

# Queries [Q, heads, D], keys and values [T, heads, D], to [Q, heads, D].
Attend = Callable[[Tensor, Tensor, Tensor], Tensor]
WIDEST_FLASH_HEAD = 192  # that every GPU can also train


def attention(queries: np.ndarray, keys: np.ndarray, device: torch.device, dtype: torch.dtype, width: int) -> Attend:
    """The attention for sequences with these numbers of queries and keys, and heads of this width."""
    if _has_flash(device, dtype, width):
        return variable_length(queries, keys, device)
    return by_equal_length(queries, keys)


def _has_flash(device: torch.device, dtype: torch.dtype, width: int) -> bool:
    if device.type != "cuda" or dtype == torch.float32 or width % 8 or width > WIDEST_FLASH_HEAD:
        return False
    return torch.backends.cuda.is_flash_attention_available() and torch.cuda.get_device_capability(device)[0] >= 8


def variable_length(queries: np.ndarray, keys: np.ndarray, device: torch.device) -> Attend:
    def starts(lengths: np.ndarray) -> Tensor:
        return send(np.concatenate([[0], lengths.cumsum()]).astype(np.int32), device)

    layout = starts(queries), starts(keys), int(queries.max()), int(keys.max())
    return lambda q, k, v: varlen_attn(q, k, v, *layout)  # type: ignore[return-value]


def by_equal_length(queries: np.ndarray, keys: np.ndarray, own_kernel: Attend | None = None) -> Attend:
    """One call of a kernel for each run of sequences of one length. Sorted batches have few such runs."""
    counts = []
    query_sizes = []
    key_sizes = []
    for (query_length, key_length), run in groupby(zip(queries.tolist(), keys.tolist(), strict=True)):
        count = len(list(run))
        counts.append(count)
        query_sizes.append(count * query_length)
        key_sizes.append(count * key_length)

    def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        usual = _by_products if q.is_cpu and q.dtype == torch.bfloat16 else scaled_dot_product_attention
        kernel = own_kernel or usual
        mixed = []
        for count, *qkv in zip(counts, q.split(query_sizes), k.split(key_sizes), v.split(key_sizes), strict=True):
            by_head = [part.unflatten(0, (count, -1)).transpose(1, 2) for part in qkv]  # [B, heads, L, D]
            mixed.append(kernel(*by_head).transpose(1, 2).flatten(0, 1))
        return torch.cat(mixed)

    return attend


def _by_products(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """A third of the fused kernel's time: oneDNN wants contiguous heads, and softmax is quicker down the columns."""
    scores = k.contiguous() @ (q.contiguous() * q.shape[-1] ** -0.5).mT  # [B, heads, keys, queries]
    return scores.softmax(-2).mT @ v.contiguous()
