"""Draws a chart as SVG paths in a square, which the page stretches to any width.

Text stays outside the square, so that it has one size on a phone and on a desk.
"""

from dataclasses import dataclass

import numpy as np

from harness.report.charts.marks import AREAS, DOTS, Mark, marks_of
from harness.report.charts.model import Chart, Series
from harness.report.charts.scales import Scale, scales_of

SIDE = 1000  # Whole coordinates are then as fine as a screen's pixels, and keep the page small.


@dataclass(frozen=True)
class Drawing:
    """`marks` are CSS classes and path data. Ticks are in percent from the left, or the top."""

    chart: Chart
    x: Scale
    y: Scale
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    marks: list[tuple[str, str]]
    legend: list[Series]


def draw(chart: Chart) -> Drawing:
    x, y = scales_of(chart)
    x_ticks = [(round(100 * float(x.share(at)), 1), label) for at, label in x.ticks]
    y_ticks = [(round(100 - 100 * float(y.share(at)), 1), label) for at, label in y.ticks]
    grid = "".join(f"M{at * SIDE / 100:g} 0V{SIDE}" for at, _ in x_ticks)
    if not chart.y.names:
        grid += "".join(f"M0 {at * SIDE / 100:g}H{SIDE}" for at, _ in y_ticks)
    marks = [(f"{mark.kind} {mark.role}", _path(mark, x, y)) for mark in marks_of(chart)]
    return Drawing(chart, x, y, x_ticks, y_ticks, [("grid", grid), *marks], chart.legend())


def _path(mark: Mark, x: Scale, y: Scale) -> str:
    # Hundreds of named rows are closer together than a whole step.
    digits = 2 if y.start > y.end else 0
    across, down = (SIDE * x.share(mark.x)).round(), (SIDE * (1 - y.share(mark.y))).round(digits)
    shown = x.shows(mark.x) & y.shows(mark.y) if mark.kind in DOTS else ~np.isnan(across + down)
    path = ""
    for corners, kept in zip(np.dstack([across, down]), shown, strict=True):
        pairs = [f"{a:g} {b:g}" for a, b in corners[kept].tolist()]
        if mark.kind in DOTS:
            path += "".join(f"M{pair}h.01" for pair in pairs)
        elif pairs:
            path += "M" + " ".join(pairs) + "Z" * (mark.kind in AREAS)
    return path
