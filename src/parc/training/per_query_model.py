"""A masked LM whose weights can be trained, and restored without reading the model again."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from parc.models.backends.masked import MaskLogits, PackedMaskedLM, PaddedMaskedLM, label_logits
from parc.models.hardware import Hardware
from parc.models.hub import Model, require_head
from parc.models.hub.families import family_of
from parc.models.tokenizer import Tokens
from parc.storage.arrays import VectorBatches
from parc.tasks.base import Task
from parc.training.dataset import PerQueryExample
from parc.training.heads import TaskHead, head_for_label_words
from parc.training.loop import adamw, take_steps


@dataclass(frozen=True)
class PerQueryObjective:
    """One epoch on one query's examples, in their order. A batch is a slice of them."""

    masked: MaskLogits
    head: TaskHead
    example: PerQueryExample
    words: Sequence[Sequence[int]]
    mask: int
    batch_size: int

    def batches(self, start_step: int) -> Iterator[slice]:
        for start in range(start_step * self.batch_size, len(self.example.labels), self.batch_size):
            yield slice(start, start + self.batch_size)

    def loss(self, batch: slice) -> Tensor:
        logits = self.logits(self.example.examples[batch])
        targets = torch.tensor(self.example.labels[batch], device=logits.device)
        return self.head.loss(logits, targets) / len(targets)

    def logits(self, prompts: Sequence[Tokens]) -> Tensor:
        return label_logits(self.masked, prompts, self.words, self.mask)

    def renumbered(self, vocabulary: np.ndarray) -> PerQueryObjective:
        """With each token id replaced by its position in this sorted vocabulary."""

        def renumber(prompt: Tokens) -> Tokens:
            return Tokens(array("i", np.searchsorted(vocabulary, prompt.ids).tolist()), prompt.second)

        examples = [renumber(prompt) for prompt in self.example.examples]
        return replace(
            self,
            example=PerQueryExample(examples, self.example.labels, renumber(self.example.query)),
            words=[np.searchsorted(vocabulary, word).tolist() for word in self.words],
            mask=int(np.searchsorted(vocabulary, self.mask)),
        )


class PerQueryModel:
    def __init__(self, model: Model, hardware: Hardware, rate: float, batch_size: int) -> None:
        require_head(model)
        self.masked: PackedMaskedLM | PaddedMaskedLM
        if family := family_of(model):
            self.masked = PackedMaskedLM(model, family, hardware, train_from=0)
            self.parameters = self.masked.encoder.parameters
            # The tables with a row for each token. A query trains copies of the rows that it uses.
            self.embeddings = self.masked.encoder.words
            self.decoder = self.masked.decoder
            self.bias = self.masked.bias
        else:
            self.masked = PaddedMaskedLM(model, hardware)
            self.parameters = list(self.masked.network.parameters())
        self.pretrained = [parameter.detach().clone() for parameter in self.parameters]
        self.optimizer = adamw(self.parameters, rate)
        self.batch_size = batch_size

    def score_each(
        self, task: Task, examples: Sequence[PerQueryExample], words: Sequence[Sequence[int]], mask: int
    ) -> VectorBatches:
        head = head_for_label_words(task)
        for at, example in enumerate(examples):
            objective = PerQueryObjective(self.masked, head, example, words, mask, self.batch_size)
            yield np.array([at]), self._train_and_score(objective)

    def _train_and_score(self, objective: PerQueryObjective) -> np.ndarray:
        try:
            if isinstance(self.masked, PackedMaskedLM):
                vocabulary = self._vocabulary(objective)
                self.optimizer.add_param_group({"params": self._narrow(self.masked, vocabulary)})
                objective = objective.renumbered(vocabulary)
            for _ in take_steps(objective, self.optimizer):
                pass
            with torch.no_grad():
                logits = objective.logits([objective.example.query])
                return objective.head.log_probabilities(logits).cpu().numpy()
        finally:
            self._restore()

    def _vocabulary(self, objective: PerQueryObjective) -> np.ndarray:
        """Half the weights are rows of tokens that a query never reads, and that cannot change its result."""
        if len(set(map(len, objective.words))) > 1:  # words of unequal length are normalised over all tokens
            return np.arange(len(self.embeddings))
        prompts = [*objective.example.examples, objective.example.query]
        return np.unique(np.concatenate([*(prompt.ids for prompt in prompts), *objective.words]))

    def _narrow(self, masked: PackedMaskedLM, vocabulary: np.ndarray) -> list[Tensor]:
        """Give the model tables of these tokens alone, and return them."""
        masked.encoder.words = self.embeddings[vocabulary].requires_grad_()
        masked.bias = self.bias[vocabulary].requires_grad_()
        if self.decoder is self.embeddings:
            masked.decoder = masked.encoder.words
            return [masked.encoder.words, masked.bias]
        masked.decoder = self.decoder[vocabulary].requires_grad_()
        return [masked.encoder.words, masked.decoder, masked.bias]

    @torch.no_grad()
    def _restore(self) -> None:
        for narrowed in self.optimizer.param_groups[1:]:
            for table in narrowed["params"]:
                self.optimizer.state.pop(table, None)
        del self.optimizer.param_groups[1:]
        torch._foreach_copy_(self.parameters, self.pretrained)
        for state in self.optimizer.state.values():  # zeroed in place: fresh moments would be paged in every time
            torch._foreach_zero_(list(state.values()))
