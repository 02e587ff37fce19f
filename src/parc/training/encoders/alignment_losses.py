"""How far B source words [B, H] are from their B translations."""

import torch
from torch import Tensor
from torch.nn import functional as F

TEMPERATURE = 0.1


def l2(sources: Tensor, targets: Tensor) -> Tensor:
    return (sources - targets).square().sum(1).mean()


def weak_contrastive(sources: Tensor, targets: Tensor) -> Tensor:
    """Each word picks its translation among the B words of the other side."""
    logits = _similarities(sources, targets)  # [B, B]
    partners = torch.arange(len(sources), device=logits.device)
    return (F.cross_entropy(logits, partners) + F.cross_entropy(logits.T, partners)) / 2


def strong_contrastive(sources: Tensor, targets: Tensor) -> Tensor:
    """Each picks it among all 2B − 1 others, so the words of its own language are negatives too."""
    words = torch.cat([sources, targets])
    is_itself = torch.eye(len(words), dtype=torch.bool, device=words.device)
    logits = _similarities(words, words).masked_fill(is_itself, -torch.inf)  # [2B, 2B]
    partners = torch.arange(len(words), device=words.device).roll(len(sources))
    return F.cross_entropy(logits, partners)


def _similarities(first: Tensor, second: Tensor) -> Tensor:
    return F.normalize(first) @ F.normalize(second).T / TEMPERATURE


LOSSES = {"l2": l2, "weak-contrastive": weak_contrastive, "strong-contrastive": strong_contrastive}
