"""Scores against how many checked rows, or sentence pairs, a method was given."""

import math
from collections.abc import Iterator

import polars as pl
from matplotlib.axes import Axes

from parc.report.drawing import COLOURS, Figure, panels
from parc.report.language_names import language_name
from parc.report.point_names import name_line_ends
from parc.report.results import ExperimentResults

UNITS = {"shots": "checked rows", "pairs": "sentence pairs"}
WITHOUT_BITEXT = {"bitext": "none", "both": "dictionary"}  # the same help, at 0 pairs
WHOLE_BITEXT = math.inf
LONGEST_TITLE = 40  # characters on one line of a panel
MOST_CURVES = 12
MOST_NAMED = 14  # lines in a panel


def learning_curves(results: ExperimentResults) -> Iterator[Figure]:
    for (task,), cells in results.cells.group_by("task", maintain_order=True):
        for axis, points in {"shots": _by_shots(cells), "pairs": _by_pairs(cells)}.items():
            if curves := _curves(results, points, axis):
                yield _figure(str(task), axis, curves, results.measure(task).name)


def _by_shots(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.drop_nulls("shots").with_columns(amount=pl.col("shots").cast(pl.Float64))


def _by_pairs(cells: pl.DataFrame) -> pl.DataFrame:
    adapt = pl.col("adapt")
    amount = pl.col("pairs").cast(pl.Float64).fill_null(WHOLE_BITEXT)
    points = [cells.filter(adapt.is_in(list(WITHOUT_BITEXT))).with_columns(amount=amount)]
    for with_bitext, without in WITHOUT_BITEXT.items():
        points.append(cells.filter(adapt == without).with_columns(adapt=pl.lit(with_bitext), amount=pl.lit(0.0)))
    return pl.concat(points)


def _curves(results: ExperimentResults, points: pl.DataFrame, axis: str) -> dict[str, pl.DataFrame]:
    """By name, with only the languages that have every point, so that the means compare."""
    curves = {}
    others = [setting for setting in results.settings if setting != axis]
    amount = pl.col("amount")
    for line in points.partition_by("method", *others, maintain_order=True):
        complete = line.filter(amount.n_unique().over("language") == amount.n_unique())
        has_a_count = not complete.filter(amount > 0, amount < WHOLE_BITEXT).is_empty()
        if has_a_count and complete["amount"].n_unique() > 1:
            curves[results.name(line.row(0, named=True), without=[axis])] = complete
    return curves


def _figure(task: str, axis: str, curves: dict[str, pl.DataFrame], measure: str) -> Figure:
    shown = list(curves.items())[:MOST_CURVES]
    canvas, all_axes = panels(len(shown), 5.6 if len(shown) == 1 else 4.4, 3.1, across=2)
    for axes, (name, curve) in zip(all_axes, shown, strict=True):
        if axes is not all_axes[0]:
            axes.sharey(all_axes[0])
        _draw(axes, curve)
        count = curve["language"].n_unique()
        languages = "1 language" if count == 1 else f"{count} languages"
        name = f"{task}: {name}"
        title = name.replace(", ", ",\n", 1) if len(name) > LONGEST_TITLE else name
        axes.set(title=title, xlabel=UNITS[axis], ylabel=f"{measure}, %, in {languages}")
    for axes, (_, curve) in zip(all_axes, shown, strict=True):  # only now is their shared scale known
        _name_languages(axes, curve)
    caption = (
        f"{task}: {measure} against the number of {UNITS[axis]}, averaged over any seeds. The bold line is the mean, "
        "and each faint one is a language. The steps are evenly spaced, not to scale."
    )
    if any(curve["language"].n_unique() > MOST_NAMED for _, curve in shown):
        caption += f" Of many languages, only the {MOST_NAMED // 2} that end highest and lowest are named."
    if len(curves) > len(shown):
        caption += f" These are the first {len(shown)} of {len(curves)} curves."
    return Figure(f"{task}-{axis}", caption, canvas)


def _draw(axes: Axes, curve: pl.DataFrame) -> None:
    table = curve.sort("amount").pivot("language", index="amount", values="score", aggregate_function="mean")
    scores = 100 * table.drop("amount").to_numpy()  # [amounts, languages]
    means = scores.mean(1)
    colour = COLOURS.get(curve["method"][0], "black")
    opacity = min(0.4, 1.5 / math.sqrt(scores.shape[1]))  # 200 lines must not hide their mean
    axes.plot(scores, color="grey", linewidth=0.7, alpha=opacity)
    axes.plot(means, color=colour, linewidth=2, marker="o", markersize=4)
    for step, mean in enumerate(means):
        axes.annotate(f"{mean:.1f}", (step, mean), (0, 6), textcoords="offset points", ha="center", color=colour)
    ticks = ["all" if amount == WHOLE_BITEXT else f"{amount:,.0f}" for amount in table["amount"]]
    axes.set_xticks(range(len(ticks)), ticks)
    axes.margins(0.08)


def _name_languages(axes: Axes, curve: pl.DataFrame) -> None:
    ends = curve.filter(pl.col("amount") == pl.col("amount").max()).sort("score")
    if len(ends) > MOST_NAMED:
        ends = pl.concat([ends.head(MOST_NAMED // 2), ends.tail(MOST_NAMED // 2)])
    names = list(map(language_name, ends["language"]))
    name_line_ends(axes, curve["amount"].n_unique() - 1, (100 * ends["score"]).to_list(), names)
