"""`parc classify`: fit or load a classifier, and stream a file through it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from parc.cli.data import read_data
from parc.cli.files import readable
from parc.cli.input import Input
from parc.cli.labelling import Labelling
from parc.cli.language_column import LanguageColumn
from parc.cli.options import Options
from parc.cli.output import Output
from parc.cli.settings import as_option
from parc.datasets.target_data import public_dictionary
from parc.errors import ParcError
from parc.estimators.data import check_data
from parc.estimators.fitted import FittedMethod
from parc.estimators.saving import POOL, check_free, load_classifier, save_classifier
from parc.estimators.settings import default_method, find_method, params_for, set_prefix, warn_of_unused_prefix
from parc.formats.reading import open_table
from parc.formats.table import Table
from parc.formats.writing import Column
from parc.methods.adaptation.storing import ANY_LANGUAGE, adapted_languages
from parc.models.engine import Engine
from parc.storage.places import user_cache
from parc.tasks.base import Task
from parc.tasks.classification import Classification

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pending:
    """A classifier whose task is known. Fitting, which is slow, waits until the input and output have been checked."""

    task: Task
    values: list[Any]  # the classes, as a format with types has them
    fitted: Callable[[], FittedMethod]
    quoted: tuple[Path, ...] = ()  # where a saved pool's texts are, if the output shows them


def classify_file(options: Options) -> None:
    # On its first use of numpy, polars runs Python code, and panics if Ctrl-C has arrived during a long call before it.
    pl.Series(np.zeros(1)).to_numpy()
    engine = Engine(user_cache() if options.cache else None, options.precision, device=options.device)
    with readable(options.input_file) as file:
        table = open_table(file)
        output = Output(options, table)
        if options.save:
            check_free(options.save)
        language_column = LanguageColumn.of(table, options.language_column) if options.language_column else None
        languages = language_column.languages if language_column else []
        if options.load:
            pending = _saved(options.load, engine, languages)
        else:
            pending = _to_fit(options, table, engine, languages)
        source = Input.checked(table, options, pending.task, language_column)
        if output.format == "xlsx":
            from parc.formats.workbook_new import check_fits_workbook

            check_fits_workbook(source.rows, len(table.header) + 2, source.longest)
            if table.sheet:
                from parc.formats.workbook_copy import check_copyable

                check_copyable(table)

        with output.opened(pending.quoted) as destination:
            fitted = pending.fitted()
            if options.save:
                save_classifier(fitted, options.save, pending.values)
            fitted.warn_of_unknown_tokens(source.sample, file.name)
            labelling = Labelling(fitted, options, pending.values if output.has_types else pending.task.classes)
            added = [Column(output.name_for(name), kind) for name, kind in labelling.columns().items()]
            output.write(destination, source.columns(), added, labelling.chunks(source))
    output.warn_of_renamed(labelling.columns())
    labelling.summarise(source.rows)


def _saved(folder: Path, engine: Engine, languages: list[str]) -> Pending:
    fitted, values = load_classifier(folder, engine)
    if fitted.languages and not languages:
        raise ParcError(f"{folder} has a dictionary for each language. Say which a row is in, with --language-column.")
    unsaved = [code for code in languages if public_dictionary(code) and code not in fitted.languages]
    if unsaved and ANY_LANGUAGE not in adapted_languages(fitted.state.arrays):
        log.warning("%s was saved with no dictionary for %s. Fit it again to use theirs.", folder, ", ".join(unsaved))
    quoted = (folder, folder / POOL) if fitted.has_nearest else ()
    return Pending(fitted.task, values, lambda: fitted, quoted)


def _to_fit(options: Options, table: Table, engine: Engine, languages: list[str]) -> Pending:
    given = read_data(options, languages)
    data = given.data
    pair = given.pair
    if not options.pool:  # then only the input can tell
        pair = table.find(options.text_b_column or "text_b") is not None
    task = Classification(list(given.classes), pair)
    method = find_method(options.method or default_method(data.pool))
    params = params_for(method, options.settings, data, as_option)
    warn_of_unused_prefix(method, params, options.prefix, as_option)
    check_data(method, task, data, params, as_option)
    set_prefix(engine, method.needs(params), options.prefix)
    return Pending(task, list(given.classes.values()), lambda: FittedMethod.fit(method, task, data, params, engine))
