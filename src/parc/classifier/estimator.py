"""`parc.Classifier`, in scikit-learn's conventions."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from parc.classifier.labeller import NUMBERS, Labeller, Settings, default_method
from parc.classifier.saving import load_labeller, save_labeller
from parc.data.own import spellings, with_labels
from parc.data.places import user_cache
from parc.data.rows import joined, make_rows, usable
from parc.data.tables import as_text
from parc.data.text import MAX_CHARACTERS, MAX_POOL, label_key, tidy
from parc.errors import ParcError
from parc.models.engine import Engine
from parc.models.regime import Regime

FEWEST_CACHED = 16

log = logging.getLogger(__name__)


class Classifier(ClassifierMixin, BaseEstimator):
    """Learn from texts in one language, and label texts in any other.

    `X` is a list, array or series of texts, or two columns of them for pairs. With no `y`, give `labels`: their names,
    or a mapping from each to its description. `method` is then `auto-unlabeled`, and otherwise `auto`.
    `model`, `k`, `pattern` and `verbalizer` (a mapping from label to word) are for the PARC methods.
    `model`, `freeze`, `epochs` and `seed` are for `finetune`.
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
        freeze: int = Regime.freeze,
        epochs: int = Regime.epochs,
        seed: int = Regime.seed,
        precision: str = "auto",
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
        self.precision = precision
        self.cache = cache

    def fit(self, X: Any = None, y: Any = None, bitext: Any = None) -> Self:
        """`bitext` is for vote and the PARC methods: pairs of a text in your language and the same in the pool's."""
        pairs, two = (None, True) if bitext is None else _rows(bitext)
        if not two:
            raise ParcError("`bitext` must have two texts a row: one in your language, and one in the pool's.")
        given = [] if y is None else _cells(y, "y")[:, 0].tolist()
        pool, pair = _rows([] if X is None else X, None if y is None else list(map(as_text, given)))
        if len(pool) > MAX_POOL:
            raise ParcError(f"X has {len(pool):,} rows, and the limit is {MAX_POOL:,}. Use a sample of it.")
        if isinstance(self.labels, str) or y is None and self.labels is None:
            raise ParcError("Give `y`, or else a list of the labels: Classifier(labels=['sports', 'health']).")
        values = given if self.labels is None else list(self.labels)
        by_name = {name: value for value in values if (name := tidy(as_text(value)))}
        names = spellings(usable(pool)["label"].drop_nulls()) if self.labels is None else list(by_name)
        names.sort(
            key=lambda name: (isinstance(by_name[name], str), name if isinstance(by_name[name], str) else by_name[name])
        )
        pool = with_labels(pool.with_row_index("line", 1), names, "y").drop("line")
        settings = Settings(
            self.method or default_method(pool),
            names,
            pair or not len(pool) and "{text_b}" in (self.pattern or ""),
            str(self.model),
            None if self.retriever is None else str(self.retriever),
            self.k,
            self.pattern,
            _by_name(self.verbalizer),
            _by_name(self.labels if isinstance(self.labels, Mapping) else None),
            self.freeze,
            self.epochs,
            self.seed,
        )
        return self._adopt(Labeller(settings, self._engine(), pool, bitext=pairs), [by_name[name] for name in names])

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
        pairs = zip(self._label(X)["prediction"], _cells(y, "y")[:, 0], strict=True)
        right = [ours is not None and label_key(ours) == label_key(as_text(theirs) or "") for ours, theirs in pairs]
        return float(np.average(right, weights=sample_weight))

    def save(self, folder: str | PathLike[str]) -> None:
        check_is_fitted(self)
        save_labeller(self.labeller_, Path(folder), self.classes_.tolist())

    @classmethod
    def load(
        cls, folder: str | PathLike[str], precision: str = "auto", cache: bool | str | PathLike[str] = True
    ) -> Self:
        loaded = cls(precision=precision, cache=cache)
        labeller, values = load_labeller(Path(folder), loaded._engine())
        saved = labeller.settings
        loaded.set_params(
            **{name: getattr(saved, name) for name in ("method", "model", "retriever", "pattern", *NUMBERS)}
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
        return Engine(folder, self.precision, FEWEST_CACHED)

    def _label(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        rows, pair = _rows(X)
        if len(rows) and pair != self.labeller_.settings.pair and len(self.labeller_.pool.rows):
            raise ParcError(
                f"The classifier was fitted on {'single texts' if pair else 'pairs'}, and X must be the same."
            )
        if empty := rows["text"].null_count():
            log.warning("%d of %d rows have no text, and get no prediction.", empty, len(rows))
        self.labeller_.warn_of_unknown_tokens(joined(rows).drop_nulls().to_list(), "X")
        return rows.select("text", *["text_b"] * pair).hstack(self.labeller_.label(rows))


def _by_name(mapping: Mapping[Any, str] | None) -> dict[str, str]:
    return {as_text(label) or "": value for label, value in (mapping or {}).items()}


def _cells(values: Any, name: str) -> np.ndarray:
    """Any list, array, series or frame, as objects [rows, columns]."""
    if isinstance(values, pl.Series | pl.DataFrame):
        values = values.to_list() if isinstance(values, pl.Series) else values.rows()
    elif hasattr(values, "isna"):  # pandas has several kinds of missing value
        values = values.astype(object).where(values.notna(), None)
    cells = np.array(list(values) if isinstance(values, Iterator) else values, dtype=object)
    if cells.ndim not in (1, 2) or cells.ndim == 2 and cells.shape[1] not in ((1, 2) if name == "X" else (1,)):
        raise ParcError(
            f"{name} must have one entry a row (in X, a text or a pair of them). Put a single text in a list."
        )
    return cells[:, None] if cells.ndim == 1 else cells


def _rows(X: Any, labels: list[str | None] | None = None) -> tuple[pl.DataFrame, bool]:
    first, *second = ([as_text(cell) for cell in column] for column in _cells(X, "X").T)
    if labels is not None and len(labels) != len(first):
        raise ParcError(f"X has {len(first)} rows and y has {len(labels)}. Give one label a row.")
    if any(len(text or "") > MAX_CHARACTERS for column in (first, *second) for text in column):
        raise ParcError(f"A text is over the limit of {MAX_CHARACTERS:,} characters. Split it.")
    return make_rows(first, text_b=second[0] if second else None, label=labels), bool(second)
