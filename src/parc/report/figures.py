"""The figures of scores: against k, by language, and by true and predicted label."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import batched, cycle
from textwrap import fill
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from parc.report.credits import few_targets_note, settings_note
from parc.report.drawing import (
    COLOURS,
    DASHES,
    MOST_NUMBERS,
    PAGE_INCHES,
    Figure,
    HeatGrid,
    NotDrawn,
    heat,
    numbered,
    panels,
)
from parc.report.language_names import language_name
from parc.report.results import YES_TO_ALL, ExperimentResults

MARKERS = "os^Dv<>p"
OTHER_COLOURS = ["grey", "#b15928", "#17becf", "#bcbd22", "#e7298a"]
SPREAD = 0.05  # of the range of log k, over which the lines' points at one k are set apart
MOST_LINES = 12  # series in a heat map before it shows only each method's best
MOST_PANELS = 12
MOST_ROWS = 52  # languages in one panel of a heat map
MOST_LABELS = 60  # in a confusion matrix


def against_k(results: ExperimentResults) -> Iterator[Figure]:
    for task in results.tasks:
        means = results.means.filter(task=task)
        ks = means["k"].drop_nulls().unique().sort().to_list()
        if len(ks) < 2:
            continue
        names = [results.name(series, without=["k", "pattern"]) for series in means.to_dicts()]
        means = means.with_columns(line=pl.Series(names))
        styles = _styles(means)
        measure = results.measure(task).name
        patterns = means["pattern"].drop_nulls().unique(maintain_order=True).to_list() or [None]
        drawn = patterns[:MOST_PANELS]
        canvas, all_axes = panels(len(drawn), 6.4 if len(drawn) == 1 else 3.2, 3)
        for axes, pattern in zip(all_axes, drawn, strict=False):
            shown = means.filter(pl.col("pattern").is_null() | pl.col("pattern").eq_missing(pattern))
            _draw_lines(axes, shown, styles, ks[-1] / ks[0])
            if task in results.multi_label:
                baseline = 100 * results.best(task)["yes_to_all_macro_f1"][0]
                axes.axhline(baseline, color="black", linestyle=":", linewidth=1, label=YES_TO_ALL)
            axes.set(xscale="log", xlabel="k", ylabel=f"{measure}, %", title=f"{task} {pattern or ''}")
            axes.set_xticks(ks, map(str, ks))
            axes.minorticks_off()
        lines = {str(line.get_label()): line for axes in all_axes for line in axes.lines}
        columns = 2 if len(drawn) < 3 else 3
        canvas.set_figheight(canvas.get_figheight() + 0.2 * len(lines) / columns)
        canvas.legend(lines.values(), lines, loc="outside lower center", ncols=columns, frameon=False)
        caption = f"{task}: mean {measure} against k, with 95% bands. Points at the same k are set a little apart."
        if means["published"].count():
            caption += " Crosses are the figures of Nie et al. (2023)."
        if len(patterns) > len(drawn):
            caption += f" These are the first {len(drawn)} of {len(patterns)} patterns."
        sentences = [caption, few_targets_note(results, task), settings_note(results, [task])]
        yield Figure(f"{task}-k", " ".join(filter(None, sentences)), canvas)


def _styles(means: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Each line's, which is the same in every panel."""
    others = [method for method in means["method"].unique(maintain_order=True) if method not in COLOURS]
    colours = COLOURS | dict(zip(others, cycle(OTHER_COLOURS), strict=False))
    lines = means["line", "method", "k"].unique("line", keep="first", maintain_order=True)
    drawn = Counter[str]()
    styles = {}
    for number, (name, method, k) in enumerate(lines.rows()):
        group = method if k else "level"  # level lines may lie on each other, and then only dashes show both
        dash = DASHES[drawn[group] % len(DASHES)]
        drawn[group] += 1
        marker = MARKERS[number % len(MARKERS)] if k else ""
        styles[name] = {"color": colours[method], "linestyle": dash, "marker": marker, "label": name}
    return styles


