"""Rows that a person labelled. They have the schema's columns, and when each was `answered`, if that is known."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import polars as pl

from parc.datasets.reader import RowReader
from parc.errors import ParcError
from parc.estimators.label_scheme import LabelScheme
from parc.formats.table import Table
from parc.methods.data import no_rows
from parc.review.answers import DETAILS, answer_details, in_answer_order

TEXTS = ["text", "text_b"]

log = logging.getLogger(__name__)


def with_times(rows: pl.DataFrame, times: Sequence[datetime | None] | None = None) -> pl.DataFrame:
    return rows.with_columns(answered=pl.Series(times or [None] * len(rows), dtype=DETAILS["answered"]))


def no_checked_rows() -> pl.DataFrame:
    return with_times(no_rows())


def read_checked(table: Table, scheme: LabelScheme, pair: bool) -> pl.DataFrame:
    """A row for each of the table's, labelled or not."""
    reader = scheme.reader(RowReader.of(table, pair), skip_empty=True)
    reader.require_labels()
    rows = replace(reader, id=None).read_all(scheme.classes)
    return rows.with_columns(answer_details(table)["answered"])


def as_checked(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    """Only the rows that have a text and a label, and of several for one text the latest."""
    labelled = rows.drop_nulls(["text", "label"])
    if labelled.is_empty():
        raise ParcError(f"{source} has no row with both a text and a label. Fill in the column `label`.")
    labels = labelled.group_by(TEXTS).agg(pl.col("label").n_unique())["label"]
    if disputed := (labels > 1).sum():
        log.warning("%s: %d texts have several different labels, and keep their last.", source, disputed)
    return latest(labelled)


def latest(rows: pl.DataFrame) -> pl.DataFrame:
    return in_answer_order(rows).unique(TEXTS, keep="last", maintain_order=True)
