"""Sentence embeddings of unit length."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from parc.errors import ParcError
from parc.models.batches import Batch, Results, in_batches, mean_pool
from parc.models.families import family_of, weight_names
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.library import LibraryEncoder
from parc.models.packed import PackedEncoder
from parc.models.padded import PaddedEncoder
from parc.models.recipe import PoolingConfig
from parc.models.tokenizer import Tokenizer

BLOCK = 8192  # texts tokenised at a time


class SentenceEncoder:
    def __init__(self, model: Model, hardware: Hardware, tokenizer: Tokenizer, recipe: PoolingConfig) -> None:
        family = family_of(model)
        self.encoder = PackedEncoder(model, family, hardware) if family else PaddedEncoder(model, hardware)
        self.tokenizer, self.recipe, self.budget = tokenizer, recipe, hardware.batch_tokens
        self.limit, self.on_cpu = recipe.longest(tokenizer), hardware.kind == "cpu"
        dense = load_file(recipe.dense, hardware.device) if recipe.dense else {}
        self.dense = [dense[name].float() for name in ("linear.weight", "linear.bias") if name in dense]

    def __call__(self, texts: Sequence[str]) -> Results:
        return self._each(texts, self._embed)

    def with_layer(self, texts: Sequence[str], layer: int) -> Results:
        """Each embedding, and after it the mean of the states after one block, at unit length too."""

        def run(batch: Batch) -> Tensor:
            for number, states in enumerate(self.encoder.layers(batch, self._pooled(batch))):
                if number == layer:
                    middle = F.normalize(mean_pool(states, batch))
            return torch.cat([self._vector(states, batch), middle], 1)

        return self._each(texts, run)

    def layer_means(self, texts: Sequence[str]) -> Results:
        return self._each(texts, lambda batch: torch.cat([mean_pool(x, batch) for x in self.encoder.layers(batch)], 1))

    def _embed(self, batch: Batch) -> Tensor:
        return self._vector(self.encoder(batch, self._pooled(batch)), batch)

    def _pooled(self, batch: Batch) -> np.ndarray | None:
        """The tokens whose last state is needed; None for all."""
        return np.flatnonzero(batch.positions == 0) if self.recipe.pooling == "first" else None

    def _vector(self, states: Tensor, batch: Batch) -> Tensor:
        x = mean_pool(states, batch) if self.recipe.pooling == "mean" else states
        x = F.linear(x, *self.dense) if self.dense else x
        return F.normalize(x.tanh() if self.recipe.activation == "Tanh" else x)

    def _each(self, texts: Sequence[str], run: Callable[[Batch], Tensor]) -> Results:
        for start in range(0, len(texts), BLOCK):
            inputs = self.tokenizer.framed(texts[start : start + BLOCK], self.limit)
            for positions, vectors in in_batches(
                [len(tokens.ids) for tokens in inputs],
                lambda chosen, inputs=inputs: run(Batch.of([inputs[at] for at in chosen])),  # type: ignore[misc]
                self.budget,
                self.on_cpu,
            ):
                yield start + positions, vectors


def load_encoder(
    model: Model, hardware: Hardware, tokenizer: Callable[[], Tokenizer], recipe: PoolingConfig | None
) -> SentenceEncoder | LibraryEncoder:
    """With no `recipe`, the library runs it."""
    weight_names(model)
    for pickle in model.folder.glob("*/pytorch_model.bin"):
        if not pickle.with_name("model.safetensors").exists():
            raise ParcError(f"{pickle} is a pickle, and PARC loads none. Save the model again with safetensors.")
    for module in model.settings("modules.json"):  # the library imports what a local folder names, without asking
        activation = model.settings(f"./{module['path']}/config.json").get("activation_function", "")
        if (
            not module["type"].startswith("sentence_transformers.")
            or "." in activation
            and not activation.startswith("torch.nn.")
        ):
            raise ParcError(f"{model.location} needs code of its own, and PARC runs none. Choose another retriever.")
    return SentenceEncoder(model, hardware, tokenizer(), recipe) if recipe else LibraryEncoder(model, hardware)
