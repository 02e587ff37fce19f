"""The data from which the page compares any two series: each row's outcome, in as few bits as tell them apart.

A large grid has too many pairs of series to test them all here.
"""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from parc.analysis.f1 import RESAMPLES, SWAPS
from parc.analysis.statistics import OBSERVATION
from parc.report.cards import Card
from parc.report.language_names import name_and_code
from parc.report.results import ExperimentResults

MOST_BITS = 24_000_000  # 4 MB of the page


def comparison(results: ExperimentResults, cards: Sequence[Card]) -> dict[str, Any]:
    contested = [card for card in cards if card.rival is not None]
    tasks = [_task(results, card, MOST_BITS // len(contested)) for card in contested]
    return {"tasks": tasks, "resamples": RESAMPLES, "swaps": SWAPS}


def _task(results: ExperimentResults, card: Card, most_bits: int) -> dict[str, Any]:
    task = card.best["task"]
    measure = results.measure(task)
    rows = results.rows.select("task", "series", "language", "seed", "label", "prediction", OBSERVATION)
    rows = rows.filter(task=task).drop_nulls(["label", "prediction"])
    counts = pl.DataFrame(measure.counts(rows).astype(np.int32), orient="row")
    outcomes = counts.unique().sort(pl.all())
    codes = counts.join(outcomes.with_row_index("code"), on=counts.columns, maintain_order="left")["code"]
    bits = max(1, (len(outcomes) - 1).bit_length())
    rows = rows.select("series", "language", "seed", "observation", code=codes)

    scored = rows["series"].n_unique()
    kept = _within(results, card, rows, most_bits // bits)
    rows = rows.filter(pl.col("series").is_in(kept))
    numbers = rows.select(pl.col("observation").unique().sort()).with_row_index("number")
    rows = rows.join(numbers, on="observation", maintain_order="left").drop("observation")

    row_sets: dict[bytes, int] = {}
    runs = []
    for (series, language, _), run in rows.group_by("series", "language", "seed", maintain_order=True):
        run = run.sort("number")
        row_set = row_sets.setdefault(run["number"].to_numpy().astype(np.int64).tobytes(), len(row_sets))
        runs.append([series, language, row_set, _packed(run["code"].to_numpy(), bits)])
    series_names = results.series.filter(pl.col("series").is_in(kept)).select("name", id="series")
    return {
        "name": task,
        "measure": measure.name,
        "unit": measure.unit,
        "isShareOfRows": task not in results.multi_label and task not in results.on_words,
        "series": series_names.to_dicts(),
        "leftOut": scored - len(kept),
        "first": card.best["series"],
        "second": card.rival,
        "languages": [[code, name_and_code(code)] for code in rows["language"].unique(maintain_order=True)],
        "targets": results.targets(task),
        "outcomes": outcomes.rows(),
        "bits": bits,
        "rowSets": [_ranges(np.frombuffer(row_set, np.int64)) for row_set in row_sets],
        "runs": runs,
    }


def _within(results: ExperimentResults, card: Card, rows: pl.DataFrame, most_rows: int) -> list[int]:
    """The series that there is room for: the card's two, each method's best, and then the rest from the top."""
    task = card.best["task"]
    sizes = dict(rows["series"].value_counts().rows())
    order: list[Any] = [
        card.best["series"],
        card.rival,
        *results.best(task)["series"],
        *results.ranked(task)["series"],
        *sizes,
    ]
    kept: list[int] = []
    for series in dict.fromkeys(order):
        most_rows -= sizes[series]
        if most_rows < 0 and len(kept) >= 2:
            break
        kept.append(series)
    return kept


def _packed(codes: np.ndarray, bits: int) -> str:
    """Each code's bits from the lowest, end to end."""
    each_bit = (codes[:, None] >> np.arange(bits)) & 1
    return b64encode(np.packbits(each_bit.astype(np.uint8), bitorder="little").tobytes()).decode()


def _ranges(numbers: np.ndarray) -> list[list[int]]:
    """The first and the last of each stretch of consecutive numbers."""
    gaps = np.flatnonzero(np.diff(numbers) != 1)
    return np.column_stack([numbers[np.append(0, gaps + 1)], numbers[np.append(gaps, -1)]]).tolist()
