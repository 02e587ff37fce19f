"""`auto-unlabeled`: match each row to the labels' descriptions. Given a pool, label it that way and learn from it."""

import numpy as np

from parc.datasets.rows import joined
from parc.methods.base import HELD_OUT_ROWS, Needs, State
from parc.methods.data import TrainingData, evenly_spaced
from parc.methods.linear import auto_multi_label
from parc.methods.linear.adaptive import Adaptive, AutoParams
from parc.methods.linear.confidence import NEAREST, SAMPLED, usual_in
from parc.methods.linear.descriptions import SCALE, description_texts, embed_descriptions
from parc.methods.linear.evidence import Weights
from parc.methods.linear.heads import HELD_OUT_CHECKED, fit_heads, head_scores, language_offsets, nearest, pool_vectors
from parc.methods.linear.other import Bars, is_other_class
from parc.methods.linear.reading import Reading
from parc.methods.linear.space import Points, encoders_of, points, statistics_for
from parc.methods.row_weights import balancing_shares
from parc.models.engine import Engine
from parc.retrieval.search import unit
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

SHARPNESS = 1 / 0.3  # of the pool's guessed labels, in standard deviations of their scores
ANCHOR = 0.6  # how much the descriptions still count once the classes have moved to their rows' centres
RIDGE = 1.5e-3
HALFWAY = 3  # rows a class at which the pool counts as much as the descriptions
UNDESCRIBED_LAG = 4  # of the logit of a class with no description, behind the least of the others
HEAD_SCALE = 7  # turns a head's score into a logit


class AutoUnlabeled(Adaptive):
    def needs(self, params: AutoParams) -> Needs:
        return Needs(pool="optional", descriptions=True, encoders=encoders_of(params.encoder))

    def fit(self, task: Task, data: TrainingData, params: AutoParams, engine: Engine) -> Arrays:
        if task.kind == "multi-label":
            return auto_multi_label.fit(task, data, params.encoder, engine, labelled_pool=False)
        arrays = statistics_for(params.encoder)
        arrays["described"] = embed_descriptions(engine, params.encoder, description_texts(task, data))
        if data.other is not None:
            is_other = is_other_class(task, data)
            arrays |= Bars.from_descriptions(task, data, params.encoder, engine).arrays()
            arrays["judged by lead"] = is_other
            arrays["is described"] = ~is_other | (data.other in data.descriptions)
        texts = joined(data.all_rows).to_list()
        pool = None
        if texts:
            pool = points(engine, texts, params.encoder, arrays)
            arrays |= _learn_from(task, data, pool, arrays, params)
        if params.encoder is None:
            arrays |= usual_in(pool, texts, evenly_spaced(data.pool, SAMPLED), arrays)
            arrays["judged by descriptions"] = np.array(True)  # those that 0.1.0 saved are not
        return arrays

    def read(self, arrays: Arrays, texts: list[str], encoder: str | None, engine: Engine) -> Reading:
        found = points(engine, texts, encoder, arrays)
        if "pool" not in arrays:
            return Reading(texts, _described(found, arrays), found, None)
        return Reading(
            texts, _logits(found, head_scores(found, arrays), arrays), found, nearest(found, arrays, NEAREST)
        )

    def weights(self, arrays: Arrays) -> Weights:
        """Its logits are smaller than those of `auto`, and with a pool they are less in need of doubt."""
        return Weights(doubt=0.5 if "pool" in arrays else 1, lexicon=1.6)

    def english_rows(self, task: Task, state: State, data: TrainingData) -> tuple[list[str], np.ndarray]:
        guesses = state.arrays.get("guesses", np.empty((0, len(task.classes))))[: len(data.pool)]
        texts = [*joined(data.pool)[: len(guesses)], *description_texts(task, data)]
        return texts, np.concatenate([guesses, np.eye(len(task.classes))])


def _learn_from(task: Task, data: TrainingData, pool: Points, arrays: Arrays, params: AutoParams) -> Arrays:
    """The heads, from the pool's guessed labels and the checked rows' own."""
    is_described = _is_described(arrays)
    targets = task.indicators(data.checked)
    if len(data.pool):
        guesses = np.zeros((len(data.pool), len(task.classes)), np.float32)
        meanings = pool.meaning[: len(data.pool)]
        guesses[:, is_described] = _guess_labels(task, meanings, arrays["described"][is_described])
        targets = np.concatenate([guesses, targets])
    checked = evenly_spaced(data.checked, HELD_OUT_CHECKED)
    held_out = data.checked_positions[checked]
    statistics = {} if params.encoder else arrays
    offsets = language_offsets(pool.features, targets, len(data.checked))
    learnt, held_out_scores = fit_heads(
        pool, targets, balancing_shares(targets), statistics, held_out, [RIDGE], offsets
    )
    # The rarest class decides how far the pool is believed: it cannot teach a class that it does not have.
    rarest = targets.sum(0)[is_described].min()
    learnt |= pool_vectors(pool) | {"share": np.array([rarest / (rarest + HALFWAY)])}
    arrays = arrays | learnt
    learnt["guesses"] = task.probabilities(_logits(pool, head_scores(pool, arrays), arrays)).astype(np.float32)
    if len(checked):
        logits = _logits(pool.rows(held_out), held_out_scores, arrays)
        learnt |= {HELD_OUT_ROWS: checked, "held-out logits": logits}
    return learnt


def _described(found: Points, arrays: Arrays) -> np.ndarray:
    logits = SCALE * found.meaning @ arrays["described"].T
    is_described = _is_described(arrays)
    return np.where(is_described, logits, logits[:, is_described].min(1, keepdims=True) - UNDESCRIBED_LAG)


def _is_described(arrays: Arrays) -> np.ndarray:
    """All classes are, bar the one for the rest if it has only a name."""
    return arrays.get("is described", np.ones(len(arrays["described"]), bool))


def _logits(found: Points, scores: np.ndarray, arrays: Arrays) -> np.ndarray:
    share = arrays["share"]
    return (1 - share) * _described(found, arrays) + share * HEAD_SCALE * scores


def _guess_labels(task: Task, meanings: np.ndarray, described: np.ndarray) -> np.ndarray:
    """Soft labels from the descriptions, and again after moving each class toward its rows' centre."""
    guesses = task.probabilities(SHARPNESS * _standardised(meanings @ described.T))
    centres = guesses.T @ meanings / guesses.sum(0)[:, None]
    # The mean of the classes' centres, unlike that of the rows, is the same in a pool that is mostly one class.
    origin = centres.mean(0)
    centred = meanings - origin
    by_description = _standardised(centred @ described.T)
    by_centre = _standardised(centred @ unit(centres - origin).T)
    return task.probabilities(SHARPNESS * (ANCHOR * by_description + (1 - ANCHOR) * by_centre))


def _standardised(scores: np.ndarray) -> np.ndarray:
    centred = scores - scores.mean(1, keepdims=True)
    return centred / max(float(centred.std()), 1e-6)
