"""An encoder with a head, and its training to classify."""

import logging
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from parc.models.batches import Batch, Results, in_batches, send
from parc.models.families import trainable_family
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.masked import PackedMaskedLM, label_scores
from parc.models.packed import PackedEncoder
from parc.models.tokenizer import Tokens
from parc.storage.arrays import Arrays, CheckpointStore
from parc.training.activations import ActivationCache
from parc.training.config import TrainingConfig
from parc.training.dataset import TokenizedDataset
from parc.training.heads import HEADS, Recurrent
from parc.training.loop import Training, adamw, halved_on_stalls, linear

log = logging.getLogger(__name__)


class Network:
    """Inputs to logits. With no `regime` it only predicts, with the weights in the model's changes."""

    def __init__(
        self,
        model: Model,
        hardware: Hardware,
        head: str,
        classes: int,
        regime: TrainingConfig | None = None,
        words: Sequence[Sequence[int]] = (),
        mask: int = 0,
    ) -> None:
        self.budget, self.head = hardware.batch_tokens, torch.nn.Module()
        training = (regime.freeze + 1, regime.dropout) if regime and head != "lstm" else ()
        self.logits: Callable[[Sequence[Tokens]], Tensor]
        if head == "mask":
            masked = PackedMaskedLM(model, trainable_family(model), hardware, *training)
            self.encoder, self.logits = masked.encoder, lambda inputs: label_scores(masked, inputs, words, mask)
            return
        self.encoder = PackedEncoder(model, trainable_family(model), hardware, *training)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(regime.seed if regime else 0)
            self.head = HEADS[head](self.encoder, classes, regime.dropout if regime else 0).to(self.encoder.device)
        if not regime:
            self.head.load_state_dict({name: self.encoder.weights[f"head.{name}"] for name in self.head.state_dict()})
        self.logits = lambda inputs: self.head(Batch.of(inputs))

    def scores(self, inputs: Sequence[Tokens]) -> Results:
        """Positions, and their log-probabilities."""

        def run(chosen: np.ndarray) -> Tensor:
            return self.logits([inputs[at] for at in chosen]).log_softmax(1)

        return in_batches([len(tokens.ids) for tokens in inputs], run, self.budget, self.encoder.device.type == "cpu")

    def hold_frozen_states(
        self, inputs: Sequence[Tokens], depth: int, shelf_for: Callable[[object], CheckpointStore]
    ) -> None:
        encoder, depth = self.encoder, min(depth, len(self.encoder.blocks))
        if isinstance(self.head, Recurrent):
            frozen = self.head.layers = ActivationCache(self.head.layers, encoder.dtype)
            frozen.prepare(inputs, shelf_for("all"), self.budget, encoder.device)
        elif depth:
            frozen = ActivationCache(
                lambda batch: next(islice(encoder.layers(batch, start=(0, encoder.embed(batch))), depth, None)),
                encoder.dtype,
            )
            frozen.prepare(inputs, shelf_for(depth), self.budget, encoder.device)
            encoder.start = lambda batch: (depth, frozen(batch).float())


def finetune(
    network: Network,
    course: TokenizedDataset,
    name: str,
    shelf: CheckpointStore,
    states: Callable[[object], CheckpointStore],
) -> tuple[Arrays, Training[np.ndarray]]:
    """The trained weights. `states` gives the shelf for the frozen states of some depth."""
    regime, recurrent = course.regime, course.regime.head == "lstm"
    if not recurrent and regime.freeze >= len(network.encoder.blocks):
        log.warning("Freezing %d blocks leaves only the head to train. Lower `freeze`.", regime.freeze)
    network.hold_frozen_states(course.inputs, regime.freeze, states)

    def loss(rows: np.ndarray) -> Tensor:
        logits = network.logits([course.inputs[row] for row in rows])
        return cross_entropy(logits, send(course.labels[rows], logits.device), reduction="sum") / regime.batch

    def score() -> float:
        """Accuracy on the held-out rows. Their likelihood only breaks ties."""
        labels, total = course.labels[course.held_out], 0.0
        for at, scores in network.scores([course.inputs[row] for row in course.held_out]):
            likelihood = np.exp(scores[np.arange(len(at)), labels[at]]).sum() / len(labels)
            total += float((scores.argmax(1) == labels[at]).sum() + likelihood / 2)
        return total / max(1, len(labels))

    weights = network.encoder.trained | {f"head.{name}": one for name, one in network.head.state_dict().items()}
    optimizer = adamw([*network.encoder.parameters, *network.head.parameters()], regime.rate, 0 if recurrent else 0.01)
    schedule = (halved_on_stalls if recurrent else linear)(regime.rate)
    training = Training[np.ndarray](name, shelf, weights, optimizer, schedule, regime.seed)
    return training.run(course.epochs, loss, score), training
