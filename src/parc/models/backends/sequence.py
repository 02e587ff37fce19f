"""The logits of a model that was published with a head for classifying sequences."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from parc.models.backends.batches import Batch, in_batches
from parc.models.backends.deberta import PackedDeberta
from parc.models.backends.packed import PackedEncoder
from parc.models.backends.padded import autocast, load_pretrained, padded_inputs
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import DEBERTA, Family, family_of, is_packed_deberta
from parc.models.tokenizer import Tokens
from parc.storage.arrays import VectorBatches

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"tanh": torch.tanh, "relu": F.relu, "gelu": F.gelu}


class PackedLogits:
    def __init__(self, encoder: PackedEncoder, family: Family) -> None:
        self.encoder = encoder
        self.dense = encoder.layer(family.classifier.dense)
        self.activation = ACTIVATIONS[family.classifier.activation]
        self.output = encoder.layer(family.classifier.output)

    def __call__(self, batch: Batch) -> Tensor:
        first_tokens = self.encoder(batch, np.flatnonzero(batch.positions == 0))
        return F.linear(self.activation(F.linear(first_tokens, *self.dense)), *self.output)


class PaddedLogits:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        self.hardware = hardware
        self.network = load_pretrained(model, "AutoModelForSequenceClassification").to(hardware.device)

    def __call__(self, batch: Batch) -> Tensor:
        with autocast(self.hardware):
            return self.network(**padded_inputs(batch, self.network)[0]).logits.float()


class SequenceClassifier:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        self.hardware = hardware
        self.logits: Callable[[Batch], Tensor]
        if family := family_of(model):
            self.logits = PackedLogits(PackedEncoder(model, family, hardware), family)
        elif is_packed_deberta(model):
            self.logits = PackedLogits(PackedDeberta(model, hardware), DEBERTA)
        else:
            self.logits = PaddedLogits(model, hardware)

    def __call__(self, inputs: Sequence[Tokens]) -> VectorBatches:
        def forward(chosen: np.ndarray) -> Tensor:
            return self.logits(Batch.of([inputs[at] for at in chosen]))

        lengths = [len(tokens.ids) for tokens in inputs]
        return in_batches(lengths, forward, self.hardware.batch_tokens, on_cpu=self.hardware.kind == "cpu")
