"""BERT and its relatives, run on packed tokens straight from a checkpoint's weights."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from parc.errors import ParcError
from parc.models.attention import attention
from parc.models.batches import DTYPES, Batch, send
from parc.models.families import Family
from parc.models.hardware import Hardware, keep_freed_memory
from parc.models.hub import Model
from parc.models.layers import Block, Dropout, FewQueries, Layer, Linear, Norm, TrainedLinear
from parc.models.tokenizer import POSITIONS_AFTER_PADDING

PARTS = ("weight", "bias")


class Weights(dict[str, Tensor]):
    """A checkpoint's tensors, memory-mapped, under names without the architecture's prefix."""

    def __init__(self, model: Model) -> None:
        self.location = model.location
        for name, tensor in load_file(model.folder / "model.safetensors").items():
            name = re.sub(r"^(bert|roberta|distilbert)\.", "", name)
            self[name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")] = tensor
        self.update({name: torch.from_numpy(array) for name, array in model.changes.items()})

    def __missing__(self, name: str) -> Tensor:
        raise ParcError(f"{self.location} lacks the weight {name}. Save or download the model again.")

    def stacked(self, names: Sequence[str]) -> Tensor:
        return torch.cat([self[name] for name in names]) if len(names) > 1 else self[names[0]]


class PackedEncoder:
    def __init__(
        self, model: Model, family: Family, hardware: Hardware, train_from: int | None = None, dropout: float = 0
    ) -> None:
        """`train_from` is the first layer in `parameters`: 0 for the embeddings (bar the words), 1 for block 1."""
        keep_freed_memory()
        config, self.weights = model.settings(), Weights(model)
        self.device, self.dtype = torch.device(hardware.device), DTYPES[hardware.precision]
        if train_from is not None and self.dtype == torch.float16:  # its gradients would need loss scaling
            self.dtype = torch.float32
        self.eps, self.heads = config.get("layer_norm_eps", 1e-12), config[family.heads_key]
        self.parameters: list[Tensor] = []
        self.trained: dict[str, Tensor] = {}  # the same memory, under the checkpoint's names
        self.start: Callable[[Batch], tuple[int, Tensor]] = lambda batch: (0, self.embed(batch))  # a layer, its states
        self.first = config.get("pad_token_id", 1) + 1 if config["model_type"] in POSITIONS_AFTER_PADDING else 0
        self.words = self.place("embeddings.word_embeddings.weight")
        self.positions = self.place("embeddings.position_embeddings.weight", trained=train_from == 0)
        segments = "embeddings.token_type_embeddings.weight"
        self.segments = self.place(segments, trained=train_from == 0) if segments in self.weights else None
        self.embedding_norm = self.norm("embeddings.LayerNorm", train_from == 0)
        self.width = self.words.shape[1]
        self.blocks = [
            self._block(family, number, train_from is not None and number + 1 >= train_from, dropout)
            for number in range(config[family.layers_key])
        ]
        query, key, value = (self.layer(f"{family.block}.{len(self.blocks) - 1}.{part}") for part in family.parts[:3])
        # It takes a call for each query, which a GPU would mind.
        fixed = train_from is None and self.device.type == "cpu"
        self.last_attention = FewQueries(query, key[0], value, self.heads) if fixed else None

    def embed(self, batch: Batch) -> Tensor:
        ids, positions, segments = send(
            np.stack([batch.ids, batch.positions + self.first, batch.segments]), self.device
        )
        x = self.words[ids]
        if self.segments is not None:
            x += self.segments[segments.clamp(max=len(self.segments) - 1)]
        return self.embedding_norm(x.add_(self.positions[positions]))

    def layers(
        self, batch: Batch, keep: np.ndarray | None = None, start: tuple[int, Tensor] | None = None
    ) -> Iterator[Tensor]:
        """The states [T, H] at the `start` and after each block from there. The last are those of `keep` alone."""
        done, x = start or self.start(batch)
        yield x if keep is None or done < len(self.blocks) else x[send(keep, self.device)]
        kernel = self.device, self.dtype, self.width // self.heads
        attend = attention(batch.lengths, batch.lengths, *kernel)
        for block in self.blocks[done:]:
            if keep is None or block is not self.blocks[-1]:
                x = block(x, attend)
            elif self.last_attention:
                rows, owners = send(keep, self.device), batch.owners[keep].tolist()
                x = block.after_attention(x[rows], self.last_attention(x, rows, batch.lengths.tolist(), owners))
            else:
                kept = np.bincount(batch.owners[keep], minlength=len(batch.lengths))
                x = block(x, attention(kept, batch.lengths, *kernel), send(keep, self.device))
            yield x

    def __call__(self, batch: Batch, keep: np.ndarray | None = None) -> Tensor:
        return deque(self.layers(batch, keep), maxlen=1)[0]

    def place(self, *names: str, trained: bool = False) -> Tensor:
        """The named weights, stacked, in fp32 on the device."""
        placed = self.weights.stacked(names).to(self.device, torch.float32, copy=trained)
        if trained:
            self.trained.update(zip(names, placed.detach().chunk(len(names)), strict=True))
            self.parameters.append(placed.requires_grad_())
        return placed

    def layer(self, *names: str, trained: bool = False) -> tuple[Tensor, Tensor]:
        weight, bias = (self.place(*(f"{name}.{part}" for name in names), trained=trained) for part in PARTS)
        return weight, bias

    def norm(self, name: str, trained: bool = False) -> Norm:
        return Norm(*self.layer(name, trained=trained), self.eps)

    def _block(self, family: Family, number: int, trained: bool, dropout: float) -> Block:
        def linear(*names: str, gelu: bool = False, rate: float = 0) -> Layer:
            weight, bias = self.layer(*names, trained=trained)
            if trained:
                return Dropout(TrainedLinear(weight, bias, gelu), rate)
            return Linear(weight, bias, self.device, self.dtype, gelu)

        *qkv, mix, mix_norm, up, down, down_norm = (f"{family.block}.{number}.{part}" for part in family.parts)
        attending = linear(*qkv), linear(mix, rate=dropout), self.norm(mix_norm, trained)
        feeding = linear(up, gelu=True), linear(down, rate=dropout), self.norm(down_norm, trained)
        return Block(*attending, *feeding, self.heads, self.dtype)