def _draw_lines(axes: Axes, means: pl.DataFrame, styles: dict[str, dict[str, Any]], k_range: float) -> None:
    lines = means.sort("k", maintain_order=True).partition_by("line", maintain_order=True)
    for number, line in enumerate(lines):
        style = styles[line["line"][0]]
        score, low, high, published = 100 * line["score", "ci_low", "ci_high", "published"].to_numpy().T
        if line["k"][0] is None:
            axes.axhline(score[0], linewidth=1, **style)
            continue
        ks = line["k"].to_numpy() * k_range ** (SPREAD * ((number + 0.5) / len(lines) - 0.5))
        axes.plot(ks, score, markersize=4, linewidth=1.2, **style)
        axes.fill_between(ks, low, high, color=style["color"], alpha=0.1, linewidth=0)
        axes.scatter(ks, published, marker="x", s=18, color=style["color"], linewidths=1)


def heat_maps(results: ExperimentResults) -> Iterator[Figure]:
    for (task,), cells in results.cells.group_by("task", maintain_order=True):
        caption = f"{task}: {results.measure(task).name} in percent, by method and language."
        count = cells["series"].n_unique()
        if count > MOST_LINES:
            cells = cells.join(results.best(str(task)), on="series", how="semi", maintain_order="left")
            caption += f" Of {count} settings, only each method's best is shown."
        grid = HeatGrid.of(cells.with_columns(pl.col("score") * 100), "name", "language", "score")
        grid = replace(grid, columns=list(map(language_name, grid.columns)))
        if len(grid.columns) > MOST_NUMBERS:
            yield from _long_heat_maps(f"{task}-heat-map", caption, grid)
            continue
        width = 1 + 0.07 * max(map(len, grid.rows)) + 0.36 * max(3, len(grid.columns))
        canvas, (axes,) = panels(1, width, 1.2 + 0.28 * len(grid.rows))
        heat(axes, grid, *grid.padded_range)
        yield Figure(f"{task}-heat-map", caption, canvas)


def _long_heat_maps(name: str, caption: str, grid: HeatGrid) -> Iterator[Figure]:
    """With the languages down the side, in as many figures as it takes for each to fit a page."""
    width = 1.8 + 0.35 * len(grid.rows)
    across = max(1, int(PAGE_INCHES // width))
    pages = list(batched(range(0, len(grid.columns), MOST_ROWS), across, strict=False))
    for number, starts in enumerate(pages, 1):
        height = 1.4 + 0.16 * min(MOST_ROWS, len(grid.columns) - starts[0])
        canvas, all_axes = panels(len(starts), width, height, across)
        for axes, start in zip(all_axes, starts, strict=True):
            part = slice(start, start + MOST_ROWS)
            heat(axes, HeatGrid(grid.values.T[part], grid.columns[part], grid.rows), *grid.padded_range)
        which = f" Part {number} of {len(pages)}." if len(pages) > 1 else ""
        yield Figure(numbered(name, number), caption + which, canvas)


def confusions(results: ExperimentResults) -> Iterator[Figure | NotDrawn]:
    for task in results.means["task"].unique(maintain_order=True):
        if task in results.multi_label or task in results.on_words:
            continue
        labels = _labels_of(results, task)
        if len(labels) > MOST_LABELS:
            yield NotDrawn(f"{task}-confusion", f"{task} has too many labels for a confusion matrix.")
            continue
        methods = results.best(task)
        best = methods.head(MOST_PANELS)
        side = 2.3 + 0.2 * len(labels)
        canvas, all_axes = panels(len(best), side, 0.9 * side, across=max(1, int(PAGE_INCHES // side)))
        for axes, (series, name) in zip(all_axes, best["series", "name"].rows(), strict=True):
            counts = np.zeros((len(labels), len(labels)))
            outcomes = results.rows_of(series).group_by("label", "prediction").len()
            for label, prediction, count in outcomes.rows():
                counts[labels.index(label), labels.index(prediction)] = count
            percent = 100 * counts / counts.sum(1, keepdims=True).clip(1)
            heat(axes, HeatGrid(percent, labels, labels), 0, 100)
            axes.set(title=fill(name, round(11 * side)), xlabel="predicted", ylabel="true")
        caption = f"{task}: where each true label's rows went, in percent, over the target languages."
        caption += " Each method is at its best setting."
        if len(methods) > len(best):
            caption += f" These are the best {len(best)} of {len(methods)} methods."
        yield Figure(f"{task}-confusion", f"{caption} {few_targets_note(results, task)}".strip(), canvas)


def _labels_of(results: ExperimentResults, task: str) -> list[str]:
    """Those that any scored row has or was given."""
    labels: set[str] = set()
    for series in results.scored_series(task):
        rows = results.predictions.scored(series)
        labels.update(rows["label"].unique(), rows["prediction"].unique())
    return sorted(labels)
