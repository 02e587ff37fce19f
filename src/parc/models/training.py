"""The one training loop. What is trained, and on what loss, is the caller's business."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import torch
from torch import Tensor

Item = TypeVar("Item")
CLIP = 1.0


def adamw(parameters: Iterable[Tensor], rate: float, decay: float = 0.01) -> torch.optim.AdamW:
    return torch.optim.AdamW(parameters, rate, weight_decay=decay, fused=True)


def train_on(batches: Iterable[Item], loss: Callable[[Item], Tensor], optimizer: torch.optim.Optimizer) -> None:
    """One step for each batch."""
    parameters: Sequence[Tensor] = [tensor for group in optimizer.param_groups for tensor in group["params"]]
    for batch in batches:
        loss(batch).backward()
        torch.nn.utils.clip_grad_norm_(parameters, CLIP, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
