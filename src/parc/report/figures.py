"""The report's figures."""

import io
import math
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from parc.report.languages import FACTORS
from parc.report.results import YES_TO_ALL, ExperimentResults, capitalised
from parc.storage.files import atomic

STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "parc",
    "text.parse_math": False,
}
COLOURS = {
    "parc-labeled": "#0072b2",
    "parc-unlabeled": "#d55e00",
    "conc-labeled": "#56b4e9",
    "conc-unlabeled": "#e69f00",
    "vote": "#009e73",
    "direct": "black",
    "random": "#cc79a7",
    "auto": "#6a3d9a",
    "probe": "#8c564b",
}
DASHES = ["-", "--", ":", "-."]
MOST_LINES = 12  # series in a heat map before it shows only each method's best
MOST_PANELS = 12
MOST_NUMBERS = 26  # columns of a heat map that still have room for them
MOST_LABELS = 60  # in a confusion matrix
MOST_CORRELATED = 4  # series that are plotted against the languages' features


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    caption: str
    canvas: Canvas

    @cached_property
    def svg(self) -> bytes:
        """Drawing is slow, so it waits until this figure is asked for."""
        file = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # text stays text, and the browser draws it
            self.canvas.savefig(file, format="svg", metadata={"Date": None}, bbox_inches="tight")
        return file.getvalue()

    def write_svg(self, path: Path) -> None:
        with atomic(path) as temporary:
            temporary.write_bytes(self.svg)


@dataclass(frozen=True)
class HeatGrid:
    values: np.ndarray  # [rows, columns]; NaN where there is none
    rows: Sequence[str]
    columns: Sequence[str]

    @classmethod
    def of(cls, cells: pl.DataFrame, down: str, across: str, value: str) -> HeatGrid:
        rows = cells[down].unique(maintain_order=True).to_list()
        columns = cells[across].unique(maintain_order=True).to_list()
        values = {(row, column): number for row, column, number in cells[down, across, value].rows()}
        return cls(np.array([[values.get((row, column)) for column in columns] for row in rows], float), rows, columns)

    @property
    def padded_range(self) -> tuple[float, float]:
        return np.nanmin(self.values) - 5, np.nanmax(self.values) + 5


def panels(count: int, width: float, height: float, across: int = 3) -> tuple[Canvas, list[Axes]]:
    matplotlib.rcParams.update(STYLE)  # type: ignore[arg-type]
    columns = min(count, across)
    rows = math.ceil(count / across)
    canvas = Canvas(figsize=(width * columns, height * rows), layout="constrained")
    return canvas, [canvas.add_subplot(rows, columns, at + 1) for at in range(count)]


def heat(axes: Axes, grid: HeatGrid, low: float, high: float) -> None:
    axes.imshow(grid.values, cmap="Blues", vmin=low, vmax=high, aspect="auto", interpolation="none")
    columns = grid.columns
    slanted = max(map(len, columns)) > 4
    axes.set_xticks(range(len(columns)), columns, rotation=40 if slanted else 0, ha="right" if slanted else "center")
    axes.set_yticks(range(len(grid.rows)), grid.rows)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if len(columns) > MOST_NUMBERS:
        return
    for (row, column), value in np.ndenumerate(grid.values):
        if not np.isnan(value):
            colour = "white" if value > low + 0.6 * (high - low) else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, fontsize=8)


def trend(axes: Axes, x: pl.Series, y: pl.Series) -> None:
    if x.n_unique() > 1:
        ends = np.array([x.min(), x.max()])
        axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), color="grey", linewidth=1)


def against_k(results: ExperimentResults) -> Iterator[Figure]:
    for (task,), means in results.means.group_by("task", maintain_order=True):
        ks = means["k"].drop_nulls().unique().sort().to_list()
        if len(ks) < 2:
            continue
        measure = results.measure(task).name
        patterns = means["pattern"].drop_nulls().unique(maintain_order=True).to_list()[:MOST_PANELS] or [None]
        canvas, all_axes = panels(len(patterns), 5.6 if len(patterns) == 1 else 3.2, 3)
        for axes, pattern in zip(all_axes, patterns, strict=True):
            shown = means.filter(pl.col("pattern").is_null() | pl.col("pattern").eq_missing(pattern))
            names = pl.Series([results.name(series, without=["k", "pattern"]) for series in shown.to_dicts()])
            _draw_lines(axes, shown.with_columns(line=names))
            if task in results.multi_label:
                baseline = 100 * results.best(str(task))["yes_to_all_macro_f1"][0]
                axes.axhline(baseline, color="black", linestyle=":", linewidth=1, label=YES_TO_ALL)
            axes.set(xscale="log", xlabel="k", ylabel=f"{measure}, %", title=f"{task} {pattern or ''}")
            axes.set_xticks(ks, map(str, ks))
            axes.minorticks_off()
        canvas.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
        caption = f"{task}: mean {measure} against k, with 95% bands."
        if means["published"].count():
            caption += " Crosses are the paper's."
        yield Figure(f"{task}-k", caption, canvas)


