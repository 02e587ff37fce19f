"""`parc classify --fast`: draw the rows that a student learns from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from parc.cli.input import Input
from parc.cli.learning import Pending
from parc.cli.options import Options
from parc.datasets.rows import SCHEMA, usable
from parc.errors import ParcError
from parc.estimators.fast import FastMethod
from parc.estimators.fitted import FittedMethod
from parc.methods.data import no_rows
from parc.methods.teaching import DRAWN_PER_TAUGHT, TAUGHT_ROWS


def wants_fast(options: Options, pending: Pending) -> bool:
    """A classifier that was saved with its student goes on using it."""
    wanted = options.fast
    if wanted is None:
        wanted = pending.has_student or bool(options.fast_rows)
    if wanted and pending.pair:
        raise ParcError("A student cannot learn how two texts relate, so --fast is not for pairs. Leave it out.")
    return wanted


def fast_method(teacher: FittedMethod, inputs: Sequence[Input], fast_rows: int | None) -> FastMethod | None:
    """Naming the sample's size asks for a new student."""
    if fast_rows:
        teacher = replace(teacher, student={})
    taught_rows = fast_rows or TAUGHT_ROWS
    all_rows = sum(source.with_text for source in inputs)
    count = min(all_rows, DRAWN_PER_TAUGHT * taught_rows)
    generator = np.random.default_rng(1 if teacher.student else 0)  # a saved student is not tested on its own sample
    positions = np.sort(generator.choice(all_rows, count, replace=False))
    drawn = _rows_at(positions, inputs)[generator.permutation(count)]
    return FastMethod.taught(teacher, drawn, taught_rows, all_rows)


def _rows_at(positions: np.ndarray, inputs: Sequence[Input]) -> pl.DataFrame:
    """The `positions` rise, and count through the rows of all inputs that have a text."""
    parts = [no_rows()]
    start = 0
    for source in inputs:
        for _, with_empty in source.read():
            rows = usable(with_empty)
            first, last = positions.searchsorted([start, start + len(rows)])
            drawn = rows[positions[first:last] - start].select(*SCHEMA)
            # A gathered string holds on to its whole chunk, so the rows are made anew.
            parts.append(pl.DataFrame(drawn.to_dict(as_series=False), SCHEMA))
            start += len(rows)
    return pl.concat(parts, rechunk=True)
