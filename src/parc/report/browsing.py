"""What the browsers of cases and of sentences share: a sample of the rows, and the counts of them all."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from parc.datasets.languages import canonical_code
from parc.report.language_names import is_right_to_left, name_and_code

QUERY = ["task", "language", "id"]
COLUMNS = [*QUERY, "series", "seed", "text", "text_b", "label", "prediction"]
MOST_BYTES = 2_000_000  # of the page, for one browser's rows


def answered(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with a prediction, of each cell's lowest seed."""
    seed = pl.col("seed")
    return rows.filter(seed.eq_missing(seed.min().over("series", "language"))).drop_nulls("prediction")


def sample(rows: pl.DataFrame, each: int) -> pl.DataFrame:
    """Of each test set, `each` queries with their `place` among them, and lists of `series` and `prediction`.

    Those that every series scored come first, where samples differ. The hash spreads the rest over the labels.
    """
    queries = rows.group_by(QUERY).len().sort("len", pl.col("id").hash(), descending=[True, False])
    queries = queries.select(*QUERY, place=pl.int_range(pl.len()).over("task", "language"))
    chosen = rows.join(queries.filter(pl.col("place") < each), on=QUERY, maintain_order="left")
    firsts = pl.col("text", "text_b", "label", "place").first()
    return chosen.group_by(QUERY).agg(firsts, "series", "prediction").sort("task", "place", "language")


def within_budget(items: list[dict[str, Any]], places: pl.Series) -> list[dict[str, Any]]:
    """As many from each test set as there is room for, and at least one."""
    sizes = [len(json.dumps(item, ensure_ascii=False, separators=(",", ":")).encode()) for item in items]
    totals = np.bincount(places.to_numpy().astype(int), sizes).cumsum()
    each = max(1, int((totals <= MOST_BYTES).sum()))
    return [item for item, place in zip(items, places, strict=True) if place < each]


def totals(rows: pl.DataFrame, is_right: pl.Expr) -> dict[int, dict[str, list[int]]]:
    """By series and language: how many rows there are, how many are right, and how many wrong."""
    counts = rows.group_by("series", "language", maintain_order=True).agg(
        pl.len(), right=is_right.sum(), wrong=(~is_right).sum()
    )
    found: dict[int, dict[str, list[int]]] = defaultdict(dict)
    for series, language, *numbers in counts.rows():
        found[series][language] = numbers
    return found


def with_several_seeds(rows: pl.DataFrame) -> set[int]:
    seeds = rows.group_by("series").agg(pl.col("seed").n_unique())
    return set(seeds.filter(pl.col("seed") > 1)["series"])


def languages(codes: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {
        code: {"name": name_and_code(code), "code": canonical_code(code), "isRightToLeft": is_right_to_left(code)}
        for code in codes
    }
