"""A parsed sentence as a language of another type would have it: in another order, and without some small words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random

from parc.datasets.words.sentences import Sentence
from parc.datasets.words.trees import Arc, arc_in

BEFORE = -1
AFTER = 1
COMPLEMENTS = ("obj", "iobj", "obl", "xcomp", "ccomp", "advcl")
# On which side of its head each relation stands. Any other keeps its side.
WORD_ORDERS: list[Mapping[str, int]] = [
    # The verb comes last, as in Turkish or Tamil.
    dict.fromkeys([*COMPLEMENTS, "nsubj", "csubj", "advmod", "nmod", "acl"], BEFORE)
    | dict.fromkeys(["case", "mark", "aux", "cop"], AFTER),
    # A noun comes before all that modifies it, as in Swahili or Javanese.
    dict.fromkeys(["amod", "det", "nmod", "compound", "nummod"], AFTER),
    # The verb comes first, as in Tagalog or Welsh.
    dict.fromkeys(["nsubj", "nmod", "compound"], AFTER),
]
DROPPED_RELATIONS = ("det", "cop", "aux", "case", "expl", "mark")


def reordered(sentence: Sentence, order: Mapping[str, int], dropped: float, random: Random) -> Sentence:
    """Each small word that heads nothing is `dropped` with that chance. Part of a tree stays as it is."""
    arcs = [arc_in(tag) for tag in sentence.tags or []]
    if any(arc.head is None for arc in arcs):
        return sentence
    dependents: dict[int | None, list[int]] = defaultdict(list)
    for word, arc in enumerate(arcs, 1):
        dependents[arc.head].append(word)
    places: list[int] = []
    waiting = [(word, False) for word in reversed(dependents[0])]
    while waiting:
        word, is_spread = waiting.pop()
        if is_spread:
            places.append(word)
        elif dependents[word] or arcs[word - 1].relation not in DROPPED_RELATIONS or random.random() >= dropped:
            waiting += [(one, one == word) for one in reversed(_phrase(word, dependents[word], arcs, order))]
    numbers = {old: new for new, old in enumerate([0, *places])}
    tags = [arcs[word - 1]._replace(head=numbers[arcs[word - 1].head or 0]).tag for word in places]
    return Sentence([sentence.words[word - 1] for word in places], tags)


def _phrase(head: int, dependents: Sequence[int], arcs: Sequence[Arc], order: Mapping[str, int]) -> list[int]:
    """A word that changes sides keeps its rank in nearness to the head, inside those that stay."""
    before = [word for word in dependents if word < head]
    after = [word for word in dependents if word > head]
    to_after = [word for word in reversed(before) if order.get(arcs[word - 1].relation) == AFTER]
    to_before = [word for word in reversed(after) if order.get(arcs[word - 1].relation) == BEFORE]
    staying_before = [word for word in before if word not in to_after]
    staying_after = [word for word in after if word not in to_before]
    return [*staying_before, *to_before, head, *to_after, *staying_after]
