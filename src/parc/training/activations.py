"""The states of layers that are not trained: computed once, for all epochs and seeds."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from parc.models.backends.batches import Batch, cut_into_batches
from parc.models.finite import diverged
from parc.models.tokenizer import Tokens
from parc.progress import progress
from parc.storage.checkpoint_store import CheckpointStore

MOST_BYTES = 3 << 30  # the states of further inputs are computed each time
FILE_TOKENS = 1 << 15


class ActivationCache:
    def __init__(self, compute: Callable[[Batch], Tensor], dtype: torch.dtype) -> None:
        """`compute` gives [T, any width]. The states are held in `dtype`."""
        self.compute = compute
        self.dtype = dtype
        self.kept: dict[bytes, Tensor] = {}
        self.size = 0

    def __call__(self, batch: Batch) -> Tensor:
        keys = [tokens.content for tokens in batch.inputs]
        if all(key in self.kept for key in keys):
            return torch.cat([self.kept[key] for key in keys])
        return self._keep(batch.inputs, self._computed(batch.inputs))

    def prepare(self, inputs: Sequence[Tokens], store: CheckpointStore, budget: int, device: torch.device) -> None:
        """Compute all beforehand, in full batches, or read what another run has left in the store."""
        distinct = {tokens.content: tokens for tokens in inputs}.values()
        ordered = sorted(distinct, key=lambda tokens: (len(tokens.ids), tokens))
        with progress("frozen layers", len(ordered)) as bar:
            for group in _cut(ordered, FILE_TOKENS):
                if self.size >= MOST_BYTES:
                    return
                name = hashlib.sha256(b"".join(tokens.content for tokens in group)).hexdigest()[:32]
                states = self._stored(store, name, device)
                if states is None:
                    states = torch.cat([self._computed(batch) for batch in _cut(group, budget)])
                    if not _is_finite(states):
                        raise diverged()
                    if store.folder:
                        store.put(name, {"states": states.view(torch.uint8).numpy()})
                self._keep(group, states)
                bar.update(len(group))

    def _stored(self, store: CheckpointStore, name: str, device: torch.device) -> Tensor | None:
        stored = store.get(name)
        if not stored:
            return None
        states = torch.from_numpy(stored["states"]).view(self.dtype)
        return states.to(device) if _is_finite(states) else None

    @torch.no_grad()
    def _computed(self, inputs: Sequence[Tokens]) -> Tensor:
        return self.compute(Batch.of(inputs)).to(self.dtype)

    def _keep(self, inputs: Sequence[Tokens], states: Tensor) -> Tensor:
        if self.size < MOST_BYTES:
            self.size += states.nbytes
            parts = states.split([len(tokens.ids) for tokens in inputs])
            self.kept.update(zip((tokens.content for tokens in inputs), parts, strict=True))
        return states


def _is_finite(states: Tensor) -> bool:
    return bool(states.sum().isfinite())  # one pass and no copy; states are never in fp16, so the sum cannot overflow


def _cut(inputs: Sequence[Tokens], budget: int) -> list[Sequence[Tokens]]:
    return [inputs[these] for these in cut_into_batches(np.array([len(one.ids) for one in inputs]), budget)]
