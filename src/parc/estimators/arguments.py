"""The arguments of `Classifier.fit`, as `TrainingData`."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike, fspath
from typing import Any

import polars as pl

from parc.datasets.labels import warn_of_misspelt_labels, with_labels
from parc.datasets.lexicon import read_dictionary
from parc.datasets.rows import as_pool, usable
from parc.errors import ParcError
from parc.estimators.containers import labels_of, rows_of, warn_of_guessed_pairs
from parc.estimators.data import GivenData, as_checked, as_silver, parallel_to
from parc.formats.table import as_text
from parc.methods.data import Dictionary, TrainingData, no_rows
from parc.text import tidy


def read_arguments(
    X: Any, y: Any, labels: Any, *, bitext: Any, checked: Any, silver: Any, parallel: bool, dictionary: Dictionary
) -> GivenData:
    """`labels` are the classifier's: None, the classes, or a mapping from each to its description."""
    if isinstance(labels, str) or (y is None and labels is None):
        raise ParcError("Give `y`, or else a list of the labels: Classifier(labels=['sports', 'health']).")
    targets = None if y is None else labels_of(y)
    rows, pair = rows_of([] if X is None else X, targets)
    if pair:
        warn_of_guessed_pairs(X)

    listed = None if labels is None else _by_name(labels_of(list(labels)))
    pool = with_labels(usable(rows), None if listed is None else list(listed), "y").drop("line")
    warn_of_misspelt_labels(pool["label"], "y")
    classes = _in_order(listed or _classes_in(pool, targets or []))

    data = TrainingData(
        pool=as_pool(pool),
        descriptions=_descriptions(labels),
        silver=as_silver(_silver(silver, parallel, rows, list(classes)), pool),
        bitext=_bitext(bitext),
        dictionary=dictionary,
        checked=_checked(checked, list(classes)),
    )
    return GivenData(data, classes, pair)


def _by_name(values: list[Any]) -> dict[str, Any]:
    return {name: value for value in values if (name := tidy(as_text(value)))}


def _classes_in(pool: pl.DataFrame, targets: list[Any]) -> dict[str, Any]:
    values = _by_name(targets)
    return {name: values.get(name, name) for name in pool["label"].drop_nulls().unique()}


def _in_order(classes: dict[str, Any]) -> dict[str, Any]:
    """Numbers by their size, and then strings."""

    def key(name: str) -> tuple[bool, Any]:
        if isinstance(classes[name], str):
            return True, name
        return False, classes[name]

    return {name: classes[name] for name in sorted(classes, key=key)}


def _descriptions(labels: Any) -> dict[str, str]:
    if not isinstance(labels, Mapping):
        return {}
    return {as_text(label) or "": text for label, text in labels.items()}


def _silver(silver: Any, parallel: bool, pool: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    if silver is None:
        if parallel:
            raise ParcError("`parallel` is about the silver rows, and there are none. Give `silver`.")
        return no_rows()
    if not isinstance(silver, tuple | list) or len(silver) != 2 or isinstance(silver[0], str | bytes):
        raise ParcError("`silver` must be (texts, labels), or (texts, None) for rows with no labels.")
    texts, labels = silver
    rows, _ = rows_of(texts, None if labels is None else labels_of(labels, "silver"), "silver")
    rows = with_labels(rows, classes, "silver").drop("line")
    return parallel_to(pool, rows, "`silver`") if parallel else rows


def _checked(checked: Any, classes: Sequence[str]) -> pl.DataFrame:
    if checked is None:
        return no_rows()
    if not isinstance(checked, tuple | list) or len(checked) != 2 or isinstance(checked[0], str | bytes):
        raise ParcError("`checked` must be (texts, labels).")
    texts, labels = checked
    rows, _ = rows_of(texts, labels_of(labels, "checked"), "checked")
    return as_checked(with_labels(rows, classes, "checked").drop("line"), "`checked`")


def _bitext(pairs: Any) -> pl.DataFrame | None:
    if pairs is None:
        return None
    rows, pair = rows_of(pairs, name="bitext")
    if not pair:
        raise ParcError("`bitext` must have two texts a row: one in your language, and one in the pool's.")
    return rows


def dictionary_of(given: Any) -> Dictionary:
    if given is None:
        return {}
    if isinstance(given, str | PathLike):
        return read_dictionary(fspath(given), in_config=False)
    if not isinstance(given, Mapping):
        raise ParcError("`dictionary` must be a file's name, or a mapping from each word to its translations.")
    entries: dict[str, set[str]] = {}
    for word, translations in given.items():
        if isinstance(translations, str | bytes) or not isinstance(translations, Iterable):
            translations = [translations]
        key = tidy(as_text(word))
        found = {text for translation in translations if (text := tidy(as_text(translation)))}
        if key and found:
            entries.setdefault(key.casefold(), set()).update(found)
    return {word: sorted(translations) for word, translations in entries.items()}
