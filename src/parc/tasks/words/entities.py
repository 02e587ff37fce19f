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

    def favouring_longer(self, scores: Scores, factor: float) -> Scores:
        """With the tags that would be likeliest if every I were `factor` times as likely. The probabilities stay."""
        weights = np.array([factor if tag.startswith("I-") else 1 for tag in self.outputs])
        weighted = replace(scores, probabilities=scores.probabilities * weights)
        return replace(scores, choices=self._choices(weighted))

    def _choices(self, scores: Scores) -> np.ndarray:
        """The likeliest tags in which every I continues an entity of its type."""
        choices = super()._choices(scores).copy()
        for span in sentence_spans(scores):
            tags = choices[span]
            if not self._may_follow[np.append(0, tags[:-1]), tags].all():
                choices[span] = self._viterbi(np.log(scores.probabilities[span].clip(LEAST_PROBABILITY)))
        return choices

    @cached_property
    def _may_follow(self) -> np.ndarray:
        """[a tag, the next]. A sentence starts as if after an O."""
        before, after = np.indices((len(self.outputs),) * 2)
        is_inside = (after > 0) & (after % 2 == 0)
        return ~is_inside | (before == after) | (before == after - 1)

    def _viterbi(self, log_probabilities: np.ndarray) -> list[int]:
        barred = np.where(self._may_follow, 0, -np.inf)
        best = barred[0] + log_probabilities[0]
        came_from = []
        for word in log_probabilities[1:]:
            paths = best[:, None] + barred
            came_from.append(paths.argmax(0))
            best = paths.max(0) + word
        tags = [best.argmax()]
        for step in reversed(came_from):
            tags.append(step[tags[-1]])
        return tags[::-1]
