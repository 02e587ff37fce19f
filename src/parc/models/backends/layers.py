"""The layers of a transformer block, on tokens that lie end to end."""

import math
import platform
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from parc.models.backends.attention import Attend

Layer = Callable[[Tensor], Tensor]


def _has_onednn(device: torch.device, dtype: torch.dtype) -> bool:
    if device.type != "cpu" or platform.machine() != "x86_64" or not torch.backends.mkldnn.is_available():
        return False
    if dtype == torch.bfloat16:
        return torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return dtype == torch.float32


class Linear:
    """On x86 the weights are packed for oneDNN once, not on each call, and GELU is fused into the product."""

    def __init__(self, weight: Tensor, bias: Tensor, device: torch.device, dtype: torch.dtype, gelu: bool = False):
        self.weight = weight.to(device, dtype)
        self.bias = bias.to(device, dtype)
        self.gelu = gelu
        self.packed = _has_onednn(device, dtype)
        if self.packed:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, 2048)

    def __call__(self, x: Tensor) -> Tensor:
        if self.packed:
            fused, variant = ("gelu", "none") if self.gelu else ("none", "")
            return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, fused, [], variant)
        if self.gelu and x.is_cuda and x.dtype != torch.float32:  # cuBLAS fuses it, within half precision's rounding
            return torch._addmm_activation(self.bias, x, self.weight.T, use_gelu=True)
        x = F.linear(x, self.weight, self.bias)
        return F.gelu(x) if self.gelu else x


@dataclass(frozen=True)
class TrainedLinear:
    """The weights stay fp32 for the optimiser; the product takes its input's precision."""

    weight: Tensor
    bias: Tensor
    gelu: bool

    def __call__(self, x: Tensor) -> Tensor:
        x = F.linear(x, self.weight.to(x.dtype), self.bias.to(x.dtype))
        return F.gelu(x) if self.gelu else x


@dataclass(frozen=True)
class Dropout:
    """Acts only where gradients are kept. Its mask is random bytes, eight to a draw, as a CPU draws slowly."""

    layer: Layer
    rate: float

    def __call__(self, x: Tensor) -> Tensor:
        x = self.layer(x)
        dropped = round(256 * self.rate)
        if not (dropped and torch.is_grad_enabled()):
            return x
        kept = _random_bytes(x) >= dropped
        return x * kept.view(torch.uint8).to(x.dtype) * (256 / (256 - dropped))


def _random_bytes(like: Tensor) -> Tensor:
    if like.is_mps:  # it cannot draw all 64 bits
        return torch.randint(256, like.shape, dtype=torch.uint8, device=like.device)
    draws = torch.empty(math.ceil(like.numel() / 8), dtype=torch.int64, device=like.device).random_(-(2**63), None)
    return draws.view(torch.uint8)[: like.numel()].view(like.shape)


@dataclass(frozen=True)
class Norm:
    weight: Tensor
    bias: Tensor
    eps: float

    def __call__(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self.weight.shape, self.weight, self.bias, self.eps)


@dataclass(frozen=True)
class FewQueries:
    """A block's attention for a few tokens, in fp32, such that the others go through no matrix product.

    The keys' weights are folded into each query, and the values' weights are applied after the states are mixed.
    """

    query: tuple[Tensor, Tensor]  # weight and bias
    key: Tensor  # its bias moves all of a query's scores alike
    value: tuple[Tensor, Tensor]
    heads: int

    def __call__(self, x: Tensor, keep: Tensor, lengths: list[int], owners: list[int]) -> Tensor:
        value_weight, value_bias = self.value
        key = self.key.unflatten(0, (self.heads, -1))  # [heads, D, H]
        value = value_weight.unflatten(0, (self.heads, -1))
        q = F.linear(x[keep], *self.query).unflatten(1, (self.heads, -1)) * key.shape[1] ** -0.5
        folded = torch.einsum("qhd,hdw->qhw", q, key)
        texts = x.split(lengths)
        mixed = [(one @ texts[at].T).softmax(1) @ texts[at] for one, at in zip(folded, owners, strict=True)]
        return torch.einsum("qhw,hdw->qhd", torch.stack(mixed), value).flatten(1) + value_bias


@dataclass(frozen=True)
class Block:
    qkv: Layer
    mix: Layer
    mix_norm: Norm
    up: Layer
    down: Layer
    down_norm: Norm
    heads: int
    dtype: torch.dtype

    def __call__(self, x: Tensor, attend: Attend, keep: Tensor | None = None) -> Tensor:
        """[T, H] to [T, H], or to the rows in `keep`. Products take `dtype`; the residual stream stays fp32."""
        q, k, v = self.qkv(x.to(self.dtype)).unflatten(1, (3, self.heads, -1)).unbind(1)  # each [T, heads, D]
        if keep is not None:
            q = q[keep]
            x = x[keep]
        return self.after_attention(x, attend(q, k, v).flatten(1))

    def after_attention(self, x: Tensor, attended: Tensor) -> Tensor:
        x = self.mix_norm(x + self.mix(attended.to(self.dtype)))
        return self.down_norm(x + self.down(self.up(x.to(self.dtype))))
