"""Whether confidence can be trusted, above all in the languages where accuracy is low."""

from collections.abc import Iterator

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
    for (task,), summaries in _summaries(results).group_by("task", maintain_order=True):
        rows: list[list[Entry]] = []
        for one in summaries.to_dicts():
            gaps = [one["languages"], Number.percent(one["gap"]), one["weak"], Number.percent(one["weak_gap"])]
            rows.append([one["name"], *gaps, Number.percent(one["sure"]), Number.percent(one["sure_right"])])
        its_note = f"{note} A row is right if its whole set of labels is." if task in results.multi_label else note
        yield ReportTable(f"{task}-confidence", f"{task}, confidence against accuracy", its_note, header, rows)


def _summaries(results: ExperimentResults) -> pl.DataFrame:
    """A row for each series that gives confidences."""
    rows = results.whole_text_rows.drop_nulls(["label", "confidence"])
    confidence = pl.col("confidence")
    each_seed = rows.group_by("series", "language", "seed").agg(
        accuracy=RIGHT.mean(),
        gap=(confidence.cast(pl.Float64).mean() - RIGHT.mean()).abs(),
    )
    each_language = each_seed.group_by("series", "language").agg(pl.col("accuracy", "gap").mean())
    is_weak = pl.col("accuracy") < LOW_ACCURACY
    gaps = each_language.group_by("series").agg(
        languages=pl.len(),
        gap=pl.col("gap").mean(),
        weak=is_weak.sum(),
        weak_gap=pl.col("gap").filter(is_weak).mean(),
    )
    is_sure = confidence >= SURE
    sure_rows = rows.group_by("series").agg(sure=is_sure.mean(), sure_right=RIGHT.filter(is_sure).mean())
    named = results.series.select("series", "task", "name")
    return named.join(gaps, on="series").join(sure_rows, on="series").sort("series")
