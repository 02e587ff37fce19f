"""A masked LM for two languages that share only some of their parameters, as in Conneau et al. (2020).

Both have one tokenizer. The table of words has two rows for each token, and the second language takes its own row
unless the token is an anchor. The result is a standard model for each language.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from parc.models.backends.batches import Batch, send
from parc.models.backends.masked import PackedMaskedLM
from parc.models.backends.packed import Weights
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import BERT
from parc.models.tokenizer import Tokenizer, Tokens
from parc.storage.arrays import Arrays
from parc.storage.checkpoint_store import CheckpointStore
from parc.training.config import DROPOUT, EncoderConfig
from parc.training.encoders.masking import Masking
from parc.training.encoders.sharing import BY_TOKEN, SECOND, in_separate_block, table_rows
from parc.training.encoders.texts import TextDataset
from parc.training.loop import Trainer, adamw
from parc.training.planned_batches import PlannedBatches
from parc.training.schedules import linear


class LanguageBatch(NamedTuple):
    language: int  # 0 or 1
    seen: Batch  # with rows of the table in place of ids
    positions: np.ndarray  # [M], of the tokens to predict
    targets: np.ndarray  # [M], their rows


@dataclass(frozen=True)
class BilingualMaskedTokens(PlannedBatches):
    networks: Sequence[PackedMaskedLM]  # for each language
    rows: np.ndarray  # [2, tokens]: each language's rows in the table
    masking: Masking
    dataset: TextDataset

    def batches(self, start_step: int) -> Iterator[list[LanguageBatch]]:
        for step, chosen in enumerate(super().batches(start_step), start_step):
            random = np.random.default_rng([self.dataset.config.seed, step])
            languages = self.dataset.languages[chosen]
            yield [
                self._masked([self.dataset.inputs[at] for at in chosen[languages == language]], language, random)
                for language in np.unique(languages).tolist()
            ]

    def loss(self, batch: list[LanguageBatch]) -> Tensor:
        total = torch.stack([self._total_loss(part) for part in batch]).sum()
        return total / max(1, sum(len(part.targets) for part in batch))

    def held_out_score(self) -> None:
        """The last epoch is kept, so that all ablations have had the same training."""
        return

    def _masked(self, inputs: Sequence[Tokens], language: int, random: np.random.Generator) -> LanguageBatch:
        config = self.dataset.config
        batch = Batch.of(inputs)
        seen, positions = self.masking(batch.ids, random)
        is_switched = random.random(len(seen)) < config.switched
        languages = np.where(is_switched, 1 - language, language)
        targets = self.rows[languages, batch.ids][positions]
        if not config.separate_embeddings:  # a random replacement may be of either language
            is_replaced = (seen != batch.ids) & (seen != self.masking.mask)
            languages[is_replaced] = random.integers(2, size=is_replaced.sum())
        return LanguageBatch(language, replace(batch, ids=self.rows[languages, seen]), positions, targets)

    def _total_loss(self, part: LanguageBatch) -> Tensor:
        candidates = np.unique(self.rows[part.language] if self.dataset.config.separate_embeddings else self.rows)
        network = self.networks[part.language]
        states = network.encoder(part.seen)
        logits = network.head(states[send(part.positions, states.device)], candidates)
        return F.cross_entropy(logits, send(candidates.searchsorted(part.targets), logits.device), reduction="sum")


def bilingual_networks(model: Model, hardware: Hardware, config: EncoderConfig) -> list[PackedMaskedLM]:
    """What the second language does not share starts from other random weights, or it would start out aligned."""
    weights = Weights(model)
    random = np.random.default_rng([config.seed, 1])

    def fresh(name: str) -> np.ndarray:
        weight = weights[name].numpy()
        if weight.ndim == 1:  # biases and norms start as constants
            return weight
        return random.normal(0, model.settings()["initializer_range"], weight.shape).astype(np.float32)

    def network(changes: Arrays) -> PackedMaskedLM:
        return PackedMaskedLM(replace(model, changes=changes), BERT, hardware, 0, DROPOUT, train_words=True)

    first = network({name: np.concatenate([weights[name], fresh(name)]) for name in BY_TOKEN if name in weights})
    second = network({name: fresh(name) for name in weights if in_separate_block(name, config)})
    for shared in ("dense", "norm", "decoder", "bias"):
        setattr(second, shared, getattr(first, shared))
    for shared in ("words", "positions", "segments", "embedding_norm"):
        setattr(second.encoder, shared, getattr(first.encoder, shared))
    second.encoder.blocks[config.separate_blocks :] = first.encoder.blocks[config.separate_blocks :]
    return [first, second]


def bilingual_trainer(
    model: Model, tokenizer: Tokenizer, hardware: Hardware, dataset: TextDataset, name: str, store: CheckpointStore
) -> Trainer:
    """Once it has run."""
    config = dataset.config
    first, second = networks = bilingual_networks(model, hardware, config)
    own = {SECOND + key: weight for key, weight in second.encoder.trained.items() if in_separate_block(key, config)}
    # Those of the second's parameters that the first's have replaced get no gradient, and so no step.
    optimizer = adamw([*first.encoder.parameters, *second.encoder.parameters], config.rate)
    trainer = Trainer(name, store, first.encoder.trained | own, optimizer, linear(config.rate), config.seed)
    trainer.run(BilingualMaskedTokens(networks, table_rows(tokenizer, config), Masking.of(tokenizer), dataset))
    return trainer
