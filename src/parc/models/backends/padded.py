"""Any other architecture, through transformers' own forward."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor
lazy import transformers

from parc.errors import ParcError
from parc.models.backends.batches import DTYPES, Batch, send
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import no_head, weight_names


def load_pretrained(model: Model, auto_class: str, **options: Any) -> Any:
    """Load with one of transformers' Auto classes, with no pickle and no remote code."""
    weight_names(model)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        network, loading = getattr(transformers, auto_class).from_pretrained(
            model.folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
            **options,
        )
    except (ValueError, OSError) as error:
        raise ParcError(f"Cannot load {model.location} with {auto_class}: {str(error).splitlines()[0]}") from None
    missing = sorted(name for name in loading["missing_keys"] if "pooler" not in name)
    if missing and auto_class == "AutoModelForMaskedLM":
        raise no_head(model)
    if missing and auto_class in ("AutoModel", "AutoModelForSequenceClassification"):  # or it would be made up
        raise ParcError(f"{model.location} lacks the weight {missing[0]}. Save or download the model again.")
    return network


def autocast(hardware: Hardware) -> AbstractContextManager[Any]:
    return torch.autocast(hardware.kind, DTYPES[hardware.precision], enabled=hardware.precision != "fp32")


def padded_inputs(batch: Batch, network: Any) -> tuple[dict[str, Tensor], tuple[Tensor, Tensor]]:
    """The network's arguments, and where in them each of the batch's tokens is."""
    grid = np.zeros((3, len(batch.lengths), batch.lengths.max()), np.int64)
    grid[0] = getattr(network.config, "pad_token_id", None) or 0
    grid[:, batch.owners, batch.positions] = np.stack([batch.ids, np.ones_like(batch.ids), batch.segments])
    ids, mask, segments = send(grid, network.device)
    inputs = {"input_ids": ids, "attention_mask": mask}
    if getattr(network.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = segments
    return inputs, (send(batch.owners, network.device), send(batch.positions, network.device))


class PaddedEncoder:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        self.hardware = hardware
        self.network = load_pretrained(model, "AutoModel").to(hardware.device)

    def layers(self, batch: Batch, keep: np.ndarray | None = None) -> list[Tensor]:
        inputs, tokens = padded_inputs(batch, self.network)
        with autocast(self.hardware):
            output = self.network(**inputs, output_hidden_states=True)
        layers = [states[tokens].float() for states in (*output.hidden_states[:-1], output.last_hidden_state)]
        if keep is not None:
            layers[-1] = layers[-1][keep]
        return layers

    def __call__(self, batch: Batch, keep: np.ndarray | None = None) -> Tensor:
        return self.layers(batch, keep)[-1]
