"""`parc classify --fast`: draw the rows that a student learns from."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from parc.cli.input import Input
from parc.cli.options import Options
from parc.datasets.rows import SCHEMA
from parc.errors import ParcError
from parc.estimators.fast import FastMethod
from parc.estimators.fitted import FittedMethod
from parc.methods.data import no_rows

DRAWN_PER_TAUGHT = 2  # some rows are empty or repeated, and others must be new to the student


def check_can_be_fast(options: Options, pair: bool) -> None:
    if options.fast and pair:
        raise ParcError("A student cannot learn how two texts relate, so --fast is not for pairs. Leave it out.")


def wants_fast(options: Options, has_student: bool) -> bool:
    """A classifier that was saved with its student goes on using it."""
    return has_student if options.fast is None else options.fast


def fast_method(teacher: FittedMethod, inputs: Sequence[Input], taught_rows: int) -> FastMethod | None:
    all_rows = sum(source.rows for source in inputs)
    count = min(all_rows, DRAWN_PER_TAUGHT * taught_rows)
    generator = np.random.default_rng(0)
    positions = np.sort(generator.choice(all_rows, count, replace=False))
    drawn = _rows_at(positions, inputs)[generator.permutation(count)]
    return FastMethod.taught(teacher, drawn, taught_rows, all_rows)


def _rows_at(positions: np.ndarray, inputs: Sequence[Input]) -> pl.DataFrame:
    """The `positions` rise, and count through all the inputs."""
    parts = [no_rows()]
    start = 0
    for source in inputs:
        for _, rows in source.read():
            first, last = positions.searchsorted([start, start + len(rows)])
            drawn = rows[positions[first:last] - start].select(*SCHEMA)
            # A gathered string holds on to its whole chunk, so the rows are made anew.
            parts.append(pl.DataFrame(drawn.to_dict(as_series=False), SCHEMA))
            start += len(rows)
    return pl.concat(parts, rechunk=True)
