"""What reads an encoder's states for a task's head: the first token, an LSTM, or the masked LM at a mask."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from parc.models.backends.batches import Batch, send
from parc.models.backends.masked import PackedMaskedLM, label_scores
from parc.models.backends.packed import PackedEncoder
from parc.models.tokenizer import Tokens
from parc.tasks.base import Task
from parc.training.config import ROTATIONS


class TaskHead(Protocol):
    """The torch module that `Task.head` gives."""

    def __call__(self, states: Tensor) -> Tensor:
        """Logits."""

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Summed over the rows."""

    def log_probabilities(self, logits: Tensor) -> Tensor: ...

    def score(self, log_probabilities: np.ndarray, targets: np.ndarray, held_out: int) -> float:
        """Summed over these of the `held_out` rows. Higher is better."""


def head_for_label_words(task: Task) -> TaskHead:
    """Where a masked LM gives the logits, the head's own weights are not used."""
    with torch.random.fork_rng(devices=[]):
        return task.head(1)


class PooledHead(nn.Module):
    """Inputs to logits, through one vector for each."""

    def __init__(self, encoder: PackedEncoder, output: TaskHead, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.output = output
        self.dropout = dropout

    def forward(self, inputs: Sequence[Tokens]) -> Tensor:
        pooled = self.pool(Batch.of(inputs))
        return self.output(F.dropout(pooled, self.dropout, torch.is_grad_enabled()))

    def pool(self, batch: Batch) -> Tensor:
        """[B, H]"""
        raise NotImplementedError


class FirstTokenHead(PooledHead):
    def pool(self, batch: Batch) -> Tensor:
        return self.encoder(batch, np.flatnonzero(batch.positions == 0))


class LstmHead(PooledHead):
    """A learned mix of all layers, two bidirectional LSTM layers of the encoder's width, and max-pooling."""

    def __init__(self, encoder: PackedEncoder, output: TaskHead, dropout: float) -> None:
        super().__init__(encoder, output, dropout)
        self.mix = nn.Parameter(torch.zeros(len(encoder.blocks) + 1))
        # Each direction apart, on a rectangle, because a CPU has a fast kernel for that and none for packed sequences.
        self.lstms = nn.ModuleList(nn.LSTM(encoder.width, encoder.width // 2, batch_first=True) for _ in range(4))
        self.rotations = encoder.place(ROTATIONS) if ROTATIONS in encoder.weights else None
        self.layers: Callable[[Batch], Tensor] = self._all_layers  # training puts a cache in front
        if encoder.device.type == "cuda" and encoder.dtype == torch.float32:
            torch.backends.cudnn.allow_tf32 = False  # or its LSTM would round as half precision does

    def pool(self, batch: Batch) -> Tensor:
        states, is_token = self.sequences(batch)
        return states.masked_fill(~is_token[..., None], -torch.inf).amax(1).float()

    def sequences(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The LSTM's states [B, L, H], and which of them are of tokens."""
        device = self.mix.device
        layers = self.layers(batch).unflatten(1, (len(self.mix), -1))  # [T, layers, H]
        steps = np.arange(batch.lengths.max())
        lengths = batch.lengths[:, None]
        rows = send(np.arange(len(lengths))[:, None], device)
        is_token = send(steps < lengths, device)  # [B, L]
        backwards = send(np.where(steps < lengths, lengths - 1 - steps, steps), device)  # padding stays at the end
        x = layers.new_zeros(*is_token.shape, layers.shape[2])
        x[send(batch.owners, device), send(batch.positions, device)] = self.mix.softmax(0).to(layers.dtype) @ layers
        if x.is_cuda:  # there autocast would run an LSTM in fp16, whose gradients need loss scaling
            x = x.float()
        with torch.autocast(device.type, x.dtype, enabled=x.dtype != torch.float32):
            for forth, back in (self.lstms[:2], self.lstms[2:]):  # type: ignore[misc]
                left_to_right = forth(x)[0]
                right_to_left = back(x[rows, backwards])[0][rows, backwards]
                x = torch.cat([left_to_right, right_to_left], 2)
        return x, is_token

    def _all_layers(self, batch: Batch) -> Tensor:
        layers = self.encoder.layers(batch)
        if self.rotations is not None:
            layers = map(torch.matmul, layers, self.rotations, strict=True)
        return torch.cat([states.to(self.encoder.dtype) for states in layers], 1)


class MaskHead(nn.Module):
    """The label words' scores at each prompt's mask. Its weights are the masked LM's own."""

    def __init__(self, masked: PackedMaskedLM, words: Sequence[Sequence[int]], mask: int) -> None:
        super().__init__()
        self.masked = masked
        self.words = words
        self.mask = mask

    def forward(self, inputs: Sequence[Tokens]) -> Tensor:
        return label_scores(self.masked, inputs, self.words, self.mask)


POOLED_HEADS: dict[str, type[PooledHead]] = {"first": FirstTokenHead, "lstm": LstmHead}
