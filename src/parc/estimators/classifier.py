"""`parc.Classifier`, in scikit-learn's conventions."""

import logging
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from parc.datasets.labels import warn_of_misspelt_labels, with_labels
from parc.datasets.rows import as_typed, joined, usable
from parc.errors import ParcError
from parc.estimators.containers import labels_of, rows_of
from parc.estimators.labeller import NUMBERS, Labeller, Settings, default_method
from parc.estimators.saving import load_labeller, save_labeller
from parc.formats.table import as_text
from parc.models.engine import Engine
from parc.storage.places import user_cache
from parc.text import MAX_POOL, label_key, tidy
from parc.training.config import TrainingConfig

FEWEST_CACHED = 16

log = logging.getLogger(__name__)


class Classifier(ClassifierMixin, BaseEstimator):
    """Learn from texts in one language, and label texts in any other.

    `X` is a list, array or series of texts, or two columns of them for pairs. With no `y`, give `labels`: their names,
    or a mapping from each to its description. `method` is then `auto-unlabeled`, and otherwise `auto`.
    `model`, `k`, `pattern` and `verbalizer` (a mapping from label to word) are for the PARC methods.
    `model`, `freeze`, `epochs` and `seed` are for `finetune`.
    `prefix` goes before every text that the `retriever` embeds. `device` is auto, cpu, cuda or mps.
    `cache` is a folder, True for the user's cache folder, or False.
    """

    def __init__(
        self,
        method: str | None = None,
        *,
        labels: Sequence[Any] | Mapping[Any, str] | None = None,
        model: str = "mbert",
        retriever: str | None = None,
        k: int = 3,
        pattern: str | None = None,
        verbalizer: Mapping[Any, str] | None = None,
        freeze: int = TrainingConfig.freeze,
        epochs: int = TrainingConfig.epochs,
        seed: int = TrainingConfig.seed,
        prefix: str | None = None,
        precision: str = "auto",
        device: str = "auto",
        cache: bool | str | PathLike[str] = True,
    ) -> None:
        self.method = method
        self.labels = labels
        self.model = model
        self.retriever = retriever
        self.k = k
        self.pattern = pattern
        self.verbalizer = verbalizer
        self.freeze = freeze
        self.epochs = epochs
        self.seed = seed
        self.prefix = prefix
        self.precision = precision
        self.device = device
        self.cache = cache

    def fit(self, X: Any = None, y: Any = None, *, bitext: Any = None) -> Self:
        """`bitext` is for vote and the PARC methods: pairs of a text in your language and the same in the pool's."""
        if isinstance(self.labels, str) or y is None and self.labels is None:
            raise ParcError("Give `y`, or else a list of the labels: Classifier(labels=['sports', 'health']).")
        given = None if y is None else labels_of(y)
        pool, pair = rows_of([] if X is None else X, given)
        if len(pool) > MAX_POOL:
            raise ParcError(f"X has {len(pool):,} rows, and the limit is {MAX_POOL:,}. Use a sample of it.")
        listed = None if self.labels is None else _by_name(labels_of(list(self.labels)))
        pool = with_labels(usable(pool), None if listed is None else list(listed), "y").drop("line")
        warn_of_misspelt_labels(pool["label"], "y")
        originals = _by_name(given or [])
        values = listed or {name: originals.get(name, name) for name in pool["label"].drop_nulls().unique()}
        names = sorted(
            values, key=lambda name: (True, name) if isinstance(values[name], str) else (False, values[name])
        )
        descriptions = self.labels if isinstance(self.labels, Mapping) else {}
        settings = Settings(
            method=self.method or default_method(pool),
            classes=names,
            pair=pair or pool.is_empty() and "{text_b}" in (self.pattern or ""),
            model=str(self.model),
            retriever=None if self.retriever is None else str(self.retriever),
            k=self.k,
            pattern=self.pattern,
            words={as_text(label) or "": word for label, word in (self.verbalizer or {}).items()},
            descriptions={as_text(label) or "": text for label, text in descriptions.items()},
            freeze=self.freeze,
            epochs=self.epochs,
            seed=self.seed,
            prefix=self.prefix,
        )
        for name in settings.unused():
            if getattr(self, name) != getattr(Classifier(), name):
                log.warning("The method %s has no use for `%s`.", settings.method, name)
        labeller = Labeller(settings, self._engine(), pool, bitext=_bitext(bitext))
        return self._adopt(labeller, [values[name] for name in names])

    def predict(self, X: Any) -> np.ndarray:
        """One of `classes_` for each row, or None for a row with no text."""
        choices = self._label(X)["choice"]
        if choices.null_count():
            return np.array([*self.classes_.tolist(), None], object)[choices.fill_null(-1).to_numpy()]
        return self.classes_[choices.to_numpy()]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Columns follow `classes_`. A row with no text is NaN."""
        found = self._label(X)
        probabilities = np.column_stack([found[f"p_{name}"] for name in self.labeller_.settings.classes]).astype(float)
        return probabilities / probabilities.sum(1, keepdims=True)

    def explain(self, X: Any) -> pl.DataFrame:
        """For each row: its text, prediction and confidence, each label's probability, and the nearest pool example."""
        return self._label(X).drop("choice", "copied")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. A row with no text counts as wrong."""
        check_is_fitted(self)
        labels = labels_of(y)
        rows, pair = rows_of(X, labels)
        pairs = zip(self._label_rows(rows, pair)["prediction"], labels, strict=True)
        if seen := self.labeller_.in_pool(rows).sum():
            log.warning("%d of these %d rows were learnt from, so the score is too high for new text.", seen, len(rows))
        right = [ours is not None and label_key(ours) == label_key(as_text(theirs) or "") for ours, theirs in pairs]
        return float(np.average(right, weights=sample_weight))

    def save(self, folder: str | PathLike[str]) -> None:
        check_is_fitted(self)
        save_labeller(self.labeller_, Path(folder), self.classes_.tolist())

    @classmethod
    def load(
        cls,
        folder: str | PathLike[str],
        precision: str = "auto",
        cache: bool | str | PathLike[str] = True,
        device: str = "auto",
    ) -> Self:
        loaded = cls(precision=precision, cache=cache, device=device)
        labeller, values = load_labeller(Path(folder), loaded._engine())
        saved = labeller.settings
        loaded.set_params(
            **{name: getattr(saved, name) for name in ("method", "model", "retriever", "pattern", "prefix", *NUMBERS)}
        )
        described = dict(zip(values, saved.each(saved.descriptions).values(), strict=True))
        loaded.set_params(verbalizer=saved.words or None, labels=None if saved.needs.labelled else described)
        return loaded._adopt(labeller, values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.input_tags.one_d_array = True, False, True
        return tags

    def _adopt(self, labeller: Labeller, values: list[Any]) -> Self:
        self.labeller_, self.classes_ = labeller, np.array(values)
        return self

    def _engine(self) -> Engine:
        folder = (user_cache() if self.cache else None) if isinstance(self.cache, bool) else Path(self.cache)
        return Engine(folder, self.precision, FEWEST_CACHED, self.device)

    def _label(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        return self._label_rows(*rows_of(X))

    def _label_rows(self, rows: pl.DataFrame, pair: bool) -> pl.DataFrame:
        if len(rows) and pair != self.labeller_.settings.pair and len(self.labeller_.pool.rows):
            raise ParcError(
                f"The classifier was fitted on {'single texts' if pair else 'pairs'}, and X must be the same."
            )
        if empty := rows["text"].null_count():
            log.warning("%d of %d rows have no text, and get no prediction.", empty, len(rows))
        self.labeller_.warn_of_unknown_tokens(joined(rows).drop_nulls().to_list(), "X")
        texts = ["text", "text_b"] if pair else ["text"]
        return as_typed(rows).select(texts).hstack(self.labeller_.label(rows))


def _by_name(values: list[Any]) -> dict[str, Any]:
    return {name: value for value in values if (name := tidy(as_text(value)))}


def _bitext(pairs: Any) -> pl.DataFrame | None:
    if pairs is None:
        return None
    rows, pair = rows_of(pairs, name="bitext")
    if not pair:
        raise ParcError("`bitext` must have two texts a row: one in your language, and one in the pool's.")
    return rows
