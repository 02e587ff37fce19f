"""A linear layer on each word's state."""

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import cross_entropy


class TaggingHead(nn.Linear):
    """States are [words, width], for sentences of these `lengths` end to end."""

    def __init__(self, width: int, tags: int) -> None:
        super().__init__(width, tags)
        nn.init.normal_(self.weight, std=0.02)
        nn.init.zeros_(self.bias)

    def loss(self, states: Tensor, lengths: np.ndarray, targets: Tensor) -> Tensor:
        return cross_entropy(self(states), targets, reduction="sum")

    def answers(self, states: Tensor, lengths: np.ndarray) -> Tensor:
        return self(states).softmax(1)
