"""`auto` for pairs of texts: NLI models that read both at once, and a logistic regression for each encoder.

The regressions are mixed by each row's trust. Held-out pool rows weigh them against the NLI models.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from parc.datasets.rows import sample
from parc.methods.calibration import best_mix, log_likelihoods
from parc.methods.data import TrainingData, text_order
from parc.methods.entailment import nli_logits, output_names, outputs_of_each_class
from parc.methods.finetune.fitting import predict_finetuned
from parc.methods.linear import confidence
from parc.methods.linear.heads import nearest, pool_vectors
from parc.methods.linear.logistic import logistic, pair_features
from parc.methods.linear.space import Points, encoders_of, points, shortened_apart, statistics_for
from parc.models.engine import Engine
from parc.retrieval.search import Neighbours
from parc.storage.arrays import Arrays, prefixed, with_prefix
from parc.tasks.base import Scores, Task
from parc.tasks.classification import softmax
from parc.text import by_label
from parc.training.checkpoints import is_checkpoint

MOST_ROWS = 2000  # of the pool that it learns from
FOLDS = 4
USUAL_MIX = np.array([0.3, 0.7])  # of the regressions and the NLI model, where the pool is too small to tell
PRIOR_ROWS = 5  # that this counts as much as
# It is as sure in other languages as in the pool's, and less often right. So it counts for less than the pool says.
NLI_DOUBT = 0.5
NLI = "nli/"  # before the names of the arrays that turn its outputs into classes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Embedded:
    views: np.ndarray  # [regressions, rows, features]
    points: Points  # of the two texts as one

    def rows(self, chosen: np.ndarray) -> Embedded:
        return Embedded(self.views[:, chosen], self.points.rows(chosen))


def fit(task: Task, data: TrainingData, encoder: str | None, nli_models: Sequence[str], engine: Engine) -> Arrays:
    positions = _learnt_from(data.pool)
    pool = data.pool[positions]
    labels = task.targets(pool)
    arrays = statistics_for(encoder)
    embedded = _embedded(pool, encoder, arrays, engine)
    arrays |= _regressions(task, embedded, labels) | pool_vectors(embedded.points) | {"pool rows": positions}
    if encoder is None:
        arrays |= confidence.usual_readability(embedded.points)
    if not nli_models:
        return arrays

    outputs, _ = _nli_outputs(pool, nli_models, engine)
    meanings = list(by_label(data.descriptions, task.classes).values())
    marks = outputs_of_each_class(task.classes, meanings, output_names(engine, nli_models[0]))

    is_known = marks.any(0).all()  # to the model, every class
    if not is_known and meanings != list(task.classes):
        log.warning("For pairs of texts, descriptions count only if they are NLI's own, such as entailment.")

    def nli_head(rows: np.ndarray) -> Arrays:
        if is_known:
            return {"marks": marks}
        return logistic(outputs[rows], labels[rows], len(task.classes))

    evidence = []
    true_labels = []
    for is_held_out in _folds(pool, labels):
        regressions = _regressions(task, embedded.rows(~is_held_out), labels[~is_held_out])
        by_regressions = _by_regressions(embedded.rows(is_held_out), regressions)
        evidence.append(np.stack([by_regressions, _by_nli(outputs[is_held_out], nli_head(~is_held_out))], 2))
        true_labels.append(labels[is_held_out])
    mix = _best_mix(np.concatenate(evidence), np.concatenate(true_labels)) if evidence else USUAL_MIX
    return arrays | with_prefix(nli_head(np.ones(len(pool), bool)), NLI) | {"mix": mix}


def predict(
    task: Task, arrays: Arrays, rows: pl.DataFrame, encoder: str | None, nli_models: Sequence[str], engine: Engine
) -> Scores:
    embedded = _embedded(rows, encoder, arrays, engine)
    evidence = [_by_regressions(embedded, arrays)]
    shortened = shortened_apart(engine, encoder, rows)
    if nli_models:
        outputs, is_cut = _nli_outputs(rows, nli_models, engine)
        evidence.append(NLI_DOUBT * _by_nli(outputs, prefixed(arrays, NLI)))
        shortened = shortened | is_cut
    elif is_checkpoint(arrays):  # release 0.1.0 saved a fine-tuned encoder, which stands in the NLI model's place
        tuned = predict_finetuned(task, rows, encoders_of(encoder)[0], "first", arrays, engine)
        evidence.append(np.log(tuned.probabilities.clip(1e-30)))
        shortened = shortened | np.asarray(tuned.shortened)
    logits = np.stack(evidence, 2) @ arrays.get("mix", np.ones(1))

    unreadable = None
    readability = confidence.readability(embedded.points, arrays)
    if readability is not None:
        logits *= confidence.belief(readability, slope=1)[:, None]
        unreadable = readability < confidence.UNREADABLE
    found = nearest(embedded.points, arrays, 1)
    if "pool rows" in arrays:
        found = Neighbours(arrays["pool rows"][found.rows], found.similarities)
    return Scores(task.probabilities(logits), shortened=shortened, unreadable=unreadable).near(found)


def _learnt_from(pool: pl.DataFrame) -> np.ndarray:
    """The positions of a stratified sample, whatever the file's order. It has a row of even the rarest class."""
    rows = pool.with_row_index("position")[text_order(pool)].with_row_index("order")
    chosen = pl.concat([sample(rows, MOST_ROWS, "pairs", by="order"), rows.unique("label", keep="first")])
    return np.unique(chosen["position"].to_numpy())


