"""`parc.Classifier`, in scikit-learn's conventions."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from parc.datasets import languages
from parc.datasets.rows import as_typed, joined
from parc.errors import ParcError
from parc.estimators.arguments import checked_in, dictionary_of, read_arguments
from parc.estimators.containers import labels_of, rows_of, warn_of_guessed_pairs
from parc.estimators.data import check_takes_checked, dictionary_for, warn_of_unused_mirror
from parc.estimators.fitting import prepared_fit
from parc.estimators.label_sets import as_cells, label_sets_of
from parc.estimators.method_estimator import MethodEstimator, as_keyword, list_settings_in_signature
from parc.estimators.saving import load_classifier, save_classifier
from parc.estimators.scoring import are_right, are_right_sets
from parc.estimators.settings import default_method, find_method
from parc.methods.base import Method
from parc.methods.data import Dictionary, merged
from parc.tasks.multi_label import MultiLabel
from parc.text import by_label

log = logging.getLogger(__name__)


class Classifier(ClassifierMixin, MethodEstimator):
    """Learn from texts in one language, and label texts in any other.

    `X` is a list, array or series of texts, or two columns of them for pairs. `labels` is a codebook: the labels'
    names, or a mapping from each to its description. With no `y` it is needed, and `method` is `auto-unlabeled`;
    otherwise that is `auto`. A method of your own is its class, or "module:Class". `other` is the label for rows that
    fit none of the rest.

    A row may have any number of labels if `y` is an indicator matrix: an array, sparse matrix or data frame of 0 and 1,
    with a column for each label. With `multi_label`, `y` may also have a list for each row, or be left out.

    Every setting of a method is a keyword, such as `model`, `retriever`, `k`, `verbalizer` or `epochs`. None stands for
    the method's default. `parc classify --help` describes them.

    `language` is that of the texts to label, by a code or its name. It brings the public dictionary, if there is one,
    from `mirror` or else by download. `dictionary` is your own: a file, or a mapping from English words to their
    translations.

    `prefix` goes before every text that the `retriever` embeds. `device` is auto, cpu, cuda or mps.
    `cache` is a folder, True for the user's cache folder, or False.
    """

    def __init__(
        self,
        method: str | type[Method[Any]] | None = None,
        *,
        labels: Sequence[Any] | Mapping[Any, str] | None = None,
        other: str | int | None = None,
        multi_label: bool = False,
        language: str | None = None,
        dictionary: Mapping[str, str | Sequence[str]] | str | PathLike[str] | None = None,
        mirror: str | PathLike[str] | None = None,
        prefix: str | None = None,
        precision: str = "auto",
        device: str = "auto",
        cache: bool | str | PathLike[str] = True,
        **settings: Any,
    ) -> None:
        self.labels = labels
        self.other = other
        self.multi_label = multi_label
        self.language = language
        self.dictionary = dictionary
        self.mirror = mirror
        self.prefix = prefix
        self.precision = precision
        self.device = device
        self.cache = cache
        super().__init__(method, **settings)

    def fit(
        self,
        X: Any = None,
        y: Any = None,
        *,
        bitext: Any = None,
        checked: tuple[Any, Any] | str | PathLike[str] | None = None,
        silver: tuple[Any, Any] | None = None,
        parallel: bool = False,
    ) -> Self:
        """The keywords are what you have in your own language.

        `bitext` is pairs of a text in your language and the same in the pool's; or the two lists, or a file's name.
        `checked` is (texts, labels) that a person labelled, or a file of answers. Rows with no label are skipped.
        `silver` is for finetune-projected and finetune-self-trained: (texts, labels), or (texts, None). With
        `parallel`, each text translates the row of `X` in the same place.
        """
        given = read_arguments(
            X,
            y,
            self.labels,
            bitext=bitext,
            checked=checked,
            silver=silver,
            parallel=parallel,
            dictionary=self._dictionary(),
            other=self.other,
            multi_label=self.multi_label,
        )
        method = find_method(self.method or default_method(given.data.pool))
        settings = self._chosen_settings(method)
        if given.data.pool.is_empty() and "{text_b}" in str(settings.get("pattern")):  # then only that can tell
            given = replace(given, pair=True)
        fit = prepared_fit(
            method, given, settings, self._engine(), prefix=self.prefix, language=self.language, spelt=as_keyword
        )
        self.fitted_ = fit()
        self.classes_ = _as_array(given.values)
        return self

    def add_checked(self, X: Any, y: Any = None) -> Self:
        """Learn from more rows that a person labelled: texts and their labels, or the name of a file of answers.

        They join those that the classifier has, also after `load`. A later answer for a text replaces an earlier one.
        """
        check_is_fitted(self)
        fitted = self.fitted_
        check_takes_checked(fitted.method)
        rows = checked_in(X if y is None else (X, y), fitted.scheme, fitted.task.pair)
        self.fitted_ = fitted.with_checked(self._in_our_language(rows))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """One of `classes_` for each row, or None for a row with no text.

        With several labels a row, it is an indicator matrix whose columns follow `classes_`. No text gives all 0.
        """
        predictions = self.explain(X)["prediction"]
        if isinstance(self.fitted_.task, MultiLabel):
            return self.fitted_.task.split(predictions).astype(int)
        positions = predictions.cast(pl.Enum(self.fitted_.task.classes)).to_physical().cast(pl.Int64)
        if positions.null_count():
            return np.array([*self.classes_.tolist(), None], object)[positions.fill_null(-1).to_numpy()]
        return self.classes_[positions.to_numpy()]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Columns follow `classes_`. A row with no text is NaN. With one label a row, each adds up to 1."""
        found = self.explain(X)
        probabilities = np.column_stack([found[f"p_{name}"] for name in self.fitted_.task.classes]).astype(float)
        if self.fitted_.scheme.multi_label:
            return probabilities
        return probabilities / probabilities.sum(1, keepdims=True)

    def explain(self, X: Any) -> pl.DataFrame:
        """For each row: its text, prediction and confidence, each label's probability, and the nearest pool example."""
        rows, pair = self._queries(X)
        texts = ["text", "text_b"] if pair else ["text"]
        found = self.fitted_.predict(rows)
        glossed = found["gloss"].count() if "gloss" in found else 0
        self.fitted_.warn_of_unreadable(int(found["unreadable"].sum()), glossed, len(rows), as_keyword)
        return as_typed(rows).select(texts).hstack(found)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, for which all of a row's labels must be right. A row with no text counts as wrong."""
        check_is_fitted(self)
        scheme = self.fitted_.scheme
        labels = as_cells(label_sets_of(y, self.classes_.tolist(), "y")) if scheme.multi_label else labels_of(y)
        rows, _ = self._queries(X, labels)
        predictions = self.fitted_.predict(rows)["prediction"]
        if seen := self.fitted_.in_pool(rows).sum():
            log.warning("%d of these %d rows were learnt from, so the score is too high for new text.", seen, len(rows))
        if scheme.multi_label:
            right = are_right_sets(predictions, rows, labels, scheme)
        else:
            right = are_right(predictions, labels)
        return float(np.average(right, weights=sample_weight))

    def save(self, folder: str | PathLike[str]) -> None:
        check_is_fitted(self)
        save_classifier(self.fitted_, Path(folder), self.classes_.tolist())

    @classmethod
    def load(
        cls,
        folder: str | PathLike[str],
        precision: str = "auto",
        cache: bool | str | PathLike[str] = True,
        device: str = "auto",
    ) -> Self:
        loaded = cls(precision=precision, cache=cache, device=device)
        fitted, values = load_classifier(Path(folder), loaded._engine())
        loaded.set_params(prefix=fitted.prefix, **loaded._arguments_of(fitted))
        loaded.multi_label = fitted.scheme.multi_label
        if fitted.other is not None:
            loaded.other = dict(zip(fitted.task.classes, values, strict=True)).get(fitted.other, fitted.other)
        if fitted.descriptions or fitted.needs.pool != "labelled":
            descriptions = by_label(fitted.descriptions, fitted.task.classes).values()
            loaded.labels = dict(zip(values, descriptions, strict=True))
        loaded.fitted_ = fitted
        loaded.classes_ = _as_array(values)
        return loaded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def _dictionary(self) -> Dictionary:
        mirror = Path(self.mirror).expanduser() if self.mirror else None
        public = dictionary_for(self.language, mirror)
        warn_of_unused_mirror(mirror, [self.language] if self.language else [], as_keyword)
        return merged([dictionary_of(self.dictionary), public])

    def _queries(self, X: Any, labels: list[Any] | None = None) -> tuple[pl.DataFrame, bool]:
        """The rows to label, and whether they are pairs."""
        check_is_fitted(self)
        rows, pair = rows_of(X, labels)
        if len(rows) and pair != self.fitted_.task.pair:
            if not self.fitted_.state.pool.is_empty():
                fitted_on = "single texts" if pair else "pairs"
                raise ParcError(f"The classifier was fitted on {fitted_on}, and X must be the same.")
            if pair:
                warn_of_guessed_pairs(X)
        rows = self._in_our_language(rows)
        if empty := rows["text"].null_count():
            log.warning("%d of %d rows have no text, and get no prediction.", empty, len(rows))
        self.fitted_.warn_of_unknown_tokens(joined(rows).drop_nulls().to_list(), "X")
        return rows, pair

    def _in_our_language(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Only a classifier that the command saved with --language-column needs to be told."""
        fitted_for = self.fitted_.language
        if fitted_for and self.language and languages.require(self.language).code != fitted_for:
            raise ParcError(f"The classifier was fitted for the language {fitted_for!r}. Fit it again for another.")
        if not self.fitted_.languages:
            return rows
        if self.language is None:
            raise ParcError("The classifier has a dictionary for each of several languages. Set its `language`.")
        return rows.with_columns(language=pl.lit(languages.require(self.language).code))


def _as_array(classes: list[Any]) -> np.ndarray:
    """Beside a string, such as the name for `other`, numpy would turn numbers into strings too."""
    is_mixed = len({isinstance(value, str) for value in classes}) > 1
    return np.array(classes, object if is_mixed else None)


list_settings_in_signature(Classifier)
