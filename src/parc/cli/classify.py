"""`parc classify`: fit or load a classifier, and stream the inputs through it."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from parc.cli.columns import AddedColumns
from parc.cli.destination import (
    STDOUT,
    check_destination,
    check_spares_saved,
    destination,
    is_plain_file,
)
from parc.cli.fast import fast_method, wants_fast
from parc.cli.input import Input
from parc.cli.input_files import opened_inputs
from parc.cli.labelling import Labelling
from parc.cli.learning import Pending, saved, to_fit
from parc.cli.options import Options
from parc.cli.output import Output, outputs_for
from parc.estimators.fitted import FittedMethod
from parc.estimators.saving import MANIFEST, check_free, save_classifier
from parc.formats.table import FileVersion
from parc.models.engine import Engine
from parc.storage.label_records import LabelRecord, write_record
from parc.storage.places import user_cache
from parc.text import by_label

QUOTED = ("pool", "checked", "dictionary", "bitext")  # the options whose files' text an output may hold

log = logging.getLogger(__name__)


def classify_file(options: Options) -> None:
    # On its first use of numpy, polars runs Python code, and panics if Ctrl-C has arrived during a long call before it.
    pl.Series(np.zeros(1)).to_numpy()
    cache = user_cache() if options.cache else None
    engine = Engine(cache, options.precision, device=options.device)
    with opened_inputs(options) as tables, ExitStack() as unfinished:  # no output appears until all are written
        outputs = outputs_for(options, tables)
        for output in outputs:
            _check_replaceable(output, options)
        if options.save:
            check_free(options.save)
        unchanged = _unchanged_by_others(options)
        pending = saved(options.load, options, tables, engine) if options.load else to_fit(options, tables, engine)
        is_fast = wants_fast(options, pending)
        inputs = [_checked_inputs(output, options, pending) for output in outputs]
        paths = [unfinished.enter_context(_destination(output, options, pending)) for output in outputs]

        with unchanged:
            fitted = pending.fitted()
            fast = fast_method(fitted, list(chain(*inputs)), options.fast_rows) if is_fast else None
        if options.save:
            _save(fast.teacher if fast else fitted, options.save, pending)
        labelling = Labelling(fitted, options.threshold, fast, sum(source.rows for source in chain(*inputs)))
        for output, its_inputs, path in zip(outputs, inputs, paths, strict=True):
            columns = AddedColumns(fitted, options, pending.values, output, is_fast)
            output.write(path, its_inputs, columns.types, [labelling.chunks(one, columns) for one in its_inputs])
            output.warn_of_renamed(columns.types)
            if is_plain_file(output.name):
                write_record(cache, path, _record(fitted, output, its_inputs[0], list(columns.types)))
    labelling.summarise(options.output)


def _save(fitted: FittedMethod, folder: Path, pending: Pending) -> None:
    save_classifier(fitted, folder, pending.values)
    if pending.has_student and not fitted.student:
        log.warning("The student is out of date, and is not saved. To teach a new one, pass --fast with a large file.")


def _check_replaceable(output: Output, options: Options) -> None:
    check_destination(output.name, options.files_read)
    check_spares_saved(output.name, options.save)
    if output.name != STDOUT:
        output.warn_of_misleading_suffix()


def _unchanged_by_others(options: Options) -> AbstractContextManager[None]:
    """Saving over the loaded folder must not lose the answers that another run has saved there meanwhile."""
    if options.load and options.save and (options.load / MANIFEST).is_file():
        return FileVersion.of(options.load / MANIFEST).unchanged()
    return nullcontext()


def _checked_inputs(output: Output, options: Options, pending: Pending) -> list[Input]:
    inputs = [Input.checked(table, options, pending) for table in output.inputs]
    output.check_fits(inputs)
    return inputs


def _destination(output: Output, options: Options, pending: Pending) -> AbstractContextManager[Path]:
    learnt_from = [name for use in QUOTED for name in options.files_read[use]]
    return destination(output.name, [*(one.argument for one in output.inputs), *learnt_from, *pending.quoted])


def _record(fitted: FittedMethod, output: Output, first: Input, added: Sequence[str]) -> LabelRecord:
    reader = first.reader
    return LabelRecord(
        descriptions=by_label(fitted.descriptions, fitted.task.classes),
        kind=fitted.task.kind,
        other=fitted.other,
        text_column=reader.table.header[reader.text],
        text_b_column=None if reader.text_b is None else reader.table.header[reader.text_b],
        sheets=[table.sheet.title for table in output.tables if table.sheet and output.is_workbook_copy],
        columns={name: output.name_for(name) for name in added},
    )
