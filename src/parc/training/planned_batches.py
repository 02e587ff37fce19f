"""What the objectives share whose dataset lists each epoch's batches beforehand."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any


class PlannedBatches:
    dataset: Any  # with `epochs`: each batch's positions in it

    @property
    def steps_per_epoch(self) -> list[int]:
        return [len(epoch) for epoch in self.dataset.epochs]

    def batches(self, start_step: int) -> Iterator[Any]:
        """Their positions."""
        return islice(chain.from_iterable(self.dataset.epochs), start_step, None)
