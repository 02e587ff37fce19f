"""Whether confidence can be trusted, above all in the languages where accuracy is low."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from parc.report.results import ExperimentResults
from parc.report.table import Entry, Number, ReportTable
from parc.tasks.whole_text import RIGHT

CALIBRATED_METHODS = ["auto", "auto-unlabeled"]
LOW_ACCURACY = 0.5
SURE = 0.9


def confidence_tables(results: ExperimentResults) -> Iterator[ReportTable]:
    """Other methods in the same experiment are listed too, to compare with."""
    if not results.series["method"].is_in(CALIBRATED_METHODS).any():
        return
    header = [
        "method",
        "languages",
        "gap",
        f"languages under {100 * LOW_ACCURACY:.0f}",
        "their gap",
        f"rows at {SURE} or more",
        "of those, right",
    ]
    note = (
        "In percent. The gap is the distance between a language's mean confidence and its accuracy, averaged over "
        "seeds and languages. The last two columns take all languages' rows together."
    )
    for task in results.tasks:
        if task in results.on_words:
            continue
        rows: list[list[Entry]] = []
        for one in _summaries(results, task):
            gaps = [one["languages"], Number.percent(one["gap"]), one["weak"], Number.percent(one["weak_gap"])]
            rows.append([one["name"], *gaps, Number.percent(one["sure"]), Number.percent(one["sure_right"])])
        its_note = f"{note} A row is right if its whole set of labels is." if task in results.multi_label else note
        if rows:
            yield ReportTable(f"{task}-confidence", f"{task}, confidence against accuracy", its_note, header, rows)


def _summaries(results: ExperimentResults, task: str) -> Iterator[dict[str, Any]]:
    """One for each series that gives confidences."""
    for series, name in results.series.filter(task=task)["series", "name"].rows():
        rows = results.predictions.scored(series).drop_nulls("confidence")
        if not rows.is_empty():
            yield {"name": name} | _summary(rows)


def _summary(rows: pl.DataFrame) -> dict[str, Any]:
    confidence = pl.col("confidence")
    each_seed = rows.group_by("language", "seed").agg(
        accuracy=RIGHT.mean(),
        gap=(confidence.cast(pl.Float64).mean() - RIGHT.mean()).abs(),
    )
    each_language = each_seed.group_by("language").agg(pl.col("accuracy", "gap").mean())
    is_weak = pl.col("accuracy") < LOW_ACCURACY
    gaps = each_language.select(
        languages=pl.len(),
        gap=pl.col("gap").mean(),
        weak=is_weak.sum(),
        weak_gap=pl.col("gap").filter(is_weak).mean(),
    )
    is_sure = confidence >= SURE
    return gaps.hstack(rows.select(sure=is_sure.mean(), sure_right=RIGHT.filter(is_sure).mean())).row(0, named=True)
