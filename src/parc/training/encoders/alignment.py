"""The objective of explicit alignment."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from parc.models.backends.packed import PackedEncoder
from parc.models.backends.words import states_at
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import trainable_family
from parc.storage.checkpoint_store import CheckpointStore
from parc.training.config import DROPOUT
from parc.training.encoders.alignment_losses import LOSSES
from parc.training.encoders.linked_pairs import LinkedDataset
from parc.training.loop import Trainer, adamw
from parc.training.planned_batches import PlannedBatches
from parc.training.schedules import linear

PROJECTED_WIDTH = 128


class Alignment(PlannedBatches):
    """A loss on the last states of linked words, and the penalty. A batch is some positions in the dataset."""

    def __init__(self, encoder: PackedEncoder, dataset: LinkedDataset) -> None:
        self.encoder = encoder
        self.dataset = dataset
        self.config = dataset.config
        self.head = self._new_head().to(encoder.device)
        self.pretrained = [weight.detach().clone() for weight in encoder.parameters] if self.config.penalty else []

    def loss(self, batch: np.ndarray) -> Tensor:
        sides = [half[row] for half in (self.dataset.sources, self.dataset.targets) for row in batch]
        states = states_at([side.linked for side in sides], [side.sentence for side in sides], self.encoder)
        sources, targets = self.head(states).chunk(2)
        loss = LOSSES[self.config.objective](sources, targets)
        if self.config.penalty:
            loss = loss + self.config.penalty * self._squared_distance()
        return loss

    def held_out_score(self) -> None:
        return None

    def _squared_distance(self) -> Tensor:
        pairs = zip(self.encoder.parameters, self.pretrained, strict=True)
        return torch.stack([F.mse_loss(now, before, reduction="sum") for now, before in pairs]).sum()

    def _new_head(self) -> nn.Module:
        """A contrastive loss compares words through it. It is no part of the trained model."""
        if self.config.objective == "l2":
            return nn.Identity()
        width = self.encoder.width
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.config.seed)
            return nn.Sequential(
                nn.Linear(width, width, bias=False), nn.ReLU(), nn.Linear(width, PROJECTED_WIDTH, bias=False)
            )


def alignment_trainer(
    model: Model, hardware: Hardware, dataset: LinkedDataset, name: str, store: CheckpointStore
) -> Trainer:
    """Once it has run."""
    config = dataset.config
    family = trainable_family(model)
    encoder = PackedEncoder(model, family, hardware, config.train_from, DROPOUT, train_words=config.freeze is None)
    objective = Alignment(encoder, dataset)
    weights = encoder.trained | objective.head.state_dict(prefix="head.")
    # The penalty takes the place of weight decay, which would pull away from the pretrained weights.
    optimizer = adamw([*encoder.parameters, *objective.head.parameters()], config.rate, decay=0)
    trainer = Trainer(name, store, weights, optimizer, linear(config.rate), config.seed)
    trainer.run(objective)
    return trainer
