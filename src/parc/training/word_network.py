"""An encoder with a head on each word's first subword."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from parc.models.backends.batches import Batch, in_batches
from parc.models.backends.packed import PackedEncoder
from parc.models.backends.words import states_at
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import trainable_family
from parc.models.words import Subwords
from parc.storage.arrays import VectorBatches
from parc.tasks.words.base import WordTask
from parc.training.config import WordConfig
from parc.training.heads import LstmHead, PooledHead
from parc.training.network import Network


class WordsHead(PooledHead):
    def forward(self, sentences: Sequence[Subwords]) -> Tensor:  # type: ignore[override]
        """[words, H], for the task's head."""
        states = states_at([sentence.starts for sentence in sentences], sentences, self.token_states)
        return F.dropout(states, self.dropout, torch.is_grad_enabled())

    def token_states(self, batch: Batch) -> Tensor:
        return self.encoder(batch)


class LstmWordsHead(WordsHead, LstmHead):
    def token_states(self, batch: Batch) -> Tensor:
        states, is_token = self.sequences(batch)
        return states[is_token].float()


def word_network(model: Model, hardware: Hardware, task: WordTask, config: WordConfig, to_train: bool) -> Network:
    """If the model's changes have a head, it goes on from that."""
    train_from = config.freeze + 1 if to_train and config.head != "lstm" else None
    encoder = PackedEncoder(model, trainable_family(model), hardware, train_from, config.dropout, config.depth)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        task_head = task.head(encoder.width)
        head = (LstmWordsHead if config.head == "lstm" else WordsHead)(encoder, task_head, config.dropout)
    trained = {name: encoder.weights.get(f"head.{name}") for name in head.state_dict()}
    if all(weight is not None and weight.shape == head.state_dict()[name].shape for name, weight in trained.items()):
        head.load_state_dict(trained)
    return Network(encoder, head.to(encoder.device), task_head, hardware.batch_tokens)


def word_counts(sentences: Sequence[Subwords]) -> np.ndarray:
    return np.array([len(sentence.starts) for sentence in sentences])


def answers(network: Network, sentences: Sequence[Subwords]) -> VectorBatches:
    """A batch has a row for each word of its sentences."""

    def forward(chosen: np.ndarray) -> Tensor:
        these = [sentences[at] for at in chosen]
        return network.task_head.answers(network.head(these), word_counts(these))

    lengths = [sentence.length for sentence in sentences]
    return in_batches(lengths, forward, network.batch_tokens, on_cpu=network.encoder.device.type == "cpu")
