"""The last layer of a multi-label classifier, its loss, and how its checkpoints are compared."""

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from parc.tasks.classification_head import ClassificationHead


class MultiLabelHead(ClassificationHead):
    """The same layer, with a sigmoid for each label in place of the softmax."""

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """A row's loss is the mean over its labels, as in transformers."""
        return binary_cross_entropy_with_logits(logits, targets, reduction="sum") / self.out_features

    def log_probabilities(self, logits: Tensor) -> Tensor:
        return logsigmoid(logits)

    def score(self, log_probabilities: np.ndarray, targets: np.ndarray, held_out: int) -> float:
        """One less the Brier score. Counting right answers would favour a checkpoint that says no to everything."""
        squared_errors = (np.exp(log_probabilities) - targets) ** 2
        return float((1 - squared_errors.mean(1)).sum())
