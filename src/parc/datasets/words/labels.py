"""The classes in tagged sentences: entities' types, parts of speech, or relations."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

import polars as pl

from parc.datasets.words.entities import UNREACHABLE, entities_in, with_entities
from parc.datasets.words.sentences import ENTITIES, PARSE, POS, UNKNOWN, spaced, unspaced
from parc.datasets.words.trees import arc_in
from parc.errors import ParcError
from parc.text import name_key

WANTED = {
    ENTITIES: "a tag such as B-PER after each word, or a list of `entities` beside each text",
    POS: "a part of speech for each word",
    PARSE: "a head and a relation for each word, in CoNLL-U or JSON Lines",
}

log = logging.getLogger(__name__)


def classes_in(rows: pl.DataFrame, kind: str) -> list[str]:
    """Sorted. Of names that differ only in case, the commonest."""
    counts = Counter(name for label in rows["label"].drop_nulls() for name in _mentions(unspaced(label), kind))
    spellings = {name_key(name): name for name, _ in reversed(counts.most_common())}
    return sorted(spellings.values())


def require_labels(rows: pl.DataFrame, kind: str, source: str) -> pl.DataFrame:
    """The sentences that have any."""
    labelled = rows.drop_nulls("label")
    if labelled.is_empty():
        raise ParcError(f"{source} has no tags to learn from. It needs {WANTED[kind]}.")
    if len(labelled) < len(rows):
        log.warning(
            "%s: %d of %d sentences have no tags, and are left out.", source, len(rows) - len(labelled), len(rows)
        )
    return labelled


def with_classes(rows: pl.DataFrame, kind: str, classes: Sequence[str], source: str | None) -> pl.DataFrame:
    """Spelt as `classes` has them, and entities in IOB2. Those of other types are dropped, which `source` is told."""
    speller = Speller(kind, classes)
    labels = [label and spaced(speller.tags(unspaced(label))) for label in rows["label"]]
    if source:
        speller.warn(source)
    return rows.with_columns(label=pl.Series(labels, dtype=pl.String))


class Speller:
    def __init__(self, kind: str, classes: Sequence[str]) -> None:
        self.kind = kind
        self.strangers: set[str] = set()
        known = {name_key(name): name for name in classes}
        self._known: Callable[[str], str | None] = cache(lambda name: known.get(name_key(name)))

    def name(self, name: str) -> str | None:
        """None if there is no such class."""
        if name.endswith(UNREACHABLE):
            whole = self.name(name.removesuffix(UNREACHABLE))
            return whole and whole + UNREACHABLE
        spelt = self._known(name)
        if spelt is None and name != UNKNOWN:
            self.strangers.add(name)
        return spelt

    def tags(self, tags: Sequence[str]) -> list[str]:
        if self.kind == ENTITIES:
            named = [(entity, self.name(entity.label)) for entity in entities_in(tags)]
            return with_entities(tags, [entity._replace(label=name) for entity, name in named if name])
        if self.kind == POS:
            return [self.name(tag) or tag for tag in tags]
        return [arc._replace(relation=self.name(arc.relation) or arc.relation).tag for arc in map(arc_in, tags)]

    def warn(self, source: str) -> None:
        if self.strangers:
            fate = "Those entities are left aside" if self.kind == ENTITIES else "Those are never predicted"
            log.warning(
                "%s has labels that the task lacks: %s. %s.", source, ", ".join(sorted(self.strangers))[:200], fate
            )


def _mentions(tags: Sequence[str], kind: str) -> list[str]:
    if kind == ENTITIES:
        return [entity.label.removesuffix(UNREACHABLE) for entity in entities_in(tags)]
    names = tags if kind == POS else [arc_in(tag).relation for tag in tags]
    return [name for name in names if name != UNKNOWN]
