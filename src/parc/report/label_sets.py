"""What a multi-label task has in place of a confusion matrix, and its own table of means."""

from collections.abc import Iterator

import polars as pl

from parc.analysis.f1 import RESAMPLES
from parc.report.credits import few_targets_note
from parc.report.drawing import Figure, HeatGrid, NotDrawn, heat, panels
from parc.report.figures import MOST_LABELS
from parc.report.results import YES_TO_ALL, ExperimentResults
from parc.report.table import Entry, Number, ReportTable, with_best_in
from parc.tasks.multi_label import MultiLabel

MEANS = {
    "score": "macro F1",
    "ci_low": "95% from",
    "ci_high": "to",
    "micro_f1": "micro F1",
    "accuracy": "whole set right",
    "calibration_error": "calibration error",
}
SHARES = {"share": "rows that have it", "given": "rows given it", "precision": "precision", "recall": "recall"}


def means_tables(results: ExperimentResults) -> Iterator[ReportTable]:
    note = (
        f"Means over the target languages, in percent. The interval is from {RESAMPLES:,} bootstrap samples of the "
        "rows. Yes to all gives every row every label. Calibration error compares confidence with how often the whole "
        "set is right."
    )
    for name in results.multi_label:
        means = results.means.filter(task=name)
        if means.is_empty():
            continue
        rows: list[list[Entry]] = [
            [mean["name"], mean["n"], *(Number.percent(mean[column]) for column in MEANS)] for mean in means.to_dicts()
        ]
        rows = with_best_in(rows, 2)
        best = results.best(name).row(0, named=True)
        baseline = {"score": best["yes_to_all_macro_f1"], "micro_f1": best["yes_to_all_micro_f1"]}
        rows.append([YES_TO_ALL, best["n"], *(Number.percent(baseline.get(column)) for column in MEANS)])
        header = ["method", "rows", *MEANS.values()]
        its_note = f"{note} {few_targets_note(results, name)}"
        yield ReportTable(f"{name}-means", f"{name}, means and intervals", its_note, header, rows)


def by_label(results: ExperimentResults) -> Iterator[ReportTable | Figure | NotDrawn]:
    for name, task in results.multi_label.items():
        labels = _label_means(results, name, task)
        if labels.is_empty():
            continue
        yield _table(name, labels)
        if len(task.classes) <= MOST_LABELS:
            yield _figure(name, labels)
        else:
            yield NotDrawn(f"{name}-label-f1", f"{name} has too many labels for a figure of their F1.")


def _label_means(results: ExperimentResults, name: str, task: MultiLabel) -> pl.DataFrame:
    """For each method at its best setting, and each label: means over the seeds, and then the target languages."""
    best = results.best(name).select("series", "name")
    keys = ["series", "language", "seed"]
    rows = results.rows_of(*best["series"])
    each_seed = task.by_label(task.counts(rows, keys), keys)
    each_seed = each_seed.with_columns(share=pl.col("true") / pl.col("n"), given=pl.col("predicted") / pl.col("n"))
    figures = pl.col(*SHARES, "f1", "yes_to_all_f1")
    each_language = each_seed.group_by("series", "language", "label").agg(figures.mean())
    means = each_language.group_by("series", "label").agg(figures.mean())
    return best.join(means.sort(pl.col("label").cast(pl.Enum(task.classes))), on="series", maintain_order="left_right")


def _table(name: str, labels: pl.DataFrame) -> ReportTable:
    columns = {**SHARES, "f1": "F1", "yes_to_all_f1": f"F1 of {YES_TO_ALL}"}
    rows: list[list[Entry]] = [
        [one["name"], one["label"], *(Number.percent(one[column]) for column in columns)] for one in labels.to_dicts()
    ]
    note = "Means over the target languages, in percent. Each method is at its best setting."
    return ReportTable(f"{name}-labels", f"{name}, by label", note, ["method", "label", *columns.values()], rows)


def _figure(name: str, labels: pl.DataFrame) -> Figure:
    baseline = labels.unique("label", keep="first", maintain_order=True)
    baseline = baseline.with_columns(name=pl.lit(YES_TO_ALL), f1="yes_to_all_f1")
    grid = HeatGrid.of(pl.concat([labels, baseline]).with_columns(pl.col("f1") * 100), "name", "label", "f1")
    canvas, (axes,) = panels(1, 2.4 + 0.5 * len(grid.columns), 1.1 + 0.28 * len(grid.rows))
    heat(axes, grid, *grid.padded_range)
    caption = f"{name}: each label's mean F1 over the target languages, in percent. Each method is at its best setting."
    return Figure(f"{name}-label-f1", caption, canvas)
