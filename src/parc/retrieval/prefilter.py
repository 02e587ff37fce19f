"""Which pairs of unit vectors may reach a similarity, found in bf16 at twice the speed of fp32."""

import numpy as np
import torch

from parc.models.backends.layers import Linear
from parc.models.hardware import keep_freed_memory

# Rounding two unit vectors to bf16 moves their product by at most 2^-7; the rest covers the sum's own rounding.
ERROR = 2**-7 + 2e-4


class Prefilter:
    def __init__(self, queries: np.ndarray) -> None:
        keep_freed_memory()
        self.products = Linear(torch.tensor(queries), torch.zeros(len(queries)), torch.device("cpu"), torch.bfloat16)

    @staticmethod
    def halve(block: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(np.require(block, requirements="W")).bfloat16()

    def __call__(self, block: torch.Tensor, floors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The queries, ascending, and the rows of all pairs that reach the query's floor, and of a few that do not."""
        # The bias takes the floor off before the sum is rounded, so only a sign is read. It is rounded up itself.
        bias = torch.from_numpy(ERROR - floors)
        self.products.bias = (bias + bias.abs() * 2**-7).bfloat16()
        signs = self.products(block).view(torch.int16).numpy()
        rows, queries = np.divmod(np.flatnonzero(signs >= 0), len(floors))
        order = np.argsort(queries.astype(np.int16), kind="stable")
        return queries[order], rows[order]
