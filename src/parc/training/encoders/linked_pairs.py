"""Sentences with their translations and word links, as the token ids that an alignment is trained on."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from parc.errors import ParcError
from parc.models.tokenizer import Tokenizer
from parc.models.words import Subwords, subwords_of
from parc.training.config import EncoderConfig
from parc.training.dataset import batches_of
from parc.training.encoders.texts import unknown_words

FEWEST_PAIRS = 2

Link = tuple[int, int]  # a source word's place, and a target word's

log = logging.getLogger(__name__)


class LinkedPair(NamedTuple):
    """A dictionary's entry is one too, with one word on each side."""

    source: Sequence[str]
    target: Sequence[str]
    links: Sequence[Link]


class Side(NamedTuple):
    sentence: Subwords
    linked: np.ndarray  # where the first subword of each linked word is, in the order of the links


@dataclass(frozen=True)
class LinkedDataset:
    config: EncoderConfig
    sources: Sequence[Side]
    targets: Sequence[Side]
    epochs: list[list[np.ndarray]]  # each batch's positions in both


def linked_dataset(pairs: Sequence[LinkedPair], tokenizer: Tokenizer, config: EncoderConfig) -> LinkedDataset:
    sources, targets = linked_sides(pairs, tokenizer)
    lengths = [one.sentence.length + other.sentence.length for one, other in zip(sources, targets, strict=True)]
    return LinkedDataset(config, sources, targets, batches_of(config, np.array(lengths)))


def linked_sides(pairs: Sequence[LinkedPair], tokenizer: Tokenizer) -> tuple[list[Side], list[Side]]:
    """The sources and the targets. Pairs with no usable link are left out."""
    pairs = _without_unknown_words(pairs, tokenizer)
    usable = [pair._replace(links=links) for pair in pairs if (links := usable_links(pair))]
    if len(usable) < FEWEST_PAIRS:
        raise ParcError(
            f"Only {len(usable)} of {len(pairs):,} pairs have a one-to-one link between different words. "
            "Give more of them, or link them with a model that knows the languages."
        )
    log.info("Aligning %d pairs of words in %d pairs of texts.", sum(len(pair.links) for pair in usable), len(usable))
    sources = subwords_of([pair.source for pair in usable], tokenizer)
    targets = subwords_of([pair.target for pair in usable], tokenizer)
    places = [np.array(pair.links) for pair in usable]
    return (
        [Side(one, one.starts[its[:, 0]]) for one, its in zip(sources, places, strict=True)],
        [Side(one, one.starts[its[:, 1]]) for one, its in zip(targets, places, strict=True)],
    )


def _without_unknown_words(pairs: Sequence[LinkedPair], tokenizer: Tokenizer) -> list[LinkedPair]:
    """Their links would pull every translation towards the unknown token."""
    unknown = unknown_words({word for pair in pairs for word in (*pair.source, *pair.target)}, tokenizer)

    def known_links(pair: LinkedPair) -> list[Link]:
        return [(one, other) for one, other in pair.links if unknown.isdisjoint([pair.source[one], pair.target[other]])]

    return [pair._replace(links=known_links(pair)) for pair in pairs]


def usable_links(pair: LinkedPair) -> list[Link]:
    """Those that are one to one, and between different strings."""
    of_source = Counter(source for source, _ in pair.links)
    of_target = Counter(target for _, target in pair.links)
    return [
        (source, target)
        for source, target in pair.links
        if of_source[source] == of_target[target] == 1
        and pair.source[source].casefold() != pair.target[target].casefold()
    ]
