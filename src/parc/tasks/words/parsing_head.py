"""Dozat and Manning's biaffine scorers of arcs and relations, and a tagger of parts of speech beside them."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from parc.datasets.words.trees import UNIVERSAL_TAGS
from parc.models.backends.batches import send
from parc.tasks.words.spanning_tree import best_heads

ARC_WIDTH = 256
RELATION_WIDTH = 64
BARRED = -1e4  # a logit


class ParsingHead(nn.Module):
    """States are [words, width], for sentences of these `lengths` end to end."""

    def __init__(self, width: int, relations: int, root_relation: int) -> None:
        super().__init__()
        self.root_relation = root_relation
        self.root = nn.Parameter(torch.randn(1, width))
        self.as_dependent = nn.Linear(width, ARC_WIDTH + RELATION_WIDTH)
        self.as_head = nn.Linear(width, ARC_WIDTH + RELATION_WIDTH)
        self.arc = nn.Linear(ARC_WIDTH, ARC_WIDTH)  # its bias is a word's fitness to be any word's head
        self.relation = nn.Linear(RELATION_WIDTH, relations * (RELATION_WIDTH + 1))
        self.upos = nn.Linear(width, len(UNIVERSAL_TAGS))
        nn.init.zeros_(self.upos.weight)  # which they stay, if the pool has no parts of speech
        nn.init.zeros_(self.upos.bias)

    def loss(self, states: Tensor, lengths: np.ndarray, targets: Tensor) -> Tensor:
        relations, heads, upos = targets.unbind(1)
        dependents, candidates = self._roles(states)
        rows = send(_candidate_rows(lengths), states.device)
        arcs = self._arcs(dependents, candidates, rows, lengths)
        labels = self._relations(dependents, candidates, rows, lengths, heads.clamp(min=0))
        pairs = (arcs, heads), (labels, relations), (self.upos(states), upos)
        return torch.stack([F.cross_entropy(logits, wanted, reduction="sum") for logits, wanted in pairs]).sum()

    def answers(self, states: Tensor, lengths: np.ndarray) -> Tensor:
        """For each word: its head in the best tree, that arc's probability, its tag, and each relation's."""
        dependents, candidates = self._roles(states)
        rows = send(_candidate_rows(lengths), states.device)
        arcs = self._arcs(dependents, candidates, rows, lengths).log_softmax(1)
        sentences = np.split(arcs.nan_to_num().cpu().numpy(), lengths.cumsum()[:-1])
        heads = send(np.concatenate([best_heads(one[:, : 1 + len(one)]) for one in sentences]), states.device)
        relations = self._relations(dependents, candidates, rows, lengths, heads)
        is_root_relation = torch.arange(relations.shape[1], device=states.device) == self.root_relation
        relations = relations.masked_fill((heads == 0)[:, None] != is_root_relation, BARRED)
        upos = torch.where(self.upos.bias.any(), self.upos(states).argmax(1), -1)
        facts = [heads, arcs.gather(1, heads[:, None]).exp(), upos]
        return torch.column_stack([*facts, relations.softmax(1)])

    def _roles(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Each word as a dependent; and the root, and then each word, as a head."""
        return F.gelu(self.as_dependent(states)), F.gelu(self.as_head(torch.cat([self.root, states])))

    def _arcs(self, dependents: Tensor, candidates: Tensor, rows: Tensor, lengths: np.ndarray) -> Tensor:
        """[words, 1 + longest]"""
        queries = self.arc(dependents[:, :ARC_WIDTH])[(rows[:, 1:] - 1).clamp(min=0)]  # [B, L, width]
        logits = queries @ candidates[:, :ARC_WIDTH][rows].mT * ARC_WIDTH**-0.5  # [B, L, 1 + L]
        sentences, places = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
        heads = np.arange(1 + lengths.max())
        is_barred = (heads > lengths[sentences, None]) | (heads == places[:, None] + 1)
        of_words = logits[send(sentences, rows.device), send(places, rows.device)]
        return of_words.masked_fill(send(is_barred, rows.device), BARRED)

    def _relations(
        self, dependents: Tensor, candidates: Tensor, rows: Tensor, lengths: np.ndarray, heads: Tensor
    ) -> Tensor:
        """[words, relations], given each word's head."""
        sentences = send(np.repeat(np.arange(len(lengths)), lengths), rows.device)
        of_heads = F.pad(candidates[rows[sentences, heads], ARC_WIDTH:], (0, 1), value=1)
        forms = self.relation(dependents[:, ARC_WIDTH:]).unflatten(1, (-1, RELATION_WIDTH + 1))
        return (forms * of_heads[:, None]).sum(2)


def _candidate_rows(lengths: np.ndarray) -> np.ndarray:
    """[sentences, 1 + longest]: where each one's root and words are among the candidates. The root fills the rest."""
    places = np.arange(1 + lengths.max())
    before = lengths.cumsum() - lengths
    return np.where((places > 0) & (places <= lengths[:, None]), before[:, None] + places, 0)
