"""Fine-tuning on labelled rows."""

import logging
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from parc.models.backends.batches import send
from parc.storage.checkpoint_store import CheckpointStore
from parc.training.dataset import TokenizedDataset
from parc.training.loop import Trainer, adamw
from parc.training.network import Network, StoreOfLayers
from parc.training.planned_batches import PlannedBatches
from parc.training.schedules import halved_on_stalls, linear

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Supervised(PlannedBatches):
    """The objective. A batch is some positions in the dataset."""

    network: Network
    dataset: TokenizedDataset

    def loss(self, batch: np.ndarray) -> Tensor:
        logits = self.network.head([self.dataset.inputs[row] for row in batch])
        targets = send(self.dataset.targets[batch], logits.device)
        return self.network.task_head.loss(logits, targets) / self.dataset.config.batch  # a short batch weighs less

    def held_out_score(self) -> float | None:
        rows = self.dataset.held_out
        if not len(rows):
            return None
        targets = self.dataset.targets[rows]
        total = 0.0
        for positions, log_probabilities in self.network.log_probabilities([self.dataset.inputs[row] for row in rows]):
            total += self.network.task_head.score(log_probabilities, targets[positions], len(rows))
        return total / len(rows)


def finetune(
    network: Network, dataset: TokenizedDataset, name: str, store: CheckpointStore, store_of: StoreOfLayers
) -> Trainer:
    """The trainer, once it has run."""
    config = dataset.config
    if config.head == "lstm":
        optimizer = adamw(network.parameters, config.rate, decay=0)
        schedule = halved_on_stalls(config.rate)
    else:
        optimizer = adamw(network.parameters, config.rate)
        schedule = linear(config.rate)
        if config.freeze >= len(network.encoder.blocks):
            log.warning("Freezing %d blocks leaves only the head to train. Lower `freeze`.", config.freeze)
    network.cache_frozen_layers(dataset.inputs, config.freeze, store_of)
    trainer = Trainer(name, store, network.weights, optimizer, schedule, config.seed)
    trainer.run(Supervised(network, dataset))
    return trainer
