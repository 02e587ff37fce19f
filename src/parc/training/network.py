"""An encoder with a head."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from parc.models.backends.batches import Batch, in_batches
from parc.models.backends.masked import PackedMaskedLM
from parc.models.backends.packed import PackedEncoder
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import trainable_family
from parc.models.tokenizer import Tokens
from parc.storage.arrays import VectorBatches
from parc.storage.checkpoint_store import CheckpointStore
from parc.tasks.base import Task
from parc.training.activations import ActivationCache
from parc.training.config import TrainingConfig
from parc.training.heads import POOLED_HEADS, LstmHead, MaskHead, head_for_label_words

StoreOfLayers = Callable[[int | str], CheckpointStore]  # for the states after so many blocks, or after "all" of them


@dataclass(frozen=True)
class Network:
    encoder: PackedEncoder
    head: nn.Module  # inputs to logits
    task_head: Any  # a `TaskHead`, or the head of a task on words
    batch_tokens: int

    @classmethod
    def to_train(
        cls,
        model: Model,
        hardware: Hardware,
        task: Task,
        config: TrainingConfig,
        words: Sequence[Sequence[int]] = (),
        mask: int = 0,
    ) -> Network:
        """`words` and `mask` are for the `mask` head."""
        family = trainable_family(model)
        train_from = None if config.head == "lstm" else config.freeze + 1
        if config.head == "mask":
            masked = PackedMaskedLM(model, family, hardware, train_from, config.dropout)
            return cls(masked.encoder, MaskHead(masked, words, mask), head_for_label_words(task), hardware.batch_tokens)
        encoder = PackedEncoder(model, family, hardware, train_from, config.dropout)
        return cls._with_pooled_head(encoder, hardware, task, config)

    @classmethod
    def to_predict(cls, model: Model, hardware: Hardware, task: Task, head: str) -> Network:
        """With the weights in the model's changes."""
        encoder = PackedEncoder(model, trainable_family(model), hardware)
        network = cls._with_pooled_head(encoder, hardware, task, TrainingConfig.checked({"head": head, "dropout": 0}))
        network.head.load_state_dict({name: encoder.weights[f"head.{name}"] for name in network.head.state_dict()})
        return network

    @classmethod
    def _with_pooled_head(
        cls, encoder: PackedEncoder, hardware: Hardware, task: Task, config: TrainingConfig
    ) -> Network:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(config.seed)
            task_head = task.head(encoder.width)
            head = POOLED_HEADS[config.head](encoder, task_head, config.dropout)
        return cls(encoder, head.to(encoder.device), task_head, hardware.batch_tokens)

    @property
    def parameters(self) -> list[Tensor]:
        return [*self.encoder.parameters, *self.head.parameters()]

    @property
    def weights(self) -> dict[str, Tensor]:
        """The same memory, under the checkpoint's names."""
        return self.encoder.trained | {f"head.{name}": weight for name, weight in self.head.state_dict().items()}

    def log_probabilities(self, inputs: Sequence[Tokens]) -> VectorBatches:
        def forward(chosen: np.ndarray) -> Tensor:
            return self.task_head.log_probabilities(self.head([inputs[at] for at in chosen]))

        lengths = [len(tokens.ids) for tokens in inputs]
        return in_batches(lengths, forward, self.batch_tokens, on_cpu=self.encoder.device.type == "cpu")

    def cache_frozen_layers(self, inputs: Sequence[Tokens], freeze: int, store_of: StoreOfLayers) -> None:
        encoder = self.encoder
        depth = min(freeze, len(encoder.blocks))

        def after_frozen_blocks(batch: Batch) -> Tensor:
            layers = encoder.layers(batch, start=(0, encoder.embed(batch)))
            return next(islice(layers, depth, None))

        if isinstance(self.head, LstmHead):
            activations = ActivationCache(self.head.layers, encoder.dtype)
            activations.prepare(inputs, store_of("all"), self.batch_tokens, encoder.device)
            self.head.layers = activations
        elif depth:
            activations = ActivationCache(after_frozen_blocks, encoder.dtype)
            activations.prepare(inputs, store_of(depth), self.batch_tokens, encoder.device)
            encoder.start = lambda batch: (depth, activations(batch).float())
