"""The tables and the figure of a task on words."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from parc.analysis.f1 import RESAMPLES
from parc.report.credits import few_targets_note
from parc.report.drawing import Figure, HeatGrid, heat, panels
from parc.report.language_names import language_name
from parc.report.results import ExperimentResults
from parc.report.table import Entry, Number, ReportTable, with_best, with_best_in
from parc.tasks.words.base import WordTask

BESIDE = {"entities": {"precision": "precision", "recall": "recall"}, "parse": {"uas": "UAS"}}
MEANINGS = {
    "entities": "An entity is right if its type and both its ends are.",
    "pos": "Accuracy is over words.",
    "parse": "LAS is the share of words whose head and relation are right, and UAS of those whose head is. Punctuation "
    "counts, and subtypes do not.",
}
MOST_DRAWN = 20  # of the commonest tags


def means_tables(results: ExperimentResults) -> Iterator[ReportTable]:
    for name, task in results.on_words.items():
        columns = {"score": task.measure_name, "ci_low": "95% from", "ci_high": "to", **BESIDE.get(task.kind, {})}
        rows: list[list[Entry]] = [
            [mean["name"], mean["n"], *(Number.percent(mean[column]) for column in columns)]
            for mean in results.means.filter(task=name).to_dicts()
        ]
        note = (
            f"Means over the target languages, in percent. {MEANINGS[task.kind]} The interval is from {RESAMPLES:,} "
            f"bootstrap samples of the sentences. {few_targets_note(results, name)}"
        )
        if rows:
            header = ["method", "sentences", *columns.values()]
            yield ReportTable(f"{name}-means", f"{name}, means and intervals", note, header, with_best_in(rows, 2))


def by_tag(results: ExperimentResults) -> Iterator[ReportTable | Figure]:
    for name, task in results.on_words.items():
        best = results.best(name).select("series", "name")
        if not best.is_empty():
            yield _table(name, task, results, best)
            yield _figure(name, task, results, best.row(0, named=True))


def _table(name: str, task: WordTask, results: ExperimentResults, best: pl.DataFrame) -> ReportTable:
    keys = ["series", "seed"]
    each_seed = task.by_label(task.counts(results.rows_of(*best["series"]), keys), keys)
    means = each_seed.group_by("series", "label").agg(pl.col("true").max(), pl.col("f1").mean())
    f1 = {(series, label): score for series, label, score in means["series", "label", "f1"].rows()}
    labels = means.group_by("label").agg(pl.col("true").max()).sort(-pl.col("true"), "label")
    rows: list[list[Entry]] = [
        [label, true, *with_best(Number.percent(f1.get((series, label))) for series in best["series"])]
        for label, true in labels.rows()
    ]
    note = "F1 in percent, over the target languages' sentences together. Each method is at its best setting."
    return ReportTable(f"{name}-tags", f"{name}, by tag", note, ["tag", "true", *best["name"]], rows)


def _figure(name: str, task: WordTask, results: ExperimentResults, best: dict[str, Any]) -> Figure:
    keys = ["language", "seed"]
    rows = results.predictions.scored(best["series"])
    each_seed = task.by_label(task.counts(rows, keys), keys).filter(pl.col("true") > 0)
    cells = each_seed.group_by("language", "label", maintain_order=True).agg(
        pl.col("true").max(), pl.col("f1").mean() * 100
    )
    commonest = cells.group_by("label").agg(pl.col("true").sum()).sort(-pl.col("true"), "label").head(MOST_DRAWN)
    tags = cells["label"].n_unique()
    cells = commonest.select("label").join(cells, on="label", maintain_order="left_right")
    grid = HeatGrid.of(cells, "language", "label", "f1")
    grid = replace(grid, rows=list(map(language_name, grid.rows)))
    canvas, (axes,) = panels(1, 2 + 0.45 * max(4, len(grid.columns)), 1.3 + 0.28 * len(grid.rows))
    heat(axes, grid, 0, 100)
    caption = f"{name}: the F1 of {best['name']} in percent, by language and tag. A gap means no such tag."
    if tags > MOST_DRAWN:
        caption += f" These are the {MOST_DRAWN} commonest of {tags} tags."
    return Figure(f"{name}-tag-f1", caption, canvas)
