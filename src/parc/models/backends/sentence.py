"""Sentence embeddings of unit length."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from parc.errors import ParcError
from parc.models.backends.batches import Batch, in_batches, mean_pool
from parc.models.backends.library import LibraryEncoder
from parc.models.backends.packed import PackedEncoder
from parc.models.backends.padded import PaddedEncoder
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import family_of, weight_names
from parc.models.hub.pooling import PoolingConfig
from parc.models.tokenizer import Tokenizer, Tokens
from parc.storage.arrays import VectorBatches

BLOCK = 8192  # texts tokenised at a time


class SentenceEncoder:
    def __init__(self, model: Model, hardware: Hardware, tokenizer: Tokenizer, pooling: PoolingConfig) -> None:
        family = family_of(model)
        self.encoder = PackedEncoder(model, family, hardware) if family else PaddedEncoder(model, hardware)
        self.tokenizer = tokenizer
        self.pooling = pooling
        self.budget = hardware.batch_tokens
        self.limit = tokenizer.limit_given(pooling.limit)
        self.on_cpu = hardware.kind == "cpu"
        dense = load_file(pooling.dense, hardware.device) if pooling.dense else {}
        self.dense = [dense[name].float() for name in ("linear.weight", "linear.bias") if name in dense]

    def __call__(self, texts: Sequence[str]) -> VectorBatches:
        return self._each(texts, self._embed)

    def with_layer(self, texts: Sequence[str], layer: int) -> VectorBatches:
        """Each embedding, and after it the mean of the states after one block, at unit length too."""

        def forward(batch: Batch) -> Tensor:
            for number, states in enumerate(self.encoder.layers(batch, self._pooled(batch))):
                if number == layer:
                    middle = F.normalize(mean_pool(states, batch))
            return torch.cat([self._vector(states, batch), middle], 1)

        return self._each(texts, forward)

    def layer_means(self, texts: Sequence[str]) -> VectorBatches:
        return self._each(texts, lambda batch: torch.cat([mean_pool(x, batch) for x in self.encoder.layers(batch)], 1))

    def _embed(self, batch: Batch) -> Tensor:
        return self._vector(self.encoder(batch, self._pooled(batch)), batch)

    def _pooled(self, batch: Batch) -> np.ndarray | None:
        """The tokens whose last state is needed; None for all."""
        return np.flatnonzero(batch.positions == 0) if self.pooling.mode == "first" else None

    def _vector(self, states: Tensor, batch: Batch) -> Tensor:
        x = mean_pool(states, batch) if self.pooling.mode == "mean" else states
        if self.dense:
            x = F.linear(x, *self.dense)
        if self.pooling.activation == "Tanh":
            x = x.tanh()
        return F.normalize(x)

    def _each(self, texts: Sequence[str], forward: Callable[[Batch], Tensor]) -> VectorBatches:
        for start in range(0, len(texts), BLOCK):
            inputs = self.tokenizer.framed(texts[start : start + BLOCK], self.limit)
            for positions, vectors in self._in_batches(inputs, forward):
                yield start + positions, vectors

    def _in_batches(self, inputs: Sequence[Tokens], forward: Callable[[Batch], Tensor]) -> VectorBatches:
        def on_chosen(chosen: np.ndarray) -> Tensor:
            return forward(Batch.of([inputs[at] for at in chosen]))

        return in_batches([len(tokens.ids) for tokens in inputs], on_chosen, self.budget, self.on_cpu)


def load_encoder(
    model: Model, hardware: Hardware, tokenizer: Callable[[], Tokenizer], pooling: PoolingConfig | None
) -> SentenceEncoder | LibraryEncoder:
    """With no `pooling`, the library runs it."""
    weight_names(model)
    for pickle in model.folder.glob("*/pytorch_model.bin"):
        if not pickle.with_name("model.safetensors").exists():
            raise ParcError(f"{pickle} is a pickle, and PARC loads none. Save the model again with safetensors.")
    for module in model.settings("modules.json"):  # the library imports what a local folder names, without asking
        activation = model.settings(f"./{module['path']}/config.json").get("activation_function", "")
        foreign_module = not module["type"].startswith("sentence_transformers.")
        foreign_activation = "." in activation and not activation.startswith("torch.nn.")
        if foreign_module or foreign_activation:
            raise ParcError(f"{model.location} needs code of its own, and PARC runs none. Choose another retriever.")
    if pooling is None:
        return LibraryEncoder(model, hardware)
    return SentenceEncoder(model, hardware, tokenizer(), pooling)
