"""What is put on an encoder to classify. Each maps the encoder's states for a batch to logits [B, classes]."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from parc.models.batches import Batch, send
from parc.models.packed import PackedEncoder


class Head(nn.Module):
    def __init__(self, encoder: PackedEncoder, classes: int, dropout: float) -> None:
        super().__init__()
        self.encoder, self.dropout = encoder, dropout
        self.output = nn.Linear(encoder.width, classes)
        nn.init.normal_(self.output.weight, std=0.02)
        nn.init.zeros_(self.output.bias)

    def dropped(self, x: Tensor) -> Tensor:
        return F.dropout(x, self.dropout, torch.is_grad_enabled())


class FirstToken(Head):
    def forward(self, batch: Batch) -> Tensor:
        return self.output(self.dropped(self.encoder(batch, np.flatnonzero(batch.positions == 0))))


class Recurrent(Head):
    """A learned mix of all layers, two bidirectional LSTM layers of the encoder's width, and max-pooling."""

    def __init__(self, encoder: PackedEncoder, classes: int, dropout: float) -> None:
        super().__init__(encoder, classes, dropout)
        self.mix = nn.Parameter(torch.zeros(len(encoder.blocks) + 1))
        # Each direction apart, on a rectangle, because a CPU has a fast kernel for that and none for packed sequences.
        self.lstms = nn.ModuleList(nn.LSTM(encoder.width, encoder.width // 2, batch_first=True) for _ in range(4))
        self.layers = lambda batch: torch.cat([states.to(encoder.dtype) for states in encoder.layers(batch)], 1)

    def forward(self, batch: Batch) -> Tensor:
        layers, device = self.layers(batch).unflatten(1, (len(self.mix), -1)), self.mix.device  # [T, layers, H]
        steps, lengths = np.arange(batch.lengths.max()), batch.lengths[:, None]
        rows, real = send(np.arange(len(lengths))[:, None], device), send(steps < lengths, device)
        backwards = send(np.where(steps < lengths, lengths - 1 - steps, steps), device)  # padding stays at the end
        x = layers.new_zeros(*real.shape, layers.shape[2])
        x[real] = self.mix.softmax(0).to(layers.dtype) @ layers
        with torch.autocast(device.type, layers.dtype, enabled=layers.dtype != torch.float32):
            for forth, back in (self.lstms[:2], self.lstms[2:]):  # type: ignore[misc]
                x = torch.cat([forth(x)[0], back(x[rows, backwards])[0][rows, backwards]], 2)
        return self.output(self.dropped(x.masked_fill(~real[..., None], -torch.inf).amax(1).float()))


HEADS: dict[str, type[Head]] = {"first": FirstToken, "lstm": Recurrent}
