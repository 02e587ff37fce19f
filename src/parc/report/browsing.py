"""What the browsers of cases and of sentences share: a sample of the rows, and the counts of them all."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from parc.datasets.languages import canonical_code
from parc.report.language_names import is_right_to_left, name_and_code
from parc.report.predictions import Predictions

QUERY = ["task", "language", "id"]
COLUMNS = ["id", "text", "text_b", "label", "prediction"]
ANSWERED = pl.col("prediction").is_not_null()
MOST_BYTES = 2_000_000  # of the page, for one browser's rows


def candidates(
    predictions: Predictions, runs: pl.DataFrame, each: int, may_show: pl.Expr = ANSWERED, extra: Sequence[str] = ()
) -> pl.DataFrame:
    """The rows to take a `sample` from, with their texts: all that these runs have of any one's first `each` queries.

    `may_show` judges a row by its prediction.
    """
    is_early = pl.col("id").hash().rank("ordinal").over("run") <= each
    batches = predictions.batches(["id", "prediction"], runs)
    early = pl.concat(_copied(batch.filter(may_show).filter(is_early)) for batch in batches)
    queries = early.filter(is_early).select(QUERY).unique()
    batches = predictions.batches([*COLUMNS, *extra], runs)
    found = (batch.join(queries, on=QUERY, how="semi", maintain_order="left").filter(may_show) for batch in batches)
    return pl.concat(map(_copied, found))


def _copied(rows: pl.DataFrame) -> pl.DataFrame:
    """A few rows of a batch share its strings' buffers, and would keep them all in memory."""
    return pl.DataFrame(rows.to_dict(as_series=False), rows.schema)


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


def totals(runs: pl.DataFrame) -> dict[int, dict[str, list[int]]]:
    """By series and language: how many rows have a prediction, how many are right, and how many wrong."""
    counts = runs.select("series", "language", "answered", "right", wrong=pl.col("scored") - pl.col("right"))
    found: dict[int, dict[str, list[int]]] = defaultdict(dict)
    for series, language, *numbers in counts.rows():
        found[series][language] = numbers
    return found


def with_several_seeds(predictions: Predictions) -> set[int]:
    seeds = predictions.runs.group_by("series").agg(pl.col("seed").n_unique())
    return set(seeds.filter(pl.col("seed") > 1)["series"])


def languages(codes: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {
        code: {"name": name_and_code(code), "code": canonical_code(code), "isRightToLeft": is_right_to_left(code)}
        for code in codes
    }
