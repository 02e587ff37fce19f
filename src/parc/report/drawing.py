"""What the report's figures are drawn with."""

import io
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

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
MOST_NUMBERS = 26  # columns of a heat map that still have room for them
SHADES = 32
PIXELS_A_POINT = 4 / 3
PAGE_INCHES = 10.5  # a wider figure would be too small to read once it is shrunk to paper


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    caption: str
    canvas: Canvas

    @cached_property
    def svg(self) -> str:
        """Drawing is slow, so it waits until this figure is asked for."""
        file = io.StringIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # text stays text, and the browser draws it
            self.canvas.savefig(file, format="svg", metadata={"Date": None}, bbox_inches="tight")
        return file.getvalue()

    @property
    def pixels(self) -> tuple[int, int]:
        """Its width and height, by which the page keeps room for it."""
        _, _, width, height = map(float, self.svg.partition('viewBox="')[2].partition('"')[0].split())
        return round(width * PIXELS_A_POINT), round(height * PIXELS_A_POINT)


@dataclass(frozen=True)
class NotDrawn:
    """Stands where a figure would, so that none is missing without a word."""

    name: str
    reason: str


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


def numbered(name: str, number: int) -> str:
    """The name of one of the figures that a long one is split into, counting from 1."""
    return name if number == 1 else f"{name}-{number}"


def panels(count: int, width: float, height: float, across: int = 3) -> tuple[Canvas, list[Axes]]:
    matplotlib.rcParams.update(STYLE)  # type: ignore[arg-type]
    columns = min(count, across)
    rows = math.ceil(count / across)
    canvas = Canvas(figsize=(width * columns, height * rows), layout="constrained")
    return canvas, [canvas.add_subplot(rows, columns, at + 1) for at in range(count)]


def heat(axes: Axes, grid: HeatGrid, low: float, high: float) -> None:
    _shade(axes, (grid.values - low) / (high - low))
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
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, fontsize=8, in_layout=False)


def _shade(axes: Axes, shares: np.ndarray) -> None:
    """As vectors, with one outline for all the cells of a shade, which keeps a large map's file small."""
    shades = np.rint(shares.clip(0, 1) * SHADES)
    corners = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    for shade in np.unique(shades[shades > 0]):
        centres = np.argwhere(shades == shade)[:, ::-1]
        outline = Outline.make_compound_path_from_polys(centres[:, None] + corners)
        axes.add_artist(PathPatch(outline, facecolor=matplotlib.colormaps["Blues"](shade / SHADES), linewidth=0))
    rows, columns = shares.shape
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))


def trend(axes: Axes, x: pl.Series, y: pl.Series) -> None:
    if x.n_unique() > 1:
        ends = np.array([x.min(), x.max()])
        axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), color="grey", linewidth=1)
