"""Named entities. The classes are their types, and the tags are IOB2."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from parc.datasets.words.entities import OUTSIDE, entities_in
from parc.datasets.words.sentences import ENTITIES
from parc.tasks.base import Scores
from parc.tasks.words.base import Item, WordTask, sentence_spans
lazy from parc.tasks.words.tagging_head import TaggingHead

LEAST_PROBABILITY = 1e-12


class Entities(WordTask):
    kind: ClassVar[str] = ENTITIES
    measure: ClassVar[str] = "f1"
    measure_name: ClassVar[str] = "F1"

    @cached_property
    def outputs(self) -> Sequence[str]:
        """Each I has an even place, just after its B."""
        return [OUTSIDE, *(f"{prefix}-{name}" for name in self.classes for prefix in "BI")]

    def items(self, tags: Sequence[str]) -> set[Item]:
        return {(label, start, end) for start, end, label in entities_in(tags)}

    def head(self, width: int) -> TaggingHead:
        return TaggingHead(width, len(self.outputs))

    def joining_pieces(self, scores: Scores, odds: float) -> Scores:
        """With the likeliest tags, if an entity just after another is `odds` times less likely than it seems."""
        transitions = self._transitions.copy()
        transitions[1:, 1::2] -= np.log(odds)
        return replace(scores, choices=_likeliest(scores, scores.probabilities.argmax(1), transitions))

    def _choices(self, scores: Scores) -> np.ndarray:
        """The likeliest tags in which every I continues an entity of its type."""
        return _likeliest(scores, super()._choices(scores), self._transitions)

    @cached_property
    def _transitions(self) -> np.ndarray:
        """[a tag, the next]: 0 where it may follow, and otherwise minus infinity."""
        before, after = np.indices((len(self.outputs),) * 2)
        is_inside = (after > 0) & (after % 2 == 0)
        return np.where(~is_inside | (before == after) | (before == after - 1), 0, -np.inf)


def _likeliest(scores: Scores, each_alone: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """Where the words' own best tags pay for no transition, they are the best together. A sentence follows an O."""
    choices = each_alone.copy()
    for span in sentence_spans(scores):
        tags = choices[span]
        if transitions[np.append(0, tags[:-1]), tags].any():
            choices[span] = _viterbi(np.log(scores.probabilities[span].clip(LEAST_PROBABILITY)), transitions)
    return choices


def _viterbi(log_probabilities: np.ndarray, transitions: np.ndarray) -> list[int]:
    best = transitions[0] + log_probabilities[0]
    came_from = []
    for word in log_probabilities[1:]:
        paths = best[:, None] + transitions
        came_from.append(paths.argmax(0))
        best = paths.max(0) + word
    tags = [best.argmax()]
    for step in reversed(came_from):
        tags.append(step[tags[-1]])
    return tags[::-1]
