"""What `auto` and `auto-unlabeled` share: they weigh, row by row, all the evidence that there is of a row's class.

That is the encoders' reading of the row; with a dictionary or a bitext, their reading of its gloss and a spelling
model's; and with checked rows, a correction of the sum. The modules for those are imported only when they are used.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import polars as pl

from parc.datasets.rows import joined
from parc.methods.adaptation.params import AdaptationParams
from parc.methods.adaptation.storing import ANY_LANGUAGE, CORRECTION, adapted_languages, adapter_name
from parc.methods.base import Method, Queries, State
from parc.methods.data import TrainingData, merged
from parc.methods.linear import confidence
from parc.methods.linear.space import Points, SpaceParams
from parc.models.engine import Engine
from parc.retrieval.search import Neighbours
from parc.storage.arrays import Arrays, prefixed, with_prefix
from parc.tasks.base import Scores, Task

if TYPE_CHECKING:
    from parc.methods.adaptation.translated import Adapter

# A lexicon counts for more, the less the encoders can read a row and the more of it is glossed.
LEAST_NEED = 0.3
NEED_RAMP = (-0.35, -0.1)  # of readability
UNJUDGED_NEED = 0.65  # with an encoder whose readability is not known
COVERAGE_RAMP = (0.15, 0.4)
OWN_DISCOUNT = 0.5  # of the row's own logits, where the lexicon counts in full
GLOSS_WEIGHT = 0.33
SPELLING_WEIGHT = 6.0
HELD_OUT_CHECKED = 1000  # rows that are each left out once, to weigh the evidence
BLOCK_PAIRS = 4096  # of a bitext that are encoded at a time


class AutoParams(SpaceParams, AdaptationParams):
    pass


@dataclass(frozen=True)
class Reading:
    """What the encoders make of some texts."""

    logits: np.ndarray
    points: Points
    neighbours: Neighbours | None  # in the pool


@dataclass(frozen=True)
class Evidence:
    logits: np.ndarray
    familiarity: np.ndarray
    unreadable: np.ndarray | None
    gloss: np.ndarray | None = None


Reader = Callable[[list[str]], Reading]


class Adaptive(Method[AutoParams]):
    """Its `fit` keeps "held-out rows", which are positions among the checked ones, and their "held-out logits"."""

    Params = AutoParams
    doubt: ClassVar[float] = 1  # how quickly belief in a row's logits falls with its readability
    lexicon_weight: ClassVar[float] = 1

    def read(self, task: Task, arrays: Arrays, params: AutoParams, engine: Engine, texts: list[str]) -> Reading:
        raise NotImplementedError

    def english_rows(self, task: Task, state: State, data: TrainingData) -> tuple[list[str], np.ndarray]:
        """Texts to translate word by word, and their classes' probabilities. No checked row is among them."""
        raise NotImplementedError

    def adapt(self, task: Task, state: State, data: TrainingData, params: AutoParams, engine: Engine) -> Arrays:
        read = partial(self.read, task, state.arrays, params, engine)
        arrays = self._fit_adapters(task, state, data, read)
        if len(data.checked):
            arrays |= self._fit_correction(task, State(state.pool, state.arrays | arrays), data.checked, read)
        return arrays

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[AutoParams], engine: Engine
    ) -> list[Scores]:
        (params,) = sweep
        read = partial(self.read, task, state.arrays, params, engine)
        texts = joined(queries.rows).to_list()
        reading = read(texts)
        evidence = self._evidence(state, queries.rows, reading, read)
        logits = evidence.logits
        if correction := prefixed(state.arrays, CORRECTION):
            from parc.methods.adaptation.checked import Correction

            logits = Correction.from_arrays(correction)(texts, logits)
        probabilities = task.probabilities(logits * evidence.familiarity[:, None])
        scores = Scores(probabilities, unreadable=None if correction else evidence.unreadable, gloss=evidence.gloss)
        return [scores.near(reading.neighbours) if reading.neighbours else scores]

    def _fit_adapters(self, task: Task, state: State, data: TrainingData, read: Reader) -> Arrays:
        from parc.methods.adaptation.lexicon import combined, lexicon_from_bitext, lexicon_from_dictionary
        from parc.methods.adaptation.translated import Adapter, bitext_examples, english_examples

        def probabilities(texts: list[str]) -> np.ndarray:
            blocks = (texts[start : start + BLOCK_PAIRS] for start in range(0, len(texts), BLOCK_PAIRS))
            return np.concatenate([task.probabilities(read(block).logits) for block in blocks])

        dictionaries = {language: merged([data.dictionary, own]) for language, own in data.dictionaries.items()}
        if data.dictionary or data.bitext is not None:
            dictionaries[ANY_LANGUAGE] = data.dictionary
        if not dictionaries:
            return {}
        english = english_examples(*self.english_rows(task, state, data))
        learnt = None if data.bitext is None else lexicon_from_bitext(data.bitext)
        bitext = None if data.bitext is None else bitext_examples(data.bitext, probabilities)
        arrays: Arrays = {}
        for language, dictionary in dictionaries.items():
            lexicon = lexicon_from_dictionary(dictionary)
            if learnt is not None:
                lexicon = combined(lexicon, learnt)
            arrays |= with_prefix(Adapter.fit(lexicon, english, bitext).arrays(), adapter_name(language))
        return arrays

    def _fit_correction(self, task: Task, state: State, checked: pl.DataFrame, read: Reader) -> Arrays:
        from parc.methods.adaptation.checked import Correction

        rows = state.arrays["held-out rows"]
        reading = replace(read(joined(checked[rows]).to_list()), logits=state.arrays["held-out logits"])
        logits = self._evidence(state, checked[rows], reading, read).logits
        correction = Correction.fit(joined(checked).to_list(), task.indicators(checked), rows, logits)
        return with_prefix(correction.arrays(), CORRECTION)

    def _evidence(self, state: State, rows: pl.DataFrame, reading: Reading, read: Reader) -> Evidence:
        texts = joined(rows).to_list()
        readable = confidence.readability(reading.points, state.arrays)
        logits = _centred(reading.logits)
        familiarity = confidence.familiarity(texts, reading.neighbours, state.arrays)
        need = np.full(len(texts), UNJUDGED_NEED)
        unreadable = None
        if readable is not None:
            logits *= confidence.belief(readable, self.doubt)[:, None]
            need = np.interp(readable, NEED_RAMP, [1, LEAST_NEED])
            unreadable = readable < confidence.UNREADABLE
        if not adapted_languages(state.arrays):
            return Evidence(logits, familiarity, unreadable)

        glosses, coverage, spelling = _look_up(state, rows, logits.shape[1])
        share = need * np.interp(coverage, COVERAGE_RAMP, [0, 1])
        helped = np.flatnonzero(share > 0)
        if helped.size:
            glossed = read(glosses[helped].tolist())
            translated = GLOSS_WEIGHT * _centred(glossed.logits) + SPELLING_WEIGHT * spelling[helped]
            logits[helped] *= 1 - OWN_DISCOUNT * share[helped, None]
            logits[helped] += self.lexicon_weight * share[helped, None] * translated
            of_gloss = confidence.familiarity(glosses[helped].tolist(), glossed.neighbours, state.arrays)
            familiarity[helped] = np.maximum(familiarity[helped], of_gloss)
        if unreadable is not None:
            unreadable &= share < 0.5
        return Evidence(logits, familiarity, unreadable, glosses)


def _look_up(state: State, rows: pl.DataFrame, classes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's gloss, how much of the row that covers, and its spelling's scores; by the adapter for its language."""
    glosses = np.full(len(rows), None, object)
    coverage = np.zeros(len(rows))
    spelling = np.zeros((len(rows), classes))
    languages = adapted_languages(state.arrays)
    chosen = np.array([language if language in languages else ANY_LANGUAGE for language in rows["language"]])
    for language in languages:
        at = np.flatnonzero(chosen == language)
        if at.size:
            adapter = _adapter(state, language)
            texts = joined(rows[at]).to_list()
            found = adapter.glosser(texts)
            glosses[at] = [gloss.text for gloss in found]
            coverage[at] = [gloss.coverage for gloss in found]
            spelling[at] = adapter.spelling.scores(texts)
    return glosses, coverage, spelling


def _adapter(state: State, language: str) -> "Adapter":
    from parc.methods.adaptation.translated import Adapter

    name = adapter_name(language)
    return state.once(name, lambda: Adapter.from_arrays(prefixed(state.arrays, name)))


def _centred(logits: np.ndarray) -> np.ndarray:
    """By the median, which a class that the pool lacks does not drag down."""
    return logits - np.median(logits, 1, keepdims=True)
