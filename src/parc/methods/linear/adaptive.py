"""What `auto` and `auto-unlabeled` share: they adapt to a language, and say how sure they are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
import polars as pl

from parc.datasets.rows import joined
from parc.methods.adaptation.params import AdaptationParams
from parc.methods.adaptation.storing import ANY_LANGUAGE, CORRECTION, adapter_name
from parc.methods.adaptation.translated import (
    Adapter,
    Examples,
    english_examples,
    reliability_of_bitext,
    spelling_from_bitext,
)
from parc.methods.base import HELD_OUT_ROWS, Method, Queries, State
from parc.methods.checked_labels import positions_in
from parc.methods.data import Dictionary, TrainingData, merged
from parc.methods.linear import auto_multi_label, confidence, long_texts
from parc.methods.linear.evidence import COVERAGE_RAMP, Weights, weigh
from parc.methods.linear.other import with_other
from parc.methods.linear.reading import Reader, Reading, centred
from parc.methods.linear.space import SpaceParams, encoders_of
from parc.models.engine import Engine
from parc.params import OnlyInGrid
from parc.storage.arrays import Arrays, prefixed, with_prefix
from parc.tasks.base import Scores, Task
lazy from parc.methods.adaptation.checked import Correction
lazy from parc.methods.adaptation.glossing import Glosser
lazy from parc.methods.adaptation.lexicon import combined, lexicon_from_bitext, lexicon_from_dictionary
lazy from parc.methods.bitext import sound_pairs

ENOUGH_CHECKED = 30  # rows, from which their language no longer counts as unreadable
ABOVE_CHANCE = 0.2  # of the way to certainty
COVERAGE_SAMPLE = 200  # sentences of a bitext


class AutoParams(SpaceParams, AdaptationParams):
    after_the_fit = AdaptationParams.after_the_fit | {"fast"}

    fast: Annotated[bool, OnlyInGrid()] = False
    """Whether auto and auto-unlabeled label only a sample of a large test set, and a student the rest."""


@dataclass(frozen=True)
class Readers:
    task: Task
    arrays: Arrays
    opening: Reader  # of the encoders' first window, and with no regard to the class for the rest
    too_long: Callable[[list[str]], np.ndarray]

    def short(self, texts: list[str]) -> Reading:
        """For glosses, and the sentences of a bitext."""
        return with_other(self.opening(texts), self.arrays)

    def whole(self, openings: Reading, is_long: np.ndarray) -> Reading:
        return with_other(long_texts.read_on(self.task, openings, is_long, self.opening), self.arrays)


class Adaptive(Method[AutoParams]):
    """Its `fit` keeps `HELD_OUT_ROWS`, which are positions among the checked ones, and their "held-out logits"."""

    Params = AutoParams
    kinds = ("classification", "multi-label")
    takes_other = True

    def weights(self, arrays: Arrays) -> Weights:
        return Weights()

    def read(self, arrays: Arrays, texts: list[str], encoder: str | None, engine: Engine) -> Reading:
        """For a task of one label a row."""
        raise NotImplementedError

    def english_rows(self, task: Task, state: State, data: TrainingData) -> tuple[list[str], np.ndarray]:
        """Texts to translate word by word, and their classes' probabilities. No checked row is among them."""
        raise NotImplementedError

    def adapt(self, task: Task, state: State, data: TrainingData, params: AutoParams, engine: Engine) -> Arrays:
        readers = self._readers(task, state.arrays, params, engine)
        arrays = self._fit_adapters(task, state, data, readers.short)
        if len(data.checked):
            arrays |= self._fit_correction(task, State(state.pool, state.arrays | arrays), data.checked, readers)
        return arrays

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[AutoParams], engine: Engine
    ) -> list[Scores]:
        (params,) = sweep
        readers = self._readers(task, state.arrays, params, engine)
        texts = joined(queries.rows).to_list()
        is_long = readers.too_long(texts)
        reading = readers.whole(readers.opening(texts), is_long)
        evidence = weigh(task, state, queries.rows, reading, readers.short, self.weights(state.arrays))
        logits = evidence.logits
        unreadable = evidence.unreadable
        corrected = np.zeros(len(texts), bool)
        if prefixed(state.arrays, CORRECTION):
            corrected = _are_in_checked_languages(queries.rows, state.checked)
            logits = np.where(corrected[:, None], _correction(state)(reading.texts, logits), logits)
            logits = _with_held_out_logits(logits, queries.rows, state)
        probabilities = confidence.capped(task.probabilities(logits), evidence.ceiling)
        if unreadable is not None and len(state.checked) >= ENOUGH_CHECKED:
            unreadable = unreadable & ~(corrected & _are_above_chance(probabilities))
        shortened = long_texts.are_shortened(texts, is_long)
        scores = Scores(probabilities, shortened=shortened, unreadable=unreadable, gloss=evidence.glosses)
        return [scores.near(reading.neighbours) if reading.neighbours else scores]

    def _readers(self, task: Task, arrays: Arrays, params: AutoParams, engine: Engine) -> Readers:
        read = auto_multi_label.read if task.kind == "multi-label" else self.read
        opening = partial(read, arrays, encoder=params.encoder, engine=engine)
        return Readers(task, arrays, opening, partial(engine.too_long, encoders_of(params.encoder)))

    def _fit_adapters(self, task: Task, state: State, data: TrainingData, read: Reader) -> Arrays:
        dictionaries = {language: merged([data.dictionary, own]) for language, own in data.dictionaries.items()}
        if data.dictionary or data.bitext is not None:
            dictionaries[ANY_LANGUAGE] = data.dictionary
        if not dictionaries:
            return {}
        english = english_examples(*self.english_rows(task, state, data))
        arrays: Arrays = {}
        adapters: Iterable[Adapter]
        if data.bitext is None:
            adapters = (Adapter.fit(lexicon_from_dictionary(one), english, None, 1.0) for one in dictionaries.values())
        else:
            adapters = _with_bitext(
                dictionaries.values(), data.bitext, english, lambda texts: centred(task, read(texts).logits)
            )
        for language, adapter in zip(dictionaries, adapters, strict=True):
            arrays |= with_prefix(adapter.arrays(), adapter_name(language))
        return arrays

    def _fit_correction(self, task: Task, state: State, checked: pl.DataFrame, readers: Readers) -> Arrays:
        rows = state.arrays[HELD_OUT_ROWS]
        openings = replace(
            readers.opening(joined(checked[rows]).to_list()),
            logits=state.arrays["held-out logits"],
            head_scores=state.arrays.get("held-out scores"),
        )
        reading = readers.whole(openings, readers.too_long(openings.texts))
        logits = weigh(task, state, checked[rows], reading, readers.short, self.weights(state.arrays)).logits
        by_lead = state.arrays.get("judged by lead", np.zeros(len(task.classes), bool))
        correction, corrected = Correction.fit(task, checked, rows, logits, by_lead)
        return with_prefix(correction.arrays() | {"held-out logits": corrected}, CORRECTION)


