"""BERT and its relatives, run on packed tokens straight from a checkpoint's weights."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from parc.errors import ParcError
from parc.models.backends.attention import attention
from parc.models.backends.batches import DTYPES, Batch, send
from parc.models.backends.layers import Block, Dropout, FewQueries, Layer, Linear, Norm, TrainedLinear
from parc.models.hardware import Hardware, keep_freed_memory
from parc.models.hub import Model
from parc.models.hub.families import WORD_EMBEDDINGS, Family, first_position, short_name

SEGMENTS = "embeddings.token_type_embeddings.weight"


class Weights(dict[str, Tensor]):
    """A checkpoint's tensors, memory-mapped, under names without the architecture's prefix."""

    def __init__(self, model: Model) -> None:
        self.location = model.location
        for name, tensor in load_file(model.folder / "model.safetensors").items():
            self[short_name(name)] = tensor
        self.update({name: torch.from_numpy(array) for name, array in model.changes.items()})

    def __missing__(self, name: str) -> Tensor:
        raise ParcError(f"{self.location} lacks the weight {name}. Save or download the model again.")

    def stacked(self, names: Sequence[str]) -> Tensor:
        return torch.cat([self[name] for name in names]) if len(names) > 1 else self[names[0]]


class PackedEncoder:
    def __init__(
        self,
        model: Model,
        family: Family,
        hardware: Hardware,
        train_from: int | None = None,
        dropout: float = 0,
        depth: int | None = None,
        train_words: bool = False,
    ) -> None:
        """`train_from` is the first layer in `parameters`: 0 for the embeddings (bar the words), 1 for block 1.

        `train_words` adds the words' embeddings, and needs a `train_from` of 0.
        With a `depth`, only so many of the blocks are run.
        """
        keep_freed_memory()
        config = model.settings()
        self.weights = Weights(model)
        self.device = torch.device(hardware.device)
        self.dtype = DTYPES[hardware.precision]
        if train_from is not None and self.dtype == torch.float16:  # its gradients would need loss scaling
            self.dtype = torch.float32
        self.eps = config.get("layer_norm_eps", 1e-12)
        self.heads = config[family.heads_key]
        self.parameters: list[Tensor] = []
        self.trained: dict[str, Tensor] = {}  # the same memory, under the checkpoint's names
        self.start: Callable[[Batch], tuple[int, Tensor]] = lambda batch: (0, self.embed(batch))  # a layer, its states
        self.first_position = first_position(config)
        trains_embeddings = train_from == 0
        self.words = self.place(WORD_EMBEDDINGS, trained=train_words)
        if config.get("position_biased_input", True):  # DeBERTa's is not
            self.positions = self.place("embeddings.position_embeddings.weight", trained=trains_embeddings)
        self.segments = None
        if SEGMENTS in self.weights:
            self.segments = self.place(SEGMENTS, trained=trains_embeddings)
        self.embedding_norm = self.norm("embeddings.LayerNorm", trains_embeddings)
        self.width = self.words.shape[1]
        self.blocks = []
        for number in range(config[family.layers_key])[:depth]:
            trained = train_from is not None and number + 1 >= train_from
            self.blocks.append(self._block(family, number, trained, dropout))
        self.last_attention = None
        if train_from is None and self.device.type == "cpu":  # it takes a call for each query, which a GPU would mind
            self.last_attention = self._few_queries(family, len(self.blocks) - 1)

    def embed(self, batch: Batch) -> Tensor:
        indices = np.stack([batch.ids, batch.positions + self.first_position, batch.segments])
        ids, positions, segments = send(indices, self.device)
        x = self.words[ids]
        if self.segments is not None:
            x += self.segments[segments.clamp(max=len(self.segments) - 1)]
        return self.embedding_norm(x.add_(self.positions[positions]))

    def layers(
        self, batch: Batch, keep: np.ndarray | None = None, start: tuple[int, Tensor] | None = None
    ) -> Iterator[Tensor]:
        """The states [T, H] at the `start` and after each block from there. The last are those of `keep` alone."""
        done, x = start or self.start(batch)
        if keep is not None and done == len(self.blocks):
            x = x[send(keep, self.device)]
        yield x
        attention_for = partial(attention, device=self.device, dtype=self.dtype, width=self.width // self.heads)
        attend = attention_for(batch.lengths, batch.lengths)
        for block in self.blocks[done:]:
            if keep is None or block is not self.blocks[-1]:
                x = block(x, attend)
            elif self.last_attention:
                rows = send(keep, self.device)
                owners = batch.owners[keep].tolist()
                x = block.after_attention(x[rows], self.last_attention(x, rows, batch.lengths.tolist(), owners))
            else:
                kept = np.bincount(batch.owners[keep], minlength=len(batch.lengths))
                x = block(x, attention_for(kept, batch.lengths), send(keep, self.device))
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
        weight = self.place(*(f"{name}.weight" for name in names), trained=trained)
        bias = self.place(*(f"{name}.bias" for name in names), trained=trained)
        return weight, bias

    def norm(self, name: str, trained: bool = False) -> Norm:
        return Norm(*self.layer(name, trained=trained), self.eps)

    def _block(self, family: Family, number: int, trained: bool, dropout: float) -> Block:
        prefix = f"{family.blocks}.{number}."

        def linear(*parts: str, gelu: bool = False, rate: float = 0) -> Layer:
            weight, bias = self.layer(*(prefix + part for part in parts), trained=trained)
            if trained:
                return Dropout(TrainedLinear(weight, bias, gelu), rate)
            return Linear(weight, bias, self.device, self.dtype, gelu)

        names = family.block
        return Block(
            qkv=linear(names.query, names.key, names.value),
            mix=linear(names.mix, rate=dropout),
            mix_norm=self.norm(prefix + names.mix_norm, trained),
            up=linear(names.up, gelu=True),
            down=linear(names.down, rate=dropout),
            down_norm=self.norm(prefix + names.down_norm, trained),
            heads=self.heads,
            dtype=self.dtype,
        )

    def _few_queries(self, family: Family, number: int) -> FewQueries:
        prefix = f"{family.blocks}.{number}."
        return FewQueries(
            query=self.layer(prefix + family.block.query),
            key=self.place(f"{prefix}{family.block.key}.weight"),
            value=self.layer(prefix + family.block.value),
            heads=self.heads,
        )
