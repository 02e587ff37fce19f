"""`parc.Tagger`, in scikit-learn's conventions."""

import os
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.utils.validation import check_is_fitted

from parc.datasets.words.documents import Document, Tagged, rows_of_documents
from parc.datasets.words.files import open_words
from parc.datasets.words.records import entity_records, from_text, from_words, word_records
from parc.datasets.words.sentences import ENTITIES, PARSE, spaced
from parc.datasets.words.trees import arc_in
from parc.errors import ParcError
from parc.estimators.arguments import bitext_of, dictionary_of
from parc.estimators.data import dictionary_for
from parc.estimators.method_estimator import MethodEstimator, as_keyword, list_settings_in_signature
from parc.estimators.saving import load_classifier, save_classifier
from parc.estimators.settings import find_method
from parc.estimators.tagging import GivenSentences, fit_tagger, kind_named, tag_documents, with_checked_sentences
from parc.estimators.word_evaluation import WordEvaluation
from parc.formats.file import TableFile
from parc.formats.table import as_text
from parc.methods.base import Method
from parc.methods.data import merged, no_rows


class Tagger(MethodEstimator):
    """Learn from sentences in one language, and find entities, parts of speech or trees in any other.

    `task` is entities, pos or parse. `X` is a list of texts, a list of sentences that are lists of words, or a file's
    name. For words, `y` has a list of tags for each sentence; in a parse, a tag is (head, relation). For texts, it has
    a list of (start, end, label) for each. With no `X`, `fit` learns from the public English data.

    `labels` are the types of entity to find. Every setting of a method is a keyword, such as `model`, `freeze` or
    `epochs`; `parc tag --help` describes them. The other arguments are as for `Classifier`.
    """

    for_words = True

    def __init__(
        self,
        task: str = ENTITIES,
        method: str | type[Method[Any]] | None = None,
        *,
        labels: Sequence[str] | None = None,
        language: str | None = None,
        dictionary: Any = None,
        mirror: str | PathLike[str] | None = None,
        precision: str = "auto",
        device: str = "auto",
        cache: bool | str | PathLike[str] = True,
        **settings: Any,
    ) -> None:
        self.task = task
        self.labels = labels
        self.language = language
        self.dictionary = dictionary
        self.mirror = mirror
        self.precision = precision
        self.device = device
        self.cache = cache
        super().__init__(method, **settings)

    def fit(self, X: Any = None, y: Any = None, *, bitext: Any = None, checked: Any = None) -> Self:
        """`bitext` is as for `Classifier`. `checked` is (X, y) in your own language, or a file's name."""
        kind = kind_named(self.task)
        mirror = Path(self.mirror).expanduser() if self.mirror else None
        if X is None and y is not None:
            raise ParcError("There are tags in y, and no sentences in X.")
        given = GivenSentences(
            kind,
            pool=None if X is None else rows_of_documents(_documents(X, y, kind)),
            labels=[self.labels] if isinstance(self.labels, str) else self.labels or (),
            checked=_checked_rows(checked, kind),
            bitext=bitext_of(bitext),
            dictionary=merged([dictionary_of(self.dictionary), dictionary_for(self.language, mirror)]),
            language=self.language,
            mirror=mirror,
        )
        method = find_method(self.method or "auto", kind)
        self.fitted_ = fit_tagger(method, given, self._chosen_settings(method), self._engine(), as_keyword)
        self.classes_ = np.array(self.fitted_.task.classes)
        return self

    def add_checked(self, X: Any, y: Any = None) -> Self:
        """Go on learning, from more sentences that a person tagged."""
        check_is_fitted(self)
        self.fitted_ = with_checked_sentences(self.fitted_, rows_of_documents(_documents(X, y, self.fitted_.task.kind)))
        return self

    def predict(self, X: Any) -> list[list[Any]]:
        """For a list of words, their tags. For a text, or anything in a file, what `explain` gives."""
        if _is_path(X):
            return self.explain(X)
        items = _items(X, "X")
        return [
            self._tags(tagged) if _is_words(item) else self._records(document, tagged)
            for item, (document, tagged) in zip(items, self._tagged(items), strict=True)
        ]

    def explain(self, X: Any) -> list[list[dict[str, Any]]]:
        """Each text's entities or words, with `start`, `end`, `text`, `label` and `confidence`.

        The text of a list of words is those with a space between.
        """
        return [self._records(*one) for one in self._tagged(X)]

    def score(self, X: Any, y: Any = None) -> float:
        """F1 for entities, accuracy for parts of speech, and LAS for trees."""
        check_is_fitted(self)
        evaluation = WordEvaluation(self.fitted_)
        for document, tagged in tag_documents(self.fitted_, _documents(X, y, self.fitted_.task.kind)):
            evaluation.add(document, tagged)
        if not evaluation.sentences:
            raise ParcError("There are no gold tags to score against.")
        evaluation.warn("y")
        return evaluation.metrics()[evaluation.task.measure]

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
        fitted, classes = load_classifier(Path(folder), loaded._engine(), for_words=True)
        loaded.set_params(task=fitted.task.kind, **loaded._arguments_of(fitted))
        loaded.fitted_ = fitted
        loaded.classes_ = np.array(classes)
        return loaded

    def _tagged(self, X: Any) -> list[tuple[Document, list[Tagged]]]:
        check_is_fitted(self)
        documents = list(_documents(X, None, None))
        texts = [spaced(sentence.words) for document in documents for sentence in document.sentences]
        self.fitted_.warn_of_unknown_tokens(texts, "X")
        return list(tag_documents(self.fitted_, documents))

    def _records(self, document: Document, tagged: list[Tagged]) -> list[dict[str, Any]]:
        kind = self.fitted_.task.kind
        return entity_records(document, tagged) if kind == ENTITIES else word_records(document, tagged, kind)

    def _tags(self, tagged: list[Tagged]) -> list[Any]:
        tags = [tag for sentence in tagged for tag in sentence.tags]
        if self.fitted_.task.kind == PARSE:
            return [(arc.head, arc.relation) for arc in map(arc_in, tags)]
        return tags


