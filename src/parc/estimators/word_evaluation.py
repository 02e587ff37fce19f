"""Score a tagger against gold tags as the documents go by, in memory that does not grow with them."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import polars as pl

from parc.analysis.f1 import f1_interval
from parc.datasets.rows import as_typed
from parc.datasets.words.documents import Document, Tagged
from parc.datasets.words.entities import Entity, tags_for
from parc.datasets.words.labels import Speller
from parc.datasets.words.records import entity_records
from parc.datasets.words.sentences import is_labelled, spaced
from parc.estimators.fitted import FittedMethod
from parc.methods.words.fitting import on_words

BLOCK = 4096  # sentences that are counted at a time
KEYS = ["all"]
MANY_LEARNT = 0.01  # of the sentences

log = logging.getLogger(__name__)


class WordEvaluation:
    """Entities that are given by characters are compared by characters, and their text counts as one sentence."""

    def __init__(self, fitted: FittedMethod) -> None:
        self.task = on_words(fitted.task)
        self.speller = Speller(self.task.kind, self.task.classes)
        self.sentences = 0
        self.learnt = 0  # of those, how many the tagger has learnt from
        self._learnt_from = set(as_typed(fitted.state.pool)["text"])
        self._waiting: list[tuple[str, str]] = []
        self._counts: list[pl.DataFrame] = []
        self._outcomes: Counter[tuple[float, float]] = Counter()  # sentences, by their `f1_counts`

    def add(self, document: Document, tagged: Sequence[Tagged]) -> None:
        if document.entities is None:
            pairs = zip(document.sentences, tagged, strict=True)
            compared = [(sentence.tags or [], found.tags) for sentence, found in pairs if is_labelled(sentence)]
        else:
            compared = [_by_characters(document, tagged)] if document.sentences else []
        if compared:
            self.learnt += all(spaced(sentence.words) in self._learnt_from for sentence in document.sentences)
        self.sentences += len(compared)
        self._waiting += [(spaced(self.speller.tags(gold)), spaced(guessed)) for gold, guessed in compared]
        if len(self._waiting) >= BLOCK:
            self._count()

    def warn(self, source: str) -> None:
        self.speller.warn(source)
        if self.learnt > MANY_LEARNT * self.sentences:
            log.warning(
                "%d of these %d sentences were learnt from, so the score is too high for new text.",
                self.learnt,
                self.sentences,
            )

    def metrics(self) -> dict[str, float]:
        """With `ci_low` and `ci_high` of the task's measure."""
        self._count()
        found = self.task.metrics(pl.concat(self._counts), KEYS).drop(KEYS).row(0, named=True)
        return found | dict(zip(["ci_low", "ci_high"], f1_interval(self._outcomes), strict=True))

    def by_label(self) -> pl.DataFrame:
        self._count()
        return self.task.by_label(pl.concat(self._counts), KEYS).drop(KEYS)

    def _count(self) -> None:
        rows = pl.DataFrame(self._waiting, dict.fromkeys(["label", "prediction"], pl.String), orient="row")
        self._counts.append(self.task.counts(rows.with_columns(all=True), KEYS))
        self._outcomes.update(map(tuple, self.task.f1_counts(rows).tolist()))
        self._waiting = []


def _by_characters(document: Document, tagged: Sequence[Tagged]) -> tuple[list[str], list[str]]:
    """Gold and predicted tags for the stretches of the text between any two ends of an entity."""
    gold = document.entities or []
    guessed = [Entity(one["start"], one["end"], one["label"]) for one in entity_records(document, tagged)]
    bounds = sorted({0, *(bound for entity in chain(gold, guessed) for bound in entity[:2])})
    place = {bound: at for at, bound in enumerate(bounds)}

    def tags(entities: Sequence[Entity]) -> list[str]:
        return tags_for([Entity(place[start], place[end], label) for start, end, label in entities], len(bounds))

    return tags(gold), tags(guessed)
