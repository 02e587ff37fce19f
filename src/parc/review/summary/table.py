"""A summary as a table, with a row for each group and label."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from parc.formats.table import Chunk, Table
from parc.formats.writing import Column, arrow_type, write_rows
from parc.review.summary.figures import Breakdown, Summary
from parc.review.summary.sampling import Estimates
from parc.text import name_key

ALL = "(all)"
BLANK = "(blank)"
DECIMALS = 8
SCHEMA = {
    "label": pl.String,
    **dict.fromkeys(["share", "share_low", "share_high"], pl.Float64),
    "status": pl.String,
    **dict.fromkeys(["count", "rows", "checked_rows"], pl.Int64),
    **dict.fromkeys(["accuracy", "accuracy_low", "accuracy_high", "threshold"], pl.Float64),
    "rows_to_check": pl.Int64,
}


def write_table(path: Path, kind: str, summary: Summary, source: Table) -> None:
    table = as_table(summary)
    columns = [Column(name, arrow_type({dtype.to_python()})) for name, dtype in table.schema.items()]
    write_rows(path, kind, columns, [Chunk(range(len(table)), [column.to_list() for column in table])], source)


def as_table(summary: Summary) -> pl.DataFrame:
    """The whole file comes first. Each `--by` column has one here, which says `ALL` outside its own groups."""
    headers: list[str] = []
    for breakdown in summary.by_column:
        headers.append(_unlike(str(breakdown.column), [*SCHEMA, *headers], "{}_group"))
    whole = _rows(summary, summary.whole)
    if triage := summary.triage:
        cut = triage.safe
        whole = whole.with_columns(
            threshold=pl.lit(cut.threshold if cut else None, pl.Float64),
            rows_to_check=pl.lit(triage.left_to_check, pl.Int64),
        )
    parts = [whole]
    everything: list[pl.Expr] = []
    for header, breakdown in zip(headers, summary.by_column, strict=True):
        names = group_names(breakdown)
        groups = pl.Series(header, [name for name in names for _ in summary.labels], pl.String)
        parts.append(_rows(summary, breakdown).with_columns(groups))
        everything.append(pl.nth(len(SCHEMA) + len(everything)).fill_null(_unlike(ALL, names, "({})")))
    return pl.concat(parts, how="diagonal").select(*everything, *SCHEMA)


def group_names(breakdown: Breakdown) -> list[str]:
    blank = _unlike(BLANK, [name for name in breakdown.groups if name], "({})")
    return [name or blank for name in breakdown.groups]


def _rows(summary: Summary, breakdown: Breakdown) -> pl.DataFrame:
    shape = breakdown.counts.shape
    unknown = np.full((shape[0], 1), np.nan)
    shares = breakdown.shares or Estimates(breakdown.plain_shares, unknown, unknown)
    accuracy = breakdown.accuracy or Estimates(unknown, unknown, unknown)
    status = np.where(breakdown.checked > 0, "corrected", "no checked row" if summary.is_checked else "unchecked")
    columns: dict[str, Any] = {
        "label": np.array(summary.labels),
        "share": shares.value,
        "share_low": shares.low,
        "share_high": shares.high,
        "status": status[:, None],
        "count": breakdown.counts,
        "rows": breakdown.rows[:, None],
        "checked_rows": breakdown.checked[:, None],
        "accuracy": accuracy.value,
        "accuracy_low": accuracy.low,
        "accuracy_high": accuracy.high,
        "threshold": unknown,
        "rows_to_check": unknown,
    }
    table = pl.DataFrame({name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()})
    table = table.with_columns(pl.col(pl.Float64).fill_nan(None).round(DECIMALS))
    return table.select(pl.col(name).cast(dtype) for name, dtype in SCHEMA.items())


def _unlike(name: str, taken: list[str], pattern: str) -> str:
    keys = set(map(name_key, taken))
    while name_key(name) in keys:
        name = pattern.format(name)
    return name
