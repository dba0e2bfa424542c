"""Turns a chart's series and guides into paths, so that SVG and matplotlib draw the same shapes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from harness.report.charts.model import Chart, Role, Series
from harness.stats.estimate import Floats

AREAS = ("band", "bars", "strips")  # These kinds of mark are filled.
DOTS = ("points", "intervals")  # These have a dot at each position. All other kinds are lines.


class Mark(NamedTuple):
    """`x` and `y` are in the data's units, with a row for each path. `kind` is its CSS class."""

    kind: str
    role: Role
    x: Floats
    y: Floats
    series: Series | None = None


def marks_of(chart: Chart) -> Iterator[Mark]:
    """Give the marks in drawing order. A guide is endless, and is cut off at the chart's edges."""
    for guide in chart.guides:
        along, across = _rows(-np.inf, np.inf), _rows(guide.at, guide.at)
        if guide.until is not None:
            across, along = _boxes(guide.at, guide.until, -np.inf, np.inf)
        x, y = (across, along) if guide.axis == "x" else (along, across)
        yield Mark("guide" if guide.until is None else "strips", guide.role, x, y)
    for series in chart.series:
        if series.kind == "intervals":
            ends = _rows(series.low, series.high), _rows(series.y, series.y)
            yield Mark("whiskers", series.role, *ends)
        kind = "line" if series.kind == "step" else series.kind
        yield Mark(kind, series.role, *np.atleast_2d(*_paths(series)), series)


def _paths(series: Series) -> tuple[Floats, Floats]:
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    if series.kind == "band":
        return np.append(x, x[::-1]), np.append(series.low, series.high[::-1])
    if series.kind == "bars":
        half = np.diff(np.sort(x)).min() / 2 if len(x) > 1 else 0.5
        return _boxes(x[y != 0] - half, x[y != 0] + half, 0, y[y != 0])
    if series.kind == "strips":
        return _boxes(series.low, series.high, y - 0.5, y + 0.5)
    return (x.repeat(2)[1:], y.repeat(2)[:-1]) if series.kind == "step" else (x, y)


def _boxes(
    left: ArrayLike, right: ArrayLike, bottom: ArrayLike, top: ArrayLike
) -> tuple[Floats, Floats]:
    return _rows(left, right, right, left), _rows(bottom, bottom, top, top)


def _rows(*corners: ArrayLike) -> Floats:
    return np.column_stack(np.broadcast_arrays(*corners)).astype(float)
