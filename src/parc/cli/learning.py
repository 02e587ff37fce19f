"""The classifier that `parc classify` uses: a new one, or a saved one that may get more checked rows."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from parc.cli.checked import read_checked_files
from parc.cli.data import read_data
from parc.cli.input_files import InputTable, languages_in
from parc.cli.options import Options
from parc.cli.settings import as_option
from parc.datasets import languages
from parc.datasets.target_data import public_dictionary
from parc.errors import ParcError
from parc.estimators.data import check_takes_checked, warn_of_unused_mirror
from parc.estimators.fitted import FittedMethod
from parc.estimators.fitting import prepared_fit
from parc.estimators.label_scheme import LabelScheme
from parc.estimators.saving import load_classifier, quoted_files
from parc.estimators.settings import default_method, find_method
from parc.models.engine import Engine
from parc.text import label_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pending:
    """A classifier whose task is known. Fitting, which is slow, waits until inputs and outputs are checked."""

    scheme: LabelScheme
    pair: bool
    values: list[Any]  # the classes, as a format with types has them
    fitted: Callable[[], FittedMethod]
    quoted: Sequence[Path] = ()  # the parts of a saved classifier that the output shows
    language: str | None = None  # of all rows, where a saved classifier is told
    has_student: bool = False


def to_fit(options: Options, inputs: Sequence[InputTable], engine: Engine) -> Pending:
    given = read_data(options, inputs)
    method = find_method(options.method or default_method(given.data.pool))
    fit = prepared_fit(
        method, given, options.settings, engine, prefix=options.prefix, language=options.language, spelt=as_option
    )
    return Pending(given.scheme, given.pair, given.values, fit)


def saved(folder: Path, options: Options, inputs: Sequence[InputTable], engine: Engine) -> Pending:
    fitted, values = load_classifier(folder, engine)
    language = languages.require(options.language).code if options.language else None
    _check_same_kind(folder, fitted.scheme, options)
    _check_languages(folder, fitted, language, languages_in(inputs))
    warn_of_unused_mirror(options.mirror, [], as_option)
    if options.checked:
        check_takes_checked(fitted.method)
    checked = read_checked_files(options, fitted.scheme, fitted.task.pair, inputs)
    if fitted.languages and language:
        checked = checked.with_columns(language=pl.lit(language))

    def fit() -> FittedMethod:
        if checked.is_empty():
            return fitted
        if options.save is None:
            log.info("The checked rows serve this run only. To keep them, add --save %s.", folder)
        return fitted.with_checked(checked)

    quoted = quoted_files(fitted, folder)
    return Pending(fitted.scheme, fitted.task.pair, values, fit, quoted, language, has_student=bool(fitted.student))


def _check_same_kind(folder: Path, scheme: LabelScheme, options: Options) -> None:
    """The options that it was saved with may be repeated."""
    if options.multi_label and not scheme.multi_label:
        raise ParcError(f"{folder} was saved for one label a row. Drop --multi-label, or fit again with it.")
    if options.other and label_key(options.other) != label_key(scheme.other or ""):
        had = f"--other {scheme.other}" if scheme.other else "no --other"
        raise ParcError(f"{folder} was saved with {had}. Drop --other {options.other}, or fit again with it.")


def _check_languages(folder: Path, fitted: FittedMethod, language: str | None, in_column: list[str]) -> None:
    if language and fitted.language and language != fitted.language:
        had, given = (languages.require(code).name for code in (fitted.language, language))
        raise ParcError(f"{folder} was saved for {had}, not {given}. Fit again with --language.")
    codes = [language] if language else in_column
    if fitted.languages and not codes:
        raise ParcError(
            f"{folder} has a dictionary for each language. Say which the rows are in, with --language or "
            "--language-column."
        )
    unsaved = [code for code in codes if public_dictionary(code) and code not in {*fitted.languages, fitted.language}]
    if unsaved:
        log.warning("%s was saved with no public dictionary for %s. Fit it again for that.", folder, ", ".join(unsaved))
