"""Each language's error along the line from the model of the source to the bilingual one."""

from collections.abc import Iterator

import polars as pl
from matplotlib.axes import Axes

from parc.report.drawing import DASHES, Figure, panels
from parc.report.language_names import language_name
from parc.report.results import EXTRA, ExperimentResults

MIX = f"{EXTRA}mix"
MOST_PANELS = 12


def interpolation_figures(results: ExperimentResults) -> Iterator[Figure]:
    if MIX not in results.settings:
        return
    others = [axis for axis in results.settings if axis != MIX]
    points = results.each_seed.join(results.series, on="series", maintain_order="left").drop_nulls(MIX)
    for (task,), of_task in points.group_by("task", maintain_order=True):
        lines = [line for line in of_task.partition_by(others) if line[MIX].n_unique() > 1][:MOST_PANELS]
        if not lines:
            continue
        measure = results.measure(task).name
        canvas, all_axes = panels(len(lines), 5 if len(lines) == 1 else 3.4, 3)
        for axes, line in zip(all_axes, lines, strict=True):
            _draw(axes, line)
            name = results.name(line.row(0, named=True), without=[MIX]).removeprefix("finetune-interpolated")
            axes.set(title=f"{task}{name}", xlabel="mix", ylabel=f"error (100 − {measure}), %")
        caption = (
            f"{task}: error along the line between two models' weights. At 0 is the one that was trained on the source "
            "alone, and at 1 the one that saw the target too. A band spans the seeds."
        )
        yield Figure(f"{task}-interpolation", caption, canvas)


def _draw(axes: Axes, line: pl.DataFrame) -> None:
    error = 100 * (1 - pl.col("score"))
    for number, ((language,), points) in enumerate(line.group_by("language", maintain_order=True)):
        curve = points.group_by(MIX).agg(mean=error.mean(), low=error.min(), high=error.max()).sort(MIX)
        style = {"linestyle": DASHES[number % len(DASHES)], "marker": "o", "markersize": 3}
        (drawn,) = axes.plot(curve[MIX], curve["mean"], label=language_name(str(language)), **style)  # type: ignore[arg-type]
        axes.fill_between(curve[MIX], curve["low"], curve["high"], color=drawn.get_color(), alpha=0.15, linewidth=0)
    for end in (0, 1):
        axes.axvline(end, color="grey", linewidth=0.6)
    axes.legend(frameon=False)
