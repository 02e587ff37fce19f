"""The last layer of a classifier, its loss, and how its checkpoints are compared."""

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import cross_entropy


class ClassificationHead(nn.Linear):
    """States [B, width] to logits [B, classes]."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes)
        nn.init.normal_(self.weight, std=0.02)
        nn.init.zeros_(self.bias)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(logits, targets, reduction="sum")

    def log_probabilities(self, logits: Tensor) -> Tensor:
        return logits.log_softmax(1)

    def score(self, log_probabilities: np.ndarray, targets: np.ndarray, held_out: int) -> float:
        """The number of right answers. Likelihood breaks ties: over all `held_out` rows it adds at most a half."""
        right = (log_probabilities.argmax(1) == targets).sum()
        likelihood = np.exp(log_probabilities[np.arange(len(targets)), targets]).sum() / held_out
        return float(right + likelihood / 2)
