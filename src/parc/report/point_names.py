"""Names for a plot's points and lines, placed so that none is printed over another.

Places are in typographic points, in a panel that is taken to be no larger than any that the report draws.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

PANEL = np.array([175, 125])
SIZE = 7  # of the type
STYLE: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": SIZE, "in_layout": False}
LETTER = 0.65 * SIZE
DOT = 2  # a point's radius
GAP = 1.5  # between a point and its name
DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
MOST_NAMED = 60
NAMES_NOTE = "A point has its target language's code where there is room. Terms names the codes."


def name_points(axes: Axes, points: pl.DataFrame) -> None:
    """`points` has a name, x and y. Those farthest from the middle choose first, as they are the ones asked about."""
    if points.is_empty():
        return
    names = points[:, 0].to_list()
    positions = points[:, 1:].to_numpy()
    limits = np.array([axes.get_xlim(), axes.get_ylim()]).T
    places = (positions - limits[0]) / (limits[1] - limits[0]) * PANEL
    taken = [Bbox([place - DOT, place + DOT]) for place in places]
    outermost_first = np.argsort(-np.linalg.norm(places - places.mean(0), axis=1))
    for at in outermost_first[:MOST_NAMED]:
        half = np.array([LETTER * len(names[at]), SIZE + 1]) / 2
        for offset in DIRECTIONS * (half + DOT + GAP):
            box = Bbox([places[at] + offset - half, places[at] + offset + half])
            if box.x0 >= 0 and box.y0 >= 0 and not box.count_overlaps(taken):
                taken.append(box)
                axes.annotate(names[at], positions[at], offset, textcoords="offset points", **STYLE)
                break


def name_line_ends(axes: Axes, x: float, ends: Sequence[float], names: Sequence[str]) -> None:
    """In a column at the right, each with a thread to its line. `ends` are in ascending order."""
    low, high = axes.get_ylim()
    step = (SIZE + 1) / PANEL[1]
    heights = (np.array(ends) - low) / (high - low)
    steps = step * np.arange(len(heights))
    # Each is pushed up by those below it, and then all are pressed down to fit under the top.
    heights = np.minimum(np.maximum.accumulate(heights - steps), 1 - steps[-1]) + steps
    thread = {"arrowstyle": "-", "color": "lightgrey", "linewidth": 0.5, "relpos": (0, 0.5)}
    for name, end, height in zip(names, ends, heights, strict=True):
        axes.annotate(
            name, (x, end), (1.03, height), textcoords="axes fraction", va="center", fontsize=SIZE, arrowprops=thread
        )
