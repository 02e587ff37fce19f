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

Outcome = tuple[int, ...]  # a row's counts


def comparison(results: ExperimentResults, cards: Sequence[Card]) -> dict[str, Any]:
    contested = [card for card in cards if card.rival is not None]
    tasks = [_task(results, card, MOST_BITS // len(contested)) for card in contested]
    return {"tasks": tasks, "resamples": RESAMPLES, "swaps": SWAPS}


def _task(results: ExperimentResults, card: Card, most_bits: int) -> dict[str, Any]:
    task = card.best["task"]
    measure = results.measure(task)
    scored = results.scored_series(task)
    codes: dict[Outcome, int] = {}
    outcomes = {series: _coded(measure.counts(results.predictions.scored(series)), codes) for series in scored}
    bits = max(1, (len(codes) - 1).bit_length())
    kept = _within(results, card, {series: len(found) for series, found in outcomes.items()}, most_bits // bits)
    observations = pl.concat(results.predictions.scored(one).select(OBSERVATION.unique()) for one in kept)
    numbers = observations.unique().sort("observation").with_row_index("number")

    row_sets: dict[bytes, int] = {}
    runs: list[list[Any]] = []
    for series in sorted(kept):
        rows = results.predictions.scored(series).select("language", "seed", OBSERVATION, code=outcomes[series])
        rows = rows.join(numbers, on="observation", maintain_order="left")
        for (language, _), run in rows.group_by("language", "seed", maintain_order=True):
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
        "leftOut": len(scored) - len(kept),
        "first": card.best["series"],
        "second": card.rival,
        "languages": [[code, name_and_code(code)] for code in dict.fromkeys(run[1] for run in runs)],
        "targets": results.targets(task),
        "outcomes": list(codes),
        "bits": bits,
        "rowSets": [_ranges(np.frombuffer(row_set, np.int64)) for row_set in row_sets],
        "runs": runs,
    }


def _coded(counts: np.ndarray, codes: dict[Outcome, int]) -> pl.Series:
    """Each row's code. Outcomes that are new are added to `codes`."""
    rows = pl.DataFrame(counts.astype(np.int32), orient="row")
    outcomes = rows.unique(maintain_order=True)
    numbers = pl.Series([codes.setdefault(one, len(codes)) for one in outcomes.rows()], dtype=pl.UInt32)
    return rows.join(outcomes.with_columns(code=numbers), on=rows.columns, maintain_order="left")["code"]


def _within(results: ExperimentResults, card: Card, sizes: dict[int, int], most_rows: int) -> list[int]:
    """The series that there is room for: the card's two, each method's best, and then the rest from the top."""
    task = card.best["task"]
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
