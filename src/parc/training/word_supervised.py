"""Fine-tuning on sentences whose words have tags."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from torch import Tensor

from parc.models.backends.batches import send
from parc.storage.checkpoint_store import CheckpointStore
from parc.tasks.words.base import WordTask
from parc.training.dataset import WordDataset
from parc.training.loop import RATE_FACTOR, Trainer, adamw
from parc.training.network import Network, StoreOfLayers
from parc.training.planned_batches import PlannedBatches
from parc.training.schedules import halved_on_stalls, linear
from parc.training.word_network import answers, word_counts

HEAD_RATE = 1e-3  # a new head, and above all a parser's, learns too slowly at the encoder's rate


@dataclass(frozen=True)
class WordSupervised(PlannedBatches):
    """The objective. A batch is some positions in the dataset."""

    network: Network
    task: WordTask
    dataset: WordDataset

    def loss(self, batch: np.ndarray) -> Tensor:
        sentences = [self.dataset.inputs[row] for row in batch]
        states = self.network.head(sentences)
        targets = send(np.concatenate([self.dataset.targets[row] for row in batch]), states.device)
        return self.network.task_head.loss(states, word_counts(sentences), targets) / self._words_a_batch

    def held_out_score(self) -> float | None:
        """The task's own measure. The likelihood of the true tags, or relations, breaks ties."""
        sentences = self.dataset.held_out_inputs
        if not sentences:
            return None
        order, found = map(np.concatenate, zip(*answers(self.network, sentences), strict=True))
        scores = replace(self.task.scores_from(np.nan_to_num(found)), lengths=word_counts(sentences)[order])
        rows = self.task.decode(scores).with_columns(self.dataset.held_out_labels[order].alias("label"))
        right, mentions = self.task.f1_counts(rows).sum(0)
        outputs = self.task.targets(rows).reshape(len(found), -1)[:, 0]
        known = np.flatnonzero(outputs >= 0)
        likelihood = scores.probabilities[known, outputs[known]].sum() / len(found)
        return float(right + likelihood) / (1 + float(mentions))

    @cached_property
    def _words_a_batch(self) -> float:
        """On average, so that every word weighs the same although a batch's sentences are of one length."""
        return self.dataset.config.batch * float(word_counts(self.dataset.inputs).mean())


def finetune_words(
    network: Network, task: WordTask, dataset: WordDataset, name: str, store: CheckpointStore, store_of: StoreOfLayers
) -> Trainer:
    """The trainer, once it has run."""
    config = dataset.config
    if config.head == "lstm":
        optimizer = adamw(network.parameters, config.rate, decay=0)
        schedule = halved_on_stalls(config.rate)
    else:
        optimizer = adamw(network.head.parameters(), config.rate)
        optimizer.param_groups[0][RATE_FACTOR] = max(1, HEAD_RATE / config.rate)
        optimizer.add_param_group({"params": network.encoder.parameters})
        schedule = linear(config.rate)
    if len(dataset.epochs) > 1:
        windows = [window for sentence in dataset.inputs for window in sentence.windows]
        network.cache_frozen_layers(windows, config.freeze, store_of)
    trainer = Trainer(name, store, network.weights, optimizer, schedule, config.seed)
    trainer.run(WordSupervised(network, task, dataset))
    return trainer
