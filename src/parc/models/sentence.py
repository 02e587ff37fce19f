"""Sentence embeddings of unit length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from parc.errors import ParcError
from parc.models.batches import DTYPES, Batch, in_batches, mean_pool
from parc.models.families import family_of, weight_names
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.packed import PackedEncoder
from parc.models.padded import PaddedEncoder
from parc.models.tokens import Tokenizer

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"Tanh": torch.tanh, "Identity": lambda x: x}
POOLINGS = {"mean": "mean", "pooling_mode_mean_tokens": "mean", "cls": "first", "pooling_mode_cls_token": "first"}
BLOCK = 8192  # texts tokenised at a time

Embedded = Iterator[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Recipe:
    """How a model's token states become one vector."""

    pooling: str = "mean"
    dense: Path | None = None
    activation: str = "Identity"
    limit: int | None = None


def recipe_of(model: Model) -> Recipe | None:
    """None if the model does something that only sentence-transformers knows."""
    modules = model.settings("modules.json")
    if not modules:
        return Recipe()
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if kinds[-1] == "Normalize":
        kinds.pop()
    options = model.settings("sentence_bert_config.json")
    unusual = (
        kinds not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Dense"])
        or modules[0]["path"]
        or options.get("do_lower_case")
        or model.settings("config_sentence_transformers.json").get("default_prompt_name")
    )
    if unusual:
        return None
    pooling = model.settings(f"{modules[1]['path']}/config.json")
    modes = [str(pooling.get("pooling_mode"))] if "pooling_mode" in pooling else []
    modes = modes or [name for name, used in pooling.items() if name.startswith("pooling_mode_") and used]
    dense = modules[2]["path"] if len(kinds) == 3 else None
    activation = model.settings(f"{dense}/config.json")["activation_function"].split(".")[-1] if dense else "Identity"
    if len(modes) != 1 or modes[0] not in POOLINGS or activation not in ACTIVATIONS:
        return None
    weights = model.folder / dense / "model.safetensors" if dense else None
    return Recipe(POOLINGS[modes[0]], weights, activation, options.get("max_seq_length"))


class SentenceEncoder:
    def __init__(self, model: Model, hardware: Hardware, tokenizer: Tokenizer, recipe: Recipe) -> None:
        family = family_of(model)
        self.encoder = PackedEncoder(model, family, hardware) if family else PaddedEncoder(model, hardware)
        self.tokenizer, self.recipe, self.budget = tokenizer, recipe, hardware.batch_tokens
        self.limit = min(recipe.limit or self.tokenizer.limit, self.tokenizer.positions)
        dense = load_file(recipe.dense, hardware.device) if recipe.dense else {}
        self.dense = [dense[name].float() for name in ("linear.weight", "linear.bias") if name in dense]

    def __call__(self, texts: Sequence[str]) -> Embedded:
        return self._each(texts, self._embed)

    def layer_means(self, texts: Sequence[str]) -> Embedded:
        """The mean state of the embeddings and of each block, side by side: [texts, layers × H]."""
        return self._each(texts, lambda batch: torch.cat([mean_pool(x, batch) for x in self.encoder.layers(batch)], 1))

    def _embed(self, batch: Batch) -> Tensor:
        first = np.flatnonzero(batch.positions == 0)
        if self.recipe.pooling == "mean":
            x = mean_pool(self.encoder(batch), batch)
        else:
            x = self.encoder(batch, first)
        return F.normalize(ACTIVATIONS[self.recipe.activation](F.linear(x, *self.dense)) if self.dense else x)

    def _each(self, texts: Sequence[str], run: Callable[[Batch], Tensor]) -> Embedded:
        for start in range(0, len(texts), BLOCK):
            inputs = self.tokenizer.framed(texts[start : start + BLOCK], self.limit)
            for positions, vectors in in_batches(
                [len(tokens.ids) for tokens in inputs],
                lambda chosen, inputs=inputs: run(Batch.of([inputs[at] for at in chosen])),  # type: ignore[misc]
                self.budget,
            ):
                yield start + positions, vectors


class LibraryEncoder:
    """A model with other modules or pooling, run by sentence-transformers itself."""

    def __init__(self, model: Model, hardware: Hardware) -> None:
        from sentence_transformers import SentenceTransformer

        options = {"use_safetensors": True, "dtype": DTYPES[hardware.precision]}
        try:
            self.network = SentenceTransformer(
                str(model.folder), device=hardware.device, trust_remote_code=False, model_kwargs=options
            )
        except (ValueError, OSError, ImportError) as error:
            raise ParcError(f"Cannot load {model.location}: {str(error).splitlines()[0]}") from None
        self.network.tokenizer.split_special_tokens = True

    def __call__(self, texts: Sequence[str]) -> Embedded:
        order = np.argsort([-len(text) for text in texts], kind="stable")
        for start in range(0, len(order), 512):
            chosen = order[start : start + 512]
            vectors = self.network.encode([texts[at] for at in chosen], convert_to_tensor=True, show_progress_bar=False)
            yield chosen, F.normalize(vectors.float()).cpu().numpy()


def load_encoder(
    model: Model, hardware: Hardware, tokenizer: Callable[[], Tokenizer]
) -> SentenceEncoder | LibraryEncoder:
    weight_names(model)
    for pickle in model.folder.glob("*/pytorch_model.bin"):
        if not pickle.with_name("model.safetensors").exists():
            raise ParcError(f"{pickle} is a pickle, and PARC loads none. Save the model again with safetensors.")
    recipe = recipe_of(model)
    return SentenceEncoder(model, hardware, tokenizer(), recipe) if recipe else LibraryEncoder(model, hardware)
