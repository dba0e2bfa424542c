"""Works out a chart's ranges and ticks, which are the same wherever it is drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from harness.report.charts.marks import marks_of
from harness.report.charts.model import Axis, Chart
from harness.report.plain import one_line
from harness.stats.estimate import Floats
from harness.units import base_unit, format_quantity

LARGEST = 1e300  # Ranges of such values still have a finite width.
_SMALLEST = 1e-290  # A narrower range would have tick steps that underflow.
_PADDING = 0.04  # This share of the range keeps the outermost dots clear of the frame.
_LABEL_ROOM = 40  # Characters that fit side by side under a narrow chart.
_LONGEST_NAME = 16  # A date with its time of day just fits.


@dataclass(frozen=True)
class Scale:
    """`start` is the value at the left or the bottom."""

    start: float
    end: float
    ticks: Sequence[tuple[float, str]]
    title: str

    def clip(self, values: ArrayLike) -> Floats:
        low, high = sorted((self.start, self.end))
        return np.asarray(values, float).clip(low, high)

    def shows(self, values: ArrayLike) -> np.ndarray:
        return np.asarray(self.clip(values) == np.asarray(values, float))

    def share(self, values: ArrayLike) -> Floats:
        """Map the start to 0 and the end to 1. What lies beyond is moved to the edge."""
        return (self.clip(values) - self.start) / (self.end - self.start)


def scales_of(chart: Chart) -> tuple[Scale, Scale]:
    marks = list(marks_of(chart))
    xs = [value for mark in marks for value in mark.x.flat]
    ys = [value for mark in marks for value in mark.y.flat]
    x = _named_columns(chart.x) if chart.x.names else _numeric(chart.x, xs)
    if names := chart.y.names:
        return x, Scale(len(names) - 0.5, -0.5, list(enumerate(map(one_line, names))), "")
    standing = any(series.kind == "bars" for series in chart.series)
    return x, _numeric(chart.y, ys, from_zero=standing)


def _named_columns(axis: Axis) -> Scale:
    names = [_shortened(one_line(name)) for name in axis.names]
    fitting = max(2, _LABEL_ROOM // (max(map(len, names)) + 2))
    stride = math.ceil(len(names) / fitting)
    ticks = list(enumerate(names))[stride // 2 :: stride]
    return Scale(-0.5, len(names) - 0.5, ticks, one_line(axis.label))


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _numeric(axis: Axis, values: Sequence[float], *, from_zero: bool = False) -> Scale:
    finite = [float(value) for value in axis.limits or values if math.isfinite(value)] or [0.0]
    low, high = (min(max(end, -LARGEST), LARGEST) for end in (min(finite), max(finite)))
    size = max(abs(low), abs(high))
    if high - low <= max(size * 1e-9, _SMALLEST):
        room = size / 100 if size > _SMALLEST else 0.01 if axis.unit else 1.0
    else:
        room = 0.0 if axis.limits else _PADDING * (high - low)
    low, high = low - room * (not from_zero or low < 0), high + room
    factor, unit = _display_unit(axis.unit, max(abs(low), abs(high)))
    counts = not axis.unit and factor == 1 and all(value.is_integer() for value in finite)
    ticks = _ticks(low / factor, high / factor, 1.0 if counts and not axis.limits else 0.0)
    if axis.unit == "%":
        ticks = [(at, "+" * (low < -room and at > 0) + label + "%") for at, label in ticks]
    title = f"{axis.label} ({unit})" if axis.label and unit else axis.label or unit
    return Scale(low, high, [(at * factor, label) for at, label in ticks], one_line(title))


def _display_unit(unit: str, size: float) -> tuple[float, str]:
    """Return what one step of the tick labels stands for, and its name."""
    factor, name = 0.01, ""
    if unit != "%":
        name = format_quantity(size, unit).partition(" ")[2]
        factor = base_unit(name)[0] if name != unit else 1.0
    if not 1e-3 <= size / factor < 1e6:
        power = 3 * math.floor(math.log10(size / factor) / 3)
        return factor * 10.0**power, f"×1e{power} {name}".strip()
    return factor, name


def _ticks(low: float, high: float, least_step: float) -> list[tuple[float, str]]:
    """Choose the finest round values whose labels fit."""
    power = math.floor(math.log10((high - low) / 7))
    for multiple in (1, 2, 5, 10, 20, 50):
        step = max(multiple * 10.0**power, least_step)
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        steps = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        ticks = [(i * step, f"{i * step:,.{decimals}f}".replace("-", "−")) for i in steps]
        if len(ticks) <= 7 and sum(len(label) + 3 for _, label in ticks) <= _LABEL_ROOM:
            break
    return ticks
