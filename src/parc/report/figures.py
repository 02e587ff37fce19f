"""The report's figures."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from parc.report.languages import FACTORS
from parc.report.results import Results

STYLE = {
    **{"font.size": 9, "axes.titlesize": 9, "axes.spines.top": False, "axes.spines.right": False},
    **{"svg.fonttype": "none", "svg.hashsalt": "parc", "text.parse_math": False},
}
COLOURS = {
    **{"parc-labeled": "#0072b2", "parc-unlabeled": "#d55e00", "conc-labeled": "#56b4e9", "conc-unlabeled": "#e69f00"},
    **{"vote": "#009e73", "direct": "black", "random": "#cc79a7", "auto": "#6a3d9a", "probe": "#8c564b"},
}
DASHES = ["-", "--", ":", "-."]
MOST_LINES = 12  # series in a heat map before it shows only each method's best
MOST_PANELS = 12
MOST_NUMBERS = 26  # columns of a heat map that still have room for them


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    caption: str
    svg: bytes

    @classmethod
    def of(cls, name: str, caption: str, canvas: Canvas) -> "Figure":
        file = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # text stays text, and the browser draws it
            canvas.savefig(file, format="svg", metadata={"Date": None}, bbox_inches="tight")
        return cls(name, caption, file.getvalue())


def panels(count: int, width: float, height: float, across: int = 3) -> tuple[Canvas, list[Axes]]:
    matplotlib.rcParams.update(STYLE)  # type: ignore[arg-type]
    columns, rows = min(count, across), math.ceil(count / across)
    canvas = Canvas(figsize=(width * columns, height * rows), layout="constrained")
    return canvas, [canvas.add_subplot(rows, columns, at + 1) for at in range(count)]


def heat(axes: Axes, values: np.ndarray, rows: Sequence[str], columns: Sequence[str], low: float, high: float) -> None:
    axes.imshow(values, cmap="Blues", vmin=low, vmax=high, aspect="auto", interpolation="none")
    slanted = max(map(len, columns)) > 4
    axes.set_xticks(range(len(columns)), columns, rotation=40 if slanted else 0, ha="right" if slanted else "center")
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(values if len(columns) <= MOST_NUMBERS else np.empty((0, 0))):
        if not np.isnan(value):
            colour = "white" if value > low + 0.6 * (high - low) else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, fontsize=8)


def trend(axes: Axes, x: pl.Series, y: pl.Series) -> None:
    if x.n_unique() > 1:
        ends = np.array([x.min(), x.max()])
        axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), color="grey", linewidth=1)


def grid_of(cells: pl.DataFrame, down: str, across: str, value: str) -> tuple[np.ndarray, list[str], list[str]]:
    rows, columns = (cells[name].unique(maintain_order=True).to_list() for name in (down, across))
    found = {(row, column): number for row, column, number in cells[down, across, value].rows()}
    return np.array([[found.get((row, column)) for column in columns] for row in rows], float), rows, columns


def against_k(results: Results) -> Iterator[Figure]:
    for (task,), means in results.means.group_by("task", maintain_order=True):
        if len(ks := means["k"].drop_nulls().unique().sort().to_list()) < 2:
            continue
        patterns = means["pattern"].drop_nulls().unique(maintain_order=True).to_list()[:MOST_PANELS] or [None]
        canvas, all_axes = panels(len(patterns), 5.6 if len(patterns) == 1 else 3.2, 3)
        for axes, pattern in zip(all_axes, patterns, strict=True):
            shown = means.filter(pl.col("pattern").is_null() | pl.col("pattern").eq_missing(pattern))
            names = pl.Series([results.name(one, without=["k", "pattern"]) for one in shown.to_dicts()])
            drawn: list[str] = []
            for (name,), line in shown.with_columns(line=names).sort("k").group_by("line", maintain_order=True):
                method, percent = line["method"][0], 100 * line["accuracy", "ci_low", "ci_high", "published"].to_numpy()
                colour, dash = COLOURS.get(method, "grey"), DASHES[drawn.count(method) % len(DASHES)]
                drawn.append(method)
                if line["k"][0] is None:
                    axes.axhline(percent[0, 0], color=colour, linestyle=dash, linewidth=1, label=name)
                    continue
                axes.plot(line["k"], percent[:, 0], marker="o", markersize=3, color=colour, linestyle=dash, label=name)
                axes.fill_between(line["k"], percent[:, 1], percent[:, 2], color=colour, alpha=0.1, linewidth=0)
                axes.scatter(line["k"], percent[:, 3], marker="x", s=18, color=colour, linewidths=1)
            axes.set(xscale="log", xlabel="k", ylabel="accuracy, %", title=f"{task} {pattern or ''}")
            axes.set_xticks(ks, map(str, ks))
            axes.minorticks_off()
        canvas.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
        caption = f"{task}: mean accuracy against k, with 95% bands."
        yield Figure.of(
            f"{task}-k", caption + (" Crosses are the paper's." if means["published"].count() else ""), canvas
        )


def heat_maps(results: Results) -> Iterator[Figure]:
    for (task,), cells in results.cells.group_by("task", maintain_order=True):
        caption = f"{task}: accuracy in percent, by method and language."
        if cells["series"].n_unique() > MOST_LINES:
            cells = cells.join(results.best(str(task)), on="series", how="semi", maintain_order="left")
            caption += " Each method is at its best setting."
        tall = cells["language"].n_unique() > MOST_NUMBERS
        values, rows, columns = grid_of(cells, *(("language", "name") if tall else ("name", "language")), "accuracy")
        canvas, (axes,) = panels(1, 2.4 + 0.5 * len(columns), 0.8 + (0.17 if tall else 0.28) * len(rows))
        heat(axes, 100 * values, rows, columns, 100 * np.nanmin(values) - 5, 100 * np.nanmax(values) + 5)
        yield Figure.of(f"{task}-heat-map", caption, canvas)


def confusions(results: Results) -> Iterator[Figure]:
    for task in results.means["task"].unique(maintain_order=True):
        best = results.best(task).head(MOST_PANELS)
        labels = sorted({*results.rows.filter(task=task)["label", "prediction"].unique().to_numpy().ravel()} - {None})
        if len(labels) > 60:
            continue
        side = 2.3 + 0.2 * len(labels)
        canvas, all_axes = panels(len(best), side, 0.9 * side, across=max(1, int(10.5 // side)))
        for axes, (series, name) in zip(all_axes, best["series", "name"].rows(), strict=True):
            counts = np.zeros((len(labels), len(labels)))
            for label, prediction, count in (
                results.rows_of(series).group_by("label", "prediction").len().drop_nulls().rows()
            ):
                counts[labels.index(label), labels.index(prediction)] = count
            heat(axes, 100 * counts / counts.sum(1, keepdims=True).clip(1), labels, labels, 0, 100)
            axes.set(title=name, xlabel="predicted", ylabel="true")
        caption = f"{task}: where each true label's rows went, in percent, over the target languages."
        yield Figure.of(f"{task}-confusion", caption, canvas)


def correlation_plots(points: pl.DataFrame) -> Iterator[Figure]:
    lines = points.with_columns(pl.col("accuracy") * 100).partition_by("line", maintain_order=True)[:4]
    if not lines:
        return
    canvas, all_axes = panels(len(lines) * len(FACTORS), 3.2, 2.6)
    pairs = ((line, *factor) for line in lines for factor in FACTORS.items())
    for axes, (line, factor, name) in zip(all_axes, pairs, strict=True):
        known = line.drop_nulls(factor)
        for (source,), group in known.group_by("source", maintain_order=True):
            axes.scatter(group[factor], group["accuracy"], s=16, alpha=0.8, label=source)
        trend(axes, known[factor], known["accuracy"])
        axes.set(xlabel=name, ylabel="accuracy, %", title=line["line"][0])
    canvas.legend(*all_axes[0].get_legend_handles_labels(), title="source", loc="outside right center", frameon=False)
    yield Figure.of("correlations", "Accuracy for each pair of source and target, with least-squares lines.", canvas)

    maps = [(line["line"][0], line, "accuracy") for line in lines] + [("similarity", lines[0], "sim")]
    canvas, all_axes = panels(len(maps), 3.5, 0.9 + 0.3 * lines[0]["source"].n_unique())
    for axes, (title, line, value) in zip(all_axes, maps, strict=True):
        values, rows, columns = grid_of(line, "source", "language", value)
        heat(axes, values, rows, columns, np.nanmin(values) - 5, np.nanmax(values) + 5)
        axes.set(title=title, xlabel="target", ylabel="source")
    yield Figure.of("pairs", "Accuracy in percent, and similarity, by source and target language.", canvas)
