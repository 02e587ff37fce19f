"""Weigh, row by row, the encoders' reading of a row against what a dictionary or a bitext says of it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from parc.datasets.rows import joined
from parc.methods.adaptation.storing import ANY_LANGUAGE, adapted_languages, adapter_name
from parc.methods.base import State
from parc.methods.linear import confidence
from parc.methods.linear.reading import Reader, Reading, centred
from parc.methods.linear.support import Support
from parc.storage.arrays import prefixed
from parc.tasks.base import Task
lazy from parc.methods.adaptation.translated import Adapter

# A lexicon counts for more, the less the encoders can read a row and the more of it is glossed.
LEAST_NEED = 0.15
NEED_RAMP = (-0.35, -0.1)  # of readability
UNJUDGED_NEED = 0.65  # with an encoder whose readability is not known
COVERAGE_RAMP = (0.15, 0.4)
OWN_DISCOUNT = 0.5  # of the row's own logits, where the lexicon counts in full
GLOSS_WEIGHT = 0.4
UNFAMILIAR_LAG = 1  # of every label's logit in a row that is like nothing known, which then gets none
ENOUGH_SHARE = 0.5  # at which a lexicon has made a row readable


@dataclass(frozen=True)
class Weights:
    """What depends on the size of a method's logits."""

    doubt: float = 1  # how quickly belief in a row's own logits falls with its readability
    lexicon: float = 1


@dataclass(frozen=True)
class Evidence:
    logits: np.ndarray
    ceiling: np.ndarray
    unreadable: np.ndarray | None  # None where that cannot be judged
    glosses: np.ndarray | None  # each is None if it covers too little to count


@dataclass(frozen=True)
class LookedUp:
    glosses: np.ndarray  # None for a row whose language has no lexicon
    weights: np.ndarray  # from 0 to 1, by how much of a row is glossed, and how reliably
    logits: np.ndarray  # by the spelling


def weigh(task: Task, state: State, rows: pl.DataFrame, reading: Reading, read: Reader, weights: Weights) -> Evidence:
    logits = centred(task, reading.logits)
    support = Support.of(reading, state.arrays)
    readability = confidence.readability(reading.points, state.arrays)
    need = np.full(len(rows), UNJUDGED_NEED)
    if readability is not None:
        logits *= confidence.belief(readability, weights.doubt)[:, None]
        need = np.interp(readability, NEED_RAMP, [1, LEAST_NEED])

    looked_up = _look_up(state, rows, logits.shape[1])
    share = need * looked_up.weights
    helped = np.flatnonzero(share > 0)
    if helped.size:
        of_glosses = read(looked_up.glosses[helped].tolist())
        translated = GLOSS_WEIGHT * centred(task, of_glosses.logits) + looked_up.logits[helped]
        logits[helped] *= 1 - OWN_DISCOUNT * share[helped, None]
        logits[helped] += weights.lexicon * share[helped, None] * translated
        support.raise_to(Support.of(of_glosses, state.arrays), helped)

    unreadable = None if readability is None else (readability < confidence.UNREADABLE) & (share < ENOUGH_SHARE)
    looked_up.glosses[share == 0] = None
    glosses = looked_up.glosses if adapted_languages(state.arrays) else None
    logits *= support.familiarity[:, None]
    if task.kind == "multi-label":
        logits -= UNFAMILIAR_LAG * (support.familiarity <= confidence.LEAST_FAMILIARITY)[:, None]
    return Evidence(logits, support.ceiling, unreadable, glosses)


def _look_up(state: State, rows: pl.DataFrame, classes: int) -> LookedUp:
    """Each row by the adapter for its language."""
    found = LookedUp(np.full(len(rows), None, object), np.zeros(len(rows)), np.zeros((len(rows), classes)))
    languages = adapted_languages(state.arrays)
    if not languages:
        return found
    has_own = pl.col("language").is_in(languages)
    chosen = rows.select(pl.when(has_own).then("language").otherwise(pl.lit(ANY_LANGUAGE))).to_series()
    for language in languages:
        at = np.flatnonzero(chosen == language)
        if at.size:
            adapter = _adapter(state, language)
            texts = joined(rows[at]).to_list()
            glosses = adapter.glosser(texts)
            found.glosses[at] = [gloss.text for gloss in glosses]
            coverage = [gloss.coverage for gloss in glosses]
            found.weights[at] = adapter.reliability * np.interp(coverage, COVERAGE_RAMP, [0, 1])
            found.logits[at] = adapter.logits(texts)
    return found


def _adapter(state: State, language: str) -> Adapter:
    name = adapter_name(language)
    return state.once(name, lambda: Adapter.from_arrays(prefixed(state.arrays, name)))
