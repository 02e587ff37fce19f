"""BERT and its relatives, run on packed tokens straight from a checkpoint's weights."""

import platform
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from parc.errors import ParcError
from parc.models.attention import Attend, attention
from parc.models.batches import DTYPES, Batch, send
from parc.models.families import Family
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.tokens import POSITIONS_AFTER_PADDING

Layer = Callable[[Tensor], Tensor]


class Weights(dict[str, Tensor]):
    """A checkpoint's tensors, memory-mapped, under names without the architecture's prefix."""

    def __init__(self, model: Model) -> None:
        self.location = model.location
        for name, tensor in load_file(model.folder / "model.safetensors").items():
            name = re.sub(r"^(bert|roberta|distilbert)\.", "", name)
            self[name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")] = tensor

    def __missing__(self, name: str) -> Tensor:
        raise ParcError(f"{self.location} lacks the weight {name}. Save or download the model again.")

    def layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self[f"{name}.weight"], self[f"{name}.bias"]


class Linear:
    """On x86 the weights are packed for oneDNN once, not on each call, and GELU is fused into the product."""

    def __init__(self, weight: Tensor, bias: Tensor, device: torch.device, dtype: torch.dtype, gelu: bool = False):
        self.weight, self.bias, self.gelu = weight.to(device, dtype), bias.to(device, dtype), gelu
        self.packed = (
            device.type == "cpu"
            and platform.machine() == "x86_64"
            and torch.backends.mkldnn.is_available()
            and (dtype == torch.float32 or dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
        )
        if self.packed:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, 2048)

    def __call__(self, x: Tensor) -> Tensor:
        if self.packed:
            fused, variant = ("gelu", "none") if self.gelu else ("none", "")
            return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, fused, [], variant)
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
class Norm:
    weight: Tensor
    bias: Tensor
    eps: float

    def __call__(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self.weight.shape, self.weight, self.bias, self.eps)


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
            q, x = q[keep], x[keep]
        x = self.mix_norm(x + self.mix(attend(q, k, v).flatten(1)))
        return self.down_norm(x + self.down(self.up(x.to(self.dtype))))


class PackedEncoder:
    def __init__(self, model: Model, family: Family, hardware: Hardware, train_from: int | None = None) -> None:
        """`train_from` is the first layer in `parameters`: 0 for the embeddings (bar the words), 1 for block 1."""
        config, self.weights = model.settings(), Weights(model)
        self.device, self.dtype = torch.device(hardware.device), DTYPES[hardware.precision]
        if train_from is not None and self.dtype == torch.float16:  # its gradients would need loss scaling
            self.dtype = torch.float32
        self.eps, self.heads = config.get("layer_norm_eps", 1e-12), config[family.heads_key]
        self.parameters: list[Tensor] = []
        first = config.get("pad_token_id", 1) + 1 if config["model_type"] in POSITIONS_AFTER_PADDING else 0
        self.words = self.place(self.weights["embeddings.word_embeddings.weight"])
        self.positions = self.place(self.weights["embeddings.position_embeddings.weight"][first:], train_from == 0)
        segments = self.weights.get("embeddings.token_type_embeddings.weight")
        self.segments = None if segments is None else self.place(segments, train_from == 0)
        self.embedding_norm = self.norm("embeddings.LayerNorm", train_from == 0)
        self.blocks = [
            self._block(family, number, train_from is not None and number + 1 >= train_from)
            for number in range(config[family.layers_key])
        ]

    def layers(self, batch: Batch, keep: np.ndarray | None = None) -> Iterator[Tensor]:
        """The states [T, H] of the embeddings and after each block. The last computes only the tokens in `keep`."""
        ids, positions, segments = send(np.stack([batch.ids, batch.positions, batch.segments]), self.device)
        x = self.words[ids]
        if self.segments is not None:
            x = x + self.segments[segments.clamp(max=len(self.segments) - 1)]
        x = self.embedding_norm(x + self.positions[positions])
        yield x
        kernel = self.device, self.dtype, x.shape[1] // self.heads
        attend = attention(batch.lengths, batch.lengths, *kernel)
        for block in self.blocks:
            if keep is not None and block is self.blocks[-1]:
                kept = np.bincount(batch.owners[keep], minlength=len(batch.lengths))
                x = block(x, attention(kept, batch.lengths, *kernel), send(keep, self.device))
            else:
                x = block(x, attend)
            yield x

    def __call__(self, batch: Batch, keep: np.ndarray | None = None) -> Tensor:
        return deque(self.layers(batch, keep), maxlen=1)[0]

    def place(self, weight: Tensor, trained: bool = False) -> Tensor:
        placed = weight.to(self.device, torch.float32, copy=trained)
        if trained:
            self.parameters.append(placed.requires_grad_())
        return placed

    def norm(self, name: str, trained: bool = False) -> Norm:
        weight, bias = self.weights.layer(name)
        return Norm(self.place(weight, trained), self.place(bias, trained), self.eps)

    def _block(self, family: Family, number: int, trained: bool) -> Block:
        def linear(*names: str, gelu: bool = False) -> Layer:
            weight, bias = (torch.cat(parts) for parts in zip(*map(self.weights.layer, names), strict=True))
            if trained:
                return TrainedLinear(self.place(weight, True), self.place(bias, True), gelu)
            return Linear(weight, bias, self.device, self.dtype, gelu)

        *qkv, mix, mix_norm, up, down, down_norm = (f"{family.block}.{number}.{part}" for part in family.parts)
        layers = linear(*qkv), linear(mix), self.norm(mix_norm, trained), linear(up, gelu=True), linear(down)
        return Block(*layers, self.norm(down_norm, trained), self.heads, self.dtype)
