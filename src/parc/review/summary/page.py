"""A summary as one page, which needs no script and no other file. Its plots are SVG, so they scale and print."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from parc.review.summary import wording
from parc.review.summary.figures import Breakdown, Summary
from parc.review.summary.sampling import Estimates
from parc.review.summary.table import group_names
from parc.review.summary.threshold import Triage

MOST_GROUPS = 60  # of a column, that get a plot
MOST_LABELS = 15  # in a group's plot
AXES = (5, 10, 20, 40, 60, 80, 100)  # percentages at which an axis may end


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    interval: tuple[float, float] | None = None
    counted: float | None = None  # before the correction


@dataclass(frozen=True)
class Panel:
    name: str
    rows: float
    checked: float
    bars: list[Bar]
    accuracy: Bar | None


@dataclass(frozen=True)
class Section:
    """Plots on one scale."""

    column: str | None
    panels: list[Panel]
    axis: float  # where it ends
    more_groups: int  # that there is no room for
    more_labels: int

    @property
    def accuracies(self) -> list[Bar]:
        return [panel.accuracy for panel in self.panels if panel.accuracy]


@dataclass(frozen=True)
class Curve:
    """Accuracy against the share of rows that a threshold sets aside. Places are percentages from the top left."""

    points: list[tuple[float, float]]
    ticks: dict[int, float]  # each accuracy's height
    target: float
    threshold: float | None


def write_page(path: Path, summary: Summary, name: str) -> None:
    """`name` is the labelled file's."""
    labels = summary.labels_by_share
    loader = FileSystemLoader(Path(__file__).with_name("assets"))
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    page = jinja.get_template("page.html").render(
        name=name,
        today=date.today().isoformat(),
        summary=summary,
        wording=wording,
        whole=_section(summary, summary.whole, labels),
        sections=[_section(summary, breakdown, labels[:MOST_LABELS]) for breakdown in summary.by_column],
        curve=_curve(summary.triage, summary.whole.rows[0]) if summary.triage else None,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _section(summary: Summary, breakdown: Breakdown, labels: np.ndarray) -> Section:
    names = group_names(breakdown)
    shown = np.sort(np.argsort(-breakdown.rows, kind="stable")[:MOST_GROUPS])
    plain = breakdown.plain_shares

    def bar(group: int, label: int) -> Bar:
        name = summary.labels[label]
        if breakdown.shares is None:
            return Bar(name, plain[group, label])
        interval = _interval(breakdown.shares, group, label) if breakdown.checked[group] else None
        return Bar(name, breakdown.shares.value[group, label], interval, plain[group, label])

    def accuracy(group: int) -> Bar | None:
        found = breakdown.accuracy
        if found is None or np.isnan(found.value[group, 0]):
            return None
        return Bar(names[group], found.value[group, 0], _interval(found, group, 0))

    panels = [
        Panel(names[at], breakdown.rows[at], breakdown.checked[at], [bar(at, label) for label in labels], accuracy(at))
        for at in shown
    ]
    ends = [end for panel in panels for one in panel.bars for end in (one.value, one.counted, *(one.interval or ()))]
    longest = max(filter(None, ends), default=0)
    axis = next((end for end in AXES if end >= 100 * longest), AXES[-1]) / 100
    return Section(breakdown.column, panels, axis, len(names) - len(shown), len(summary.labels) - len(labels))


def _interval(estimates: Estimates, group: int, label: int) -> tuple[float, float]:
    return estimates.low[group, label], estimates.high[group, label]


def _curve(triage: Triage, rows: float) -> Curve | None:
    is_known = ~np.isnan(triage.accuracy)
    points = np.unique(np.column_stack([triage.under / rows, triage.accuracy])[is_known], axis=0)
    if len(points) < 2:
        return None
    lowest = min(points[:, 1].min(), triage.target)
    step = 10 if lowest > 0.5 else 20
    bottom = max(0, int(100 * lowest - 1) // step * step)

    def height(accuracy: float) -> float:
        return round(100 * (100 - 100 * accuracy) / (100 - bottom), 2)

    cut = triage.safe
    return Curve(
        points=[(round(100 * share, 2), height(accuracy)) for share, accuracy in points.tolist()],
        ticks={tick: height(tick / 100) for tick in range(bottom, 101, step)},
        target=height(triage.target),
        threshold=round(100 * cut.under / rows, 2) if cut and cut.under else None,
    )
