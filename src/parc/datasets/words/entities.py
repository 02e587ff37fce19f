"""Entities as spans, and as tags. Any of the usual schemes is read, and IOB2 is written."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from parc.datasets.words.sentences import UNKNOWN

OUTSIDE = "O"
OUTSIDE_TAGS = (OUTSIDE, "o", "0")
UNTYPED = "entity"  # the type of those whose tags are just B and I
PREFIXED = re.compile(r"(?P<prefix>[BIESLUM])[-_](?P<label>.+)", re.IGNORECASE)
SUFFIXED = re.compile(r"(?P<label>.+)[-_](?P<prefix>[BIES])")
BARE_PREFIX = re.compile(r"(?P<prefix>[BIES])-?(?P<label>)")
# Ends the type of a test set's entity that is no run of whole words, so that it counts, and is never found.
UNREACHABLE = " (within a word)"
STARTS = "BSU"
ENDS = "ESLU"


class Entity(NamedTuple):
    """In words or in characters, from 0, and with `end` just past it."""

    start: int
    end: int
    label: str


def is_entity_tag(tag: str) -> bool:
    return tag in OUTSIDE_TAGS or _match(tag) is not None


def entities_in(tags: Sequence[str]) -> list[Entity]:
    """From IOB1, IOB2, BIOES, BILOU or bare types. As in conlleval, an I that continues nothing starts an entity."""
    entities: list[Entity] = []
    open_label = None
    for at, tag in enumerate(tags):
        prefix, label = _parts(tag)
        if label is not None and label == open_label and prefix not in STARTS:
            entities[-1] = entities[-1]._replace(end=at + 1)
        elif label is not None:
            entities.append(Entity(at, at + 1, label))
        open_label = None if prefix in ENDS else label
    return entities


def tags_for(entities: Iterable[Entity], length: int) -> list[str]:
    tags = [OUTSIDE] * length
    for start, end, label in entities:
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return tags


def with_entities(tags: Sequence[str], entities: Iterable[Entity]) -> list[str]:
    """IOB2 tags for these entities alone. A word whose tag was unknown stays so."""
    return [old if old == UNKNOWN else new for old, new in zip(tags, tags_for(entities, len(tags)), strict=True)]


@lru_cache(maxsize=10_000)
def _parts(tag: str) -> tuple[str, str | None]:
    prefix = "I"
    label = tag
    if match := _match(tag):
        prefix = match["prefix"].upper()
        label = match["label"] or UNTYPED
    return prefix, None if label in (*OUTSIDE_TAGS, UNKNOWN) else label


def _match(tag: str) -> re.Match[str] | None:
    return PREFIXED.fullmatch(tag) or SUFFIXED.fullmatch(tag) or BARE_PREFIX.fullmatch(tag)
