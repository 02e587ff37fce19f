"""The figures of scores against language similarity and Wikipedia size."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched, product
from textwrap import fill

import polars as pl
from matplotlib.figure import Figure as Canvas

from parc.datasets.languages import canonical_code
from parc.report.drawing import Figure, HeatGrid, heat, numbered, panels, trend
from parc.report.language_names import language_name
from parc.report.languages import FACTORS
from parc.report.point_names import NAMES_NOTE, name_points
from parc.report.results import capitalised

LINES_A_FIGURE = 4
MOST_LINES = 12
TITLE_WIDTH = 40  # characters


def language_figures(points: pl.DataFrame, measure: str) -> Iterator[Figure]:
    """Lines with several sources come first, as they have the most points."""
    lines = points.with_columns(pl.col("score") * 100).partition_by("line", maintain_order=True)
    if not lines:
        return
    drawn = sorted(lines, key=len, reverse=True)[:MOST_LINES]
    rest = ""
    if len(lines) > len(drawn):
        rest = f" Only {len(drawn)} of the {len(lines)} settings are drawn. The correlations table has all."
    caption = f"{capitalised(measure)} for each pair of source and target, with least-squares lines. {NAMES_NOTE}{rest}"
    for number, batch in enumerate(batched(drawn, LINES_A_FIGURE, strict=False), 1):
        yield Figure(numbered("correlations", number), caption, _scatter_plots(batch, measure))
    caption = (
        f"{capitalised(measure)} in percent, and similarity, by source and target. Each panel has its own shades.{rest}"
    )
    yield Figure("pairs", caption, _heat_maps(drawn))


def _scatter_plots(lines: Sequence[pl.DataFrame], measure: str) -> Canvas:
    sources = pl.concat(lines)["source"].unique(maintain_order=True).to_list()
    canvas, all_axes = panels(len(lines) * len(FACTORS), 3.3, 2.8)
    keys = {}
    for axes, (line, factor) in zip(all_axes, product(lines, FACTORS), strict=True):
        known = line.drop_nulls(factor)
        for (source,), group in known.group_by("source", maintain_order=True):
            colour = f"C{sources.index(source)}"
            keys[language_name(str(source))] = axes.scatter(group[factor], group["score"], s=14, alpha=0.8, c=colour)
        trend(axes, known[factor], known["score"])
        name_points(axes, known.select(pl.col("language").map_elements(canonical_code, pl.String), factor, "score"))
        axes.set(xlabel=FACTORS[factor], ylabel=f"{measure}, %", title=fill(line["line"][0], TITLE_WIDTH))
    canvas.legend(keys.values(), keys, title="source", loc="outside lower center", ncols=6, frameon=False)
    return canvas


def _heat_maps(lines: Sequence[pl.DataFrame]) -> Canvas:
    grids = {line["line"][0]: HeatGrid.of(line, "source", "language", "score") for line in lines}
    grids["similarity"] = HeatGrid.of(pl.concat(lines), "source", "language", "sim")
    canvas, all_axes = panels(len(grids), 3.5, 1.4 + 0.25 * len(grids["similarity"].rows))
    for axes, (title, grid) in zip(all_axes, grids.items(), strict=True):
        named = replace(grid, rows=list(map(language_name, grid.rows)), columns=list(map(language_name, grid.columns)))
        heat(axes, named, *grid.padded_range)
        axes.set(title=fill(title, TITLE_WIDTH), xlabel="target", ylabel="source")
    return canvas