def _documents(X: Any, y: Any, kind: str | None) -> Iterable[Document]:
    """`kind` is that of the gold tags, if they are wanted."""
    if _is_path(X):
        if y is not None or not os.path.isfile(os.path.expanduser(X)):  # noqa: PTH111, PTH113  # a text is no Path
            raise ParcError(
                f"X must be a list of texts or of sentences, or by itself a file's name; not {str(X)[:80]!r}."
            )
        return open_words(TableFile(Path(X).expanduser(), options={}), kind).documents()
    X = _items(X, "X")
    y = [None] * len(X) if y is None else _items(y, "y")
    if len(X) != len(y):
        raise ParcError(f"X has {len(X):,} items, and y has {len(y):,}.")
    return [_document(at, item, answers, kind) for at, (item, answers) in enumerate(zip(X, y, strict=True))]


def _document(at: int, item: Any, answers: Any, kind: str | None) -> Document:
    name = str(at + 1)
    try:
        answers = None if answers is None else _items(answers, f"y[{at}]")
        if _is_words(item):
            return from_words(name, list(item), answers, kind, text=None)
        if answers is not None and kind != ENTITIES:
            raise ValueError("to go with tags, a sentence must be a list of its words")
        if isinstance(item, bytes | dict):
            raise ValueError(f"a text or a list of words is due, not {type(item).__name__}")
        return from_text(name, as_text(item) or "", answers)
    except ParcError:
        raise
    except ValueError as error:
        raise ParcError(f"X[{at}]: {error}.") from None


def _checked_rows(checked: Any, kind: str) -> pl.DataFrame:
    if checked is None:
        return no_rows()
    if not (_is_path(checked) or (isinstance(checked, tuple) and len(checked) == 2)):
        raise ParcError("`checked` must be (sentences, tags), or a file's name.")
    X, y = (checked, None) if _is_path(checked) else checked
    return rows_of_documents(_documents(X, y, kind))


def _items(values: Any, name: str) -> list[Any]:
    if not _is_words(values) or hasattr(values, "columns"):
        raise ParcError(f"{name} must be a list or one column, not a {type(values).__name__}.")
    return list(values)


def _is_words(item: Any) -> bool:
    return isinstance(item, Iterable) and not isinstance(item, str | bytes | dict)


def _is_path(X: Any) -> bool:
    return isinstance(X, str | PathLike)


list_settings_in_signature(Tagger)
