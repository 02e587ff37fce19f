"""What a dictionary, a bitext or checked rows add, language by language."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from parc.report.language_names import LanguageCode
from parc.report.results import HELP_AXES, ExperimentResults, capitalised
from parc.report.table import Entry, Number, ReportTable

NOTABLE_POINTS = 2


def adaptation_tables(results: ExperimentResults) -> Iterator[ReportTable]:
    for (task,), compared in _comparisons(results).group_by("task", maintain_order=True):
        yield _summary(str(task), compared, results.measure(task).name)
        yield _by_language(results, str(task), compared)


def _comparisons(results: ExperimentResults) -> pl.DataFrame:
    """Each cell that had help, beside the one that differs from it only in having none."""
    is_helped = (pl.col("adapt").fill_null("none") != "none") | (pl.col("shots").fill_null(0) > 0)
    same = ["task", "method", "language", *(axis for axis in results.settings if axis not in HELP_AXES)]
    unhelped = results.cells.filter(~is_helped).unique(same, keep="first", maintain_order=True)
    baselines = unhelped.select(*same, baseline="name", without="score")
    compared = results.cells.filter(is_helped).join(baselines, on=same, nulls_equal=True, maintain_order="left")
    # Rounded, so that a loss of exactly 2 points is not counted as more.
    return compared.with_columns(points=(100 * (pl.col("score") - pl.col("without"))).round(6))


def _summary(task: str, compared: pl.DataFrame, measure: str) -> ReportTable:
    points = pl.col("points")
    summaries = compared.group_by("series", maintain_order=True).agg(
        pl.col("name").first(),
        pl.col("without", "score", "points").mean(),
        languages=pl.len(),
        gainers=(points > NOTABLE_POINTS).sum(),
        losers=(points < -NOTABLE_POINTS).sum(),
        lowest=points.min(),
        worst=pl.col("language").get(points.arg_min()),
    )
    rows: list[list[Entry]] = []
    for one in summaries.to_dicts():
        means = [Number.percent(one["without"]), Number.percent(one["score"]), Number(one["points"])]
        counts = [one["gainers"], one["losers"]]
        worst: list[Entry] = [Number(one["lowest"]), LanguageCode(one["worst"])]
        rows.append([one["name"], one["languages"], *means, *counts, *worst])
    header = [
        "method",
        "languages",
        "without",
        "with",
        "difference",
        f"gain over {NOTABLE_POINTS}",
        f"lose over {NOTABLE_POINTS}",
        "lowest difference",
        "in",
    ]
    note = (
        f"Mean {measure} in percent, over seeds and over the languages that ran both with the help and without. "
        f"Gain and lose count the languages that move by more than {NOTABLE_POINTS} points."
    )
    return ReportTable(f"{task}-adaptation", f"{task}, without and with help", note, header, rows)


def _by_language(results: ExperimentResults, task: str, compared: pl.DataFrame) -> ReportTable:
    shown = _most_of_each_kind(compared)
    names = [", ".join(results.describe(settings)) for settings in shown[list(HELP_AXES)].to_dicts()]
    kinds = list(dict.fromkeys(names))
    groups = shown.with_columns(kind=pl.Series(names)).group_by("baseline", "language", maintain_order=True)
    rows: list[list[Entry]] = []
    for (baseline, language), cells in groups:
        by_kind = {cell["kind"]: cell for cell in cells.to_dicts()}
        entries = [entry for kind in kinds for entry in _with_difference(by_kind.get(kind))]
        rows.append([str(baseline), LanguageCode(language), Number.percent(cells["without"][0]), *entries])
    header = ["method", "language", "without", *(title for kind in kinds for title in (kind, "difference"))]
    note = (
        f"{capitalised(results.measure(task).name)} in percent, averaged over seeds. Each kind of help is shown at the "
        "largest amount that was run."
    )
    return ReportTable(f"{task}-adaptation-languages", f"{task}, help by language", note, header, rows)


def _most_of_each_kind(compared: pl.DataFrame) -> pl.DataFrame:
    """A column for every point of the learning curves would be too many to read."""
    shots = pl.col("shots").fill_null(0)
    pairs = pl.col("pairs").cast(pl.Float64).fill_null(math.inf)  # none is the whole bitext
    kind = ["baseline", "adapt", shots > 0]
    return compared.filter(shots == shots.max().over(kind)).filter(pairs == pairs.max().over(kind))


def _with_difference(cell: dict[str, Any] | None) -> list[Entry]:
    if cell is None:
        return [None, None]
    return [Number.percent(cell["score"]), Number(cell["points"])]