def _with_bitext(
    dictionaries: Iterable[Dictionary],
    bitext: pl.DataFrame,
    english: Examples,
    logits_of: Callable[[list[str]], np.ndarray],
) -> Iterator[Adapter]:
    """A dictionary makes up for a small bitext only as far as it covers the language."""
    bitext = sound_pairs(bitext)
    learnt = lexicon_from_bitext(bitext)
    spelling = spelling_from_bitext(bitext, logits_of)
    reliability = reliability_of_bitext(bitext)
    sample = bitext["text"].gather_every(1 + len(bitext) // COVERAGE_SAMPLE).to_list()
    for lexicon in map(lexicon_from_dictionary, dictionaries):
        covered = float(np.interp(Glosser(lexicon).coverage(sample), COVERAGE_RAMP, [0, 1]))
        yield Adapter.fit(combined(lexicon, learnt), english, spelling, max(reliability, covered))


def _correction(state: State) -> Correction:
    return Correction.from_arrays(prefixed(state.arrays, CORRECTION))


def _with_held_out_logits(logits: np.ndarray, rows: pl.DataFrame, state: State) -> np.ndarray:
    """A checked row gets those from the fit without it, so that its guess can be held against the person's label."""
    held_out = state.arrays[HELD_OUT_ROWS]
    places = np.full(len(state.checked) + 1, -1)  # the last is for the rows that were not checked
    places[held_out] = np.arange(len(held_out))
    found = places[positions_in(state.checked, rows)]
    return np.where(found[:, None] >= 0, state.arrays[f"{CORRECTION}held-out logits"][found], logits)


def _are_above_chance(probabilities: np.ndarray) -> np.ndarray:
    """Checked rows of another language, or too few, leave a row's probabilities nearly even."""
    chance = 1 / probabilities.shape[1]
    return probabilities.max(1) > chance + ABOVE_CHANCE * (1 - chance)


def _are_in_checked_languages(rows: pl.DataFrame, checked: pl.DataFrame) -> np.ndarray:
    """True also where either language is not known."""
    if checked["language"].null_count():
        return np.ones(len(rows), bool)
    return rows["language"].is_in(checked["language"].unique().to_list()).fill_null(True).to_numpy()
