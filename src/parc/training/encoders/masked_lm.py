"""The objective of a masked LM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from typing import NamedTuple

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from parc.models.backends.batches import Batch, send
from parc.models.backends.masked import PackedMaskedLM
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import trainable_family
from parc.models.tokenizer import Tokenizer, Tokens
from parc.storage.checkpoint_store import CheckpointStore
from parc.training.config import DROPOUT
from parc.training.encoders.masking import Masking
from parc.training.encoders.texts import TextDataset
from parc.training.loop import Trainer, adamw
from parc.training.planned_batches import PlannedBatches
from parc.training.schedules import linear


class MaskedBatch(NamedTuple):
    seen: Batch
    positions: np.ndarray  # [M], of the tokens to predict
    targets: np.ndarray  # [M], their true ids


@dataclass(frozen=True)
class MaskedTokens(PlannedBatches):
    """The mean cross-entropy of a batch's masked tokens. Each step draws its masks afresh."""

    network: PackedMaskedLM
    masking: Masking
    dataset: TextDataset

    def batches(self, start_step: int) -> Iterator[MaskedBatch]:
        for step, rows in enumerate(super().batches(start_step), start_step):
            random = np.random.default_rng([self.dataset.config.seed, step])
            yield self._masked([self.dataset.inputs[row] for row in rows], random)

    def loss(self, batch: MaskedBatch) -> Tensor:
        return self._total_loss(batch) / max(1, len(batch.targets))

    def held_out_score(self) -> float | None:
        """The mean log-probability of a masked token, with the same masks after every epoch."""
        config = self.dataset.config
        random = np.random.default_rng(config.seed)
        batches = [self._masked(some, random) for some in batched(self.dataset.held_out, config.batch, strict=False)]
        if not batches:
            return None
        return -sum(float(self._total_loss(batch)) for batch in batches) / sum(len(batch.targets) for batch in batches)

    def _masked(self, inputs: Sequence[Tokens], random: np.random.Generator) -> MaskedBatch:
        batch = Batch.of(inputs)
        seen, positions = self.masking(batch.ids, random)
        return MaskedBatch(replace(batch, ids=seen), positions, batch.ids[positions])

    def _total_loss(self, batch: MaskedBatch) -> Tensor:
        states = self.network.encoder(batch.seen)  # at every token, as a short text may have none to predict
        logits = self.network.head(states[send(batch.positions, states.device)])  # [M, V]
        return F.cross_entropy(logits, send(batch.targets, logits.device), reduction="sum")


def masked_lm_trainer(
    model: Model, tokenizer: Tokenizer, hardware: Hardware, dataset: TextDataset, name: str, store: CheckpointStore
) -> Trainer:
    """Once it has run."""
    config = dataset.config
    family = trainable_family(model)
    network = PackedMaskedLM(model, family, hardware, config.train_from, DROPOUT, train_words=config.freeze is None)
    optimizer = adamw(network.encoder.parameters, config.rate)
    trainer = Trainer(name, store, network.encoder.trained, optimizer, linear(config.rate), config.seed)
    trainer.run(MaskedTokens(network, Masking.of(tokenizer), dataset))
    return trainer
