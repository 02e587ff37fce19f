"""The arguments of `Classifier.fit`, as `TrainingData`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import polars as pl

from parc.datasets.dictionary_file import read_dictionary
from parc.datasets.rows import as_pool, usable
from parc.errors import ParcError
from parc.estimators.checked import as_checked, no_checked_rows, read_checked, with_times
from parc.estimators.containers import labels_of, rows_of, warn_of_guessed_pairs
from parc.estimators.data import GivenData, as_silver, parallel_to, read_bitext
from parc.estimators.label_scheme import LabelScheme
from parc.estimators.label_sets import IndicatorMatrix, as_cells, flattened, label_sets_of
from parc.formats.file import TableFile
from parc.formats.table import as_text
from parc.methods.data import Dictionary, TrainingData, no_rows
from parc.review.answers import open_answers
from parc.text import label_key, tidy

MULTI_LABEL = "multi_label=True"


def read_arguments(
    X: Any,
    y: Any,
    labels: Any,
    *,
    bitext: Any,
    checked: Any,
    silver: Any,
    parallel: bool,
    dictionary: Dictionary,
    other: Any = None,
    multi_label: bool = False,
) -> GivenData:
    """`labels` are the classifier's: None, the classes, or a mapping from each to its description."""
    if isinstance(labels, str) or (y is None and labels is None):
        raise ParcError("Give `y`, or else a list of the labels: Classifier(labels=['sports', 'health']).")
    y = _reusable(y)
    labels = _reusable(labels)
    codebook = _codebook(labels)
    values = _by_name(labels_of([] if labels is None else list(labels), "labels"))
    scheme = LabelScheme(None, bool(multi_label), _name_of_other(other))
    matrix = None if y is None else IndicatorMatrix.of(y, "y")
    if matrix is not None:
        scheme = replace(scheme, multi_label=True)
        values = _columns_of(matrix, values)
    is_ordered = scheme.multi_label and bool(values)  # as the columns of an indicator matrix are
    if values:
        scheme = scheme.with_labels(values)

    targets = _labels(y, scheme, list(values.values()), "y")
    rows, pair = rows_of([] if X is None else X, None if targets is None else as_cells(targets))
    if pair:
        warn_of_guessed_pairs(X)
    if not values:
        values = _by_name(flattened(targets or []))
        scheme = scheme.with_labels(scheme.labels_in(scheme.spelt(usable(rows), "y", MULTI_LABEL)))
    if scheme.other is not None:
        values.setdefault(scheme.other, labels_of([other])[0])
    classes = {name: values.get(name, name) for name in scheme.classes or []}
    if not is_ordered:
        classes = _in_order(classes)
    scheme = replace(scheme, classes=list(classes))

    pool = scheme.spelt(usable(rows), "y", MULTI_LABEL)
    scheme.warn_of_misspelt(pool, "y")
    checked_rows = checked_in(checked, scheme, pair)
    data = TrainingData(
        pool=as_pool(pool),
        descriptions=scheme.descriptions_in(codebook),
        other=scheme.other_class,
        silver=as_silver(_silver(silver, parallel, rows, scheme), pool),
        bitext=bitext_of(bitext),
        dictionary=dictionary,
        checked=checked_rows.drop("answered"),
    )
    return GivenData(data, scheme, list(classes.values()), pair, checked_rows["answered"].to_list())


def checked_in(checked: Any, scheme: LabelScheme, pair: bool) -> pl.DataFrame:
    """From (texts, labels), or from a file's name."""
    if checked is None:
        return no_checked_rows()
    if isinstance(checked, str | PathLike):
        file = TableFile(Path(checked).expanduser(), options={})
        return as_checked(read_checked(open_answers(file), scheme, pair), file.name)
    if not _is_texts_and_labels(checked):
        raise ParcError("`checked` must be (texts, labels), or the name of a file of answers.")
    rows, are_pairs = _labelled_rows(checked, scheme, "checked")
    if len(rows) and are_pairs != pair:
        raise ParcError(f"The classifier is for {'pairs' if pair else 'single texts'}, and `checked` must be the same.")
    return as_checked(with_times(scheme.spelt(rows, "checked", MULTI_LABEL, skip_empty=True)), "`checked`")