def _folds(pool: pl.DataFrame, labels: np.ndarray) -> list[np.ndarray]:
    """Marks for the rows that each holds out. A class's only row is never among them."""
    turns = np.zeros(len(pool), int)
    order = np.array(text_order(pool))
    turns[order[labels[order].argsort(kind="stable")]] = np.arange(len(pool))
    has_another = np.bincount(labels)[labels] > 1
    folds = (has_another & (turns % FOLDS == fold) for fold in range(FOLDS))
    return [fold for fold in folds if fold.any()]


def _best_mix(evidence: np.ndarray, labels: np.ndarray) -> np.ndarray:
    def loss(mix: np.ndarray) -> float:
        return PRIOR_ROWS * ((mix - USUAL_MIX) ** 2).sum() - log_likelihoods(evidence, mix, labels).sum()

    return best_mix(loss, USUAL_MIX, bounds=[(0.01, 3), (0, 3)])


def _regressions(task: Task, embedded: Embedded, labels: np.ndarray) -> Arrays:
    heads = [logistic(view, labels, len(task.classes)) for view in embedded.views]
    return {name: np.stack([head[name] for head in heads]) for name in heads[0]}


def _by_regressions(embedded: Embedded, arrays: Arrays) -> np.ndarray:
    each_view = embedded.views @ arrays["weights"] + arrays["bias"][:, None]
    return each_view[0] + embedded.points.trust * (each_view.mean(0) - each_view[0])


def _nli_outputs(rows: pl.DataFrame, models: Sequence[str], engine: Engine) -> tuple[np.ndarray, np.ndarray]:
    """The models' mean logits, and which pairs were cut."""
    each_model = [nli_logits(engine, model, rows["text"].to_list(), rows["text_b"].to_list()) for model in models]
    logits, are_cut = zip(*each_model, strict=True)
    return np.mean(logits, 0), np.any(are_cut, 0)


def _by_nli(outputs: np.ndarray, head: Arrays) -> np.ndarray:
    if "marks" in head:
        return np.log((softmax(outputs) @ head["marks"]).clip(1e-30))
    return outputs @ head["weights"] + head["bias"]


def _embedded(rows: pl.DataFrame, encoder: str | None, statistics: Arrays, engine: Engine) -> Embedded:
    first = points(engine, rows["text"].to_list(), encoder, statistics)
    second = points(engine, rows["text_b"].to_list(), encoder, statistics)
    both = Points(
        features=(first.features + second.features) / 2,
        trust=np.minimum(first.trust, second.trust),
        meaning=np.hstack([first.meaning, second.meaning]),
    )
    if encoder:
        return Embedded(pair_features(first.features, second.features)[None], both)
    first_labse, _, first_paraphrase = np.hsplit(first.features, 3)
    second_labse, _, second_paraphrase = np.hsplit(second.features, 3)
    views = [pair_features(first_labse, second_labse), pair_features(first_paraphrase, second_paraphrase)]
    return Embedded(np.stack(views), both)
