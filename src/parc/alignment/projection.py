"""Carry a sentence's tags over to its translation, along word links, as Wu's thesis does."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from parc.alignment.word_links import Links
from parc.datasets.words.entities import Entity, entities_in, tags_for
from parc.datasets.words.sentences import ENTITIES, PARSE, UNKNOWN
from parc.datasets.words.trees import Arc, arc_in, depths

LONGEST_STRETCH = 5  # a span's words for each that is aligned


def project(kind: str, tags: Sequence[str], links: Links, length: int) -> list[str]:
    """The tags of a translation with this many words."""
    if kind == ENTITIES:
        return tags_for(_entities(tags, links), length)
    if kind == PARSE:
        return [arc.tag for arc in _tree(list(map(arc_in, tags)), links, length)]
    strongest = {target: source for source, target in sorted(links, key=links.__getitem__)}
    return [tags[strongest[word]] if word in strongest else UNKNOWN for word in range(length)]


def _entities(tags: Sequence[str], links: Links) -> Iterable[Entity]:
    """Each runs from its first aligned word to its last. Of two that would overlap, the earlier in the source stays."""
    taken: set[int] = set()
    for start, end, label in entities_in(tags):
        aligned = {target for source, target in links if start <= source < end}
        if not aligned:
            continue
        span = range(min(aligned), max(aligned) + 1)
        if len(span) <= LONGEST_STRETCH * len(aligned) and taken.isdisjoint(span):
            taken.update(span)
            yield Entity(span.start, span.stop, label)


def _tree(arcs: Sequence[Arc], links: Links, length: int) -> list[Arc]:
    """A word copies its aligned word nearest the root. Its head is the copy of that one's nearest copied ancestor."""
    depth = depths([arc.head for arc in arcs])
    aligned: dict[int, list[int]] = defaultdict(list)
    for source, target in links:
        aligned[target].append(source)
    originals = {
        target: min(sources, key=lambda source: (depth[source], source)) for target, sources in aligned.items()
    }
    by_strength = sorted(originals, key=lambda target: links[originals[target], target])
    chief_copies = {originals[target]: target for target in by_strength}

    projected = [Arc()] * length
    for target, source in originals.items():
        head = arcs[source].head
        while head and head - 1 not in chief_copies:
            head = arcs[head - 1].head
        if head:
            projected[target] = arcs[source]._replace(head=chief_copies[head - 1] + 1)
        elif arcs[source].head == 0 and chief_copies[source] == target:  # a tree has one root
            projected[target] = arcs[source]
    return projected