def _draw_lines(axes: Axes, means: pl.DataFrame) -> None:
    drawn = Counter[str]()
    for (name,), line in means.sort("k").group_by("line", maintain_order=True):
        method = line["method"][0]
        colour = COLOURS.get(method, "grey")
        dash = DASHES[drawn[method] % len(DASHES)]
        drawn[method] += 1
        score, low, high, published = 100 * line["score", "ci_low", "ci_high", "published"].to_numpy().T
        if line["k"][0] is None:
            axes.axhline(score[0], color=colour, linestyle=dash, linewidth=1, label=name)
            continue
        axes.plot(line["k"], score, marker="o", markersize=3, color=colour, linestyle=dash, label=name)
        axes.fill_between(line["k"], low, high, color=colour, alpha=0.1, linewidth=0)
        axes.scatter(line["k"], published, marker="x", s=18, color=colour, linewidths=1)


def heat_maps(results: ExperimentResults) -> Iterator[Figure]:
    for (task,), cells in results.cells.group_by("task", maintain_order=True):
        caption = f"{task}: {results.measure(task).name} in percent, by method and language."
        if cells["series"].n_unique() > MOST_LINES:
            cells = cells.join(results.best(str(task)), on="series", how="semi", maintain_order="left")
            caption += " Each method is at its best setting."
        if cells["language"].n_unique() > MOST_NUMBERS:
            canvas = _heat_map(cells, down="language", across="name", row_height=0.17)
        else:
            canvas = _heat_map(cells, down="name", across="language", row_height=0.28)
        yield Figure(f"{task}-heat-map", caption, canvas)


def _heat_map(cells: pl.DataFrame, down: str, across: str, row_height: float) -> Canvas:
    grid = HeatGrid.of(cells.with_columns(pl.col("score") * 100), down, across, "score")
    canvas, (axes,) = panels(1, 2.4 + 0.5 * len(grid.columns), 0.8 + row_height * len(grid.rows))
    heat(axes, grid, *grid.padded_range)
    return canvas


def confusions(results: ExperimentResults) -> Iterator[Figure]:
    for task in results.means["task"].unique(maintain_order=True):
        best = results.best(task).head(MOST_PANELS)
        rows = results.rows.filter(task=task)
        labels = pl.concat([rows["label"], rows["prediction"]]).drop_nulls().unique().sort().to_list()
        if task in results.multi_label or task in results.on_words or len(labels) > MOST_LABELS:
            continue
        side = 2.3 + 0.2 * len(labels)
        canvas, all_axes = panels(len(best), side, 0.9 * side, across=max(1, int(10.5 // side)))
        for axes, (series, name) in zip(all_axes, best["series", "name"].rows(), strict=True):
            counts = np.zeros((len(labels), len(labels)))
            outcomes = results.rows_of(series).group_by("label", "prediction").len().drop_nulls()
            for label, prediction, count in outcomes.rows():
                counts[labels.index(label), labels.index(prediction)] = count
            percent = 100 * counts / counts.sum(1, keepdims=True).clip(1)
            heat(axes, HeatGrid(percent, labels, labels), 0, 100)
            axes.set(title=name, xlabel="predicted", ylabel="true")
        caption = f"{task}: where each true label's rows went, in percent, over the target languages."
        yield Figure(f"{task}-confusion", caption, canvas)


def correlation_plots(points: pl.DataFrame, measure: str) -> Iterator[Figure]:
    lines = points.with_columns(pl.col("score") * 100).partition_by("line", maintain_order=True)[:MOST_CORRELATED]
    if not lines:
        return
    canvas, all_axes = panels(len(lines) * len(FACTORS), 3.2, 2.6)
    for axes, (line, factor) in zip(all_axes, product(lines, FACTORS), strict=True):
        known = line.drop_nulls(factor)
        for (source,), group in known.group_by("source", maintain_order=True):
            axes.scatter(group[factor], group["score"], s=16, alpha=0.8, label=source)
        trend(axes, known[factor], known["score"])
        axes.set(xlabel=FACTORS[factor], ylabel=f"{measure}, %", title=line["line"][0])
    canvas.legend(*all_axes[0].get_legend_handles_labels(), title="source", loc="outside right center", frameon=False)
    caption = f"{capitalised(measure)} for each pair of source and target, with least-squares lines."
    yield Figure("correlations", caption, canvas)

    grids = {line["line"][0]: HeatGrid.of(line, "source", "language", "score") for line in lines}
    grids["similarity"] = HeatGrid.of(lines[0], "source", "language", "sim")
    canvas, all_axes = panels(len(grids), 3.5, 0.9 + 0.3 * lines[0]["source"].n_unique())
    for axes, (title, grid) in zip(all_axes, grids.items(), strict=True):
        heat(axes, grid, *grid.padded_range)
        axes.set(title=title, xlabel="target", ylabel="source")
    yield Figure("pairs", f"{capitalised(measure)} in percent, and similarity, by source and target language.", canvas)