def _labels(y: Any, scheme: LabelScheme, classes: Iterable[Any], name: str) -> list[Any] | None:
    """`classes` are those of the columns of an indicator matrix."""
    if y is None:
        return None
    return label_sets_of(_reusable(y), list(classes), name) if scheme.multi_label else labels_of(y, name)


def _labelled_rows(given: Sequence[Any], scheme: LabelScheme, name: str) -> tuple[pl.DataFrame, bool]:
    texts, y = given
    labels = _labels(y, scheme, scheme.classes or [], name)
    return rows_of(texts, None if labels is None else as_cells(labels), name)


def _reusable(values: Any) -> Any:
    return list(values) if isinstance(values, Iterator) else values


def _is_texts_and_labels(given: Any) -> bool:
    return isinstance(given, tuple | list) and len(given) == 2 and not isinstance(given[0], str | bytes)


def _name_of_other(other: Any) -> str | None:
    if other is None:
        return None
    name = None if isinstance(other, bool | list | tuple | set | dict) else tidy(as_text(other))
    if name is None:
        raise ParcError(f"`other` must be a name for the rows that fit no label, such as 'none', not {other!r}.")
    return name


def _columns_of(matrix: IndicatorMatrix, listed: dict[str, Any]) -> dict[str, Any]:
    """The classes. A data frame's come first, and then any that are only `listed`."""
    if matrix.titles is None:
        return listed or _by_name(list(range(matrix.width)))
    by_key = {label_key(name): name for name in listed}
    columns = {}
    for name, title in _by_name(matrix.titles).items():
        if listed and label_key(name) not in by_key:
            raise ParcError(f"y has the column {name!r}, which is not one of `labels`. Drop it, or add the label.")
        columns[by_key.get(label_key(name), name)] = title
    return columns | listed


def _by_name(values: list[Any]) -> dict[str, Any]:
    return {name: value for value in values if (name := tidy(as_text(value)))}


def _in_order(classes: dict[str, Any]) -> dict[str, Any]:
    """Numbers by their size, and then strings."""

    def key(name: str) -> tuple[bool, Any]:
        if isinstance(classes[name], str):
            return True, name
        return False, classes[name]

    return {name: classes[name] for name in sorted(classes, key=key)}


def _codebook(labels: Any) -> dict[str, str]:
    """Each label's description, or else its name."""
    if labels is None:
        return {}
    given = labels if isinstance(labels, Mapping) else dict.fromkeys(labels_of(list(labels), "labels"))
    return {name: tidy(as_text(given[label])) or name for name, label in _by_name(list(given)).items()}


def _silver(silver: Any, parallel: bool, pool: pl.DataFrame, scheme: LabelScheme) -> pl.DataFrame:
    if silver is None:
        if parallel:
            raise ParcError("`parallel` is about the silver rows, and there are none. Give `silver`.")
        return no_rows()
    if not _is_texts_and_labels(silver):
        raise ParcError("`silver` must be (texts, labels), or (texts, None) for rows with no labels.")
    rows, _ = _labelled_rows(silver, scheme, "silver")
    rows = scheme.spelt(rows, "silver", MULTI_LABEL)
    return parallel_to(pool, rows, "`silver`") if parallel else rows


def bitext_of(pairs: Any) -> pl.DataFrame | None:
    if pairs is None:
        return None
    if isinstance(pairs, str | PathLike):
        return read_bitext(TableFile(Path(pairs).expanduser(), options={}))
    if isinstance(pairs, tuple) and len(pairs) == 2 and len(pairs[0]) == len(pairs[1]) > 2:  # the two sides
        pairs = list(zip(*pairs, strict=True))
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
    if given and not entries:
        raise ParcError("`dictionary` has no word with a translation. Give each word one or more.")
    return {word: sorted(translations) for word, translations in entries.items()}
