"""A chart as SVG paths in a square, which the page stretches to any width.

Text stays outside the square, so that it has one size on a phone and on a desk.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from harness.report.charts.model import Chart, Guide, Series
from harness.report.charts.scales import Scale, bar_width, scales_of

SIDE = 1000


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
    pen = _Pen(x, y)
    across, down = pen.xs([at for at, _ in x.ticks]), pen.ys([at for at, _ in y.ticks])
    grid = "".join(f"M{at:g} 0V{SIDE}" for at in across)
    if not chart.y.names:
        grid += "".join(f"M0 {at:g}H{SIDE}" for at in down)
    marks = [("grid", grid), *map(pen.guide, chart.guides)]
    for series in chart.series:
        marks += [(f"{kind} {series.role}", path) for kind, path in pen.series(series) if path]
    return Drawing(
        chart,
        x,
        y,
        [(100 * at / SIDE, label) for at, (_, label) in zip(across, x.ticks, strict=True)],
        [(100 * at / SIDE, label) for at, (_, label) in zip(down, y.ticks, strict=True)],
        marks,
        chart.legend(),
    )


class _Pen:
    def __init__(self, x: Scale, y: Scale) -> None:
        self._x, self._y = x, y

    def xs(self, values: ArrayLike) -> list[float]:
        return list((SIDE * self._x.share(values)).round().tolist())

    def ys(self, values: ArrayLike) -> list[float]:
        # Hundreds of named rows are closer together than a whole step.
        digits = 2 if self._y.start > self._y.end else 0
        return list((SIDE * (1 - self._y.share(values))).round(digits).tolist())

    def guide(self, guide: Guide) -> tuple[str, str]:
        ends = [guide.at, guide.at if guide.until is None else guide.until]
        if guide.axis == "x":
            (left, right), (top, bottom) = self.xs(ends), (0.0, float(SIDE))
        else:
            (left, right), (top, bottom) = (0, SIDE), self.ys(ends)
        path = _box(left, right, top, bottom)
        return f"{'guide' if guide.until is None else 'strips'} {guide.role}", path

    def series(self, series: Series) -> Iterator[tuple[str, str]]:
        kind, x, y = series.kind, np.asarray(series.x, float), np.asarray(series.y, float)
        if kind == "band":
            outline = self._pairs([*x, *x[::-1]], [*series.low, *reversed(series.high)])
            yield kind, _through(outline)
        elif kind == "bars":
            half, x, y = bar_width(series) / 2, x[y != 0], y[y != 0]
            edges = self.xs(x - half), self.xs(x + half), self.ys(0 * y), self.ys(y)
            yield kind, "".join(map(_box, *edges))
        elif kind == "strips":
            edges = self.xs(series.low), self.xs(series.high), self.ys(y - 0.5), self.ys(y + 0.5)
            yield kind, "".join(map(_box, *edges))
        elif kind in ("line", "step"):
            if kind == "step":
                x, y = x.repeat(2)[1:], y.repeat(2)[:-1]
            yield "line", _through(self._pairs(x, y))
        else:
            if kind == "intervals":
                ends = zip(self.xs(series.low), self.xs(series.high), self.ys(y), strict=True)
                yield "whiskers", "".join(f"M{a:g} {row:g}H{b:g}" for a, b, row in ends)
            shown = self._x.shows(x) & self._y.shows(y)
            yield kind, "".join(f"M{pair}h.01" for pair in self._pairs(x[shown], y[shown]))

    def _pairs(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        pairs = zip(self.xs(x), self.ys(y), strict=True)
        return [f"{a:g} {b:g}" for a, b in pairs if not math.isnan(a + b)]


def _through(pairs: list[str]) -> str:
    return "M" + " ".join(pairs) if pairs else ""


def _box(left: float, right: float, top: float, bottom: float) -> str:
    if left == right or top == bottom:
        return f"M{left:g} {top:g}L{right:g} {bottom:g}"
    return f"M{left:g} {top:g}H{right:g}V{bottom:g}H{left:g}Z"
