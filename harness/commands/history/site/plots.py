"""Prepares what the site draws: a small outline of each series, and the data of its full chart."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from harness.commands.history import words
from harness.commands.history.changes import Trend
from harness.commands.history.dates import parse_date
from harness.commands.history.nights import Key, Night
from harness.report.plain import one_line
from harness.stats.classical.checks import evenly_spaced
from harness.units import base_unit, format_quantity

WIDTH, HEIGHT = 240, 44  # Of an outline, in its own units.
_OUTLINE_POINTS = 80  # One every three units, which keeps 200 outlines under 200 kB.
_LAST_NIGHTS = 5  # These are always drawn, since a new step has only them.


def outline(trend: Trend) -> str:
    """Return the points of an SVG line. A flat series stays flat: the height is four margins."""
    latest = np.arange(max(trend.n - _LAST_NIGHTS, 0), trend.n)
    shown = np.union1d(evenly_spaced(trend.n, _OUTLINE_POINTS), latest)
    values = trend.values[shown] / (np.abs(trend.values).max() or 1)
    span = max(float(np.ptp(values)), 4 * trend.margin * abs(float(np.median(values)))) or 1.0
    ys = HEIGHT * (0.5 - (values - (values.max() + values.min()) / 2) / span)
    xs = WIDTH * shown / max(trend.n - 1, 1)
    return " ".join(f"{x:.0f},{y:.1f}" for x, y in zip(xs, ys, strict=True))


def chart_data(trend: Trend) -> dict[str, Any]:
    """There is a panel for the ratio, if that is what is followed, and one for the values."""
    nights, key = trend.line.nights, trend.line.source_key
    own = [night.values[key] for night in nights]
    # The unit that the report would print, such as `ms`.
    unit = format_quantity(float(np.median(np.abs(own))), trend.unit).partition(" ")[2]
    factor = base_unit(unit)[0] if unit != trend.unit else 1.0
    traces = [_trace(trend.variant or trend.metric, nights, key, factor)]
    if trend.baseline:
        traces.append(_trace(trend.baseline, nights, key._replace(variant=trend.baseline), factor))
    panels: list[dict[str, Any]] = [
        {
            "title": one_line(f"{trend.metric} ({unit})" if unit else trend.metric),
            "unit": f" {one_line(unit)}".rstrip(),
            "traces": traces,
        }
    ]
    if trend.baseline:
        ratio: dict[str, Any] = {"name": "ratio", "values": _numbers(trend.values.tolist())}
        for end in ("estimate", "low", "high"):
            ratio[end] = _numbers(each and each[end] for each in trend.intervals)
        title = one_line(f"ratio to {trend.baseline}")
        panels.insert(0, {"title": title, "unit": "×", "traces": [ratio]})
    return {
        "panels": panels,
        "level": _numbers(trend.fitted.tolist(), 1.0 if trend.baseline else factor),
        "times": _times(nights),
        "repins": list(trend.repins),
        "changes": [[p.earliest, p.latest, words.TONES[p.status]] for p in trend.change_points],
    }


def _trace(name: str, nights: Sequence[Night], key: Key, factor: float) -> dict[str, Any]:
    values = _numbers((night.values.get(key) for night in nights), factor)
    ranges = [night.ranges.get(key) for night in nights]
    ends = {"low": 0, "high": 1} if any(ranges) else {}
    return {"name": one_line(name), "values": values} | {
        end: _numbers((each and each[i] for each in ranges), factor) for end, i in ends.items()
    }


def _numbers(values: Iterable[Any], factor: float = 1.0) -> list[float | None]:
    scaled = (math.nan if value is None else value / factor for value in values)
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in scaled]


def _times(nights: Sequence[Night]) -> list[Any]:
    """Return dates if each night has one of its own, and otherwise the nights' numbers."""
    times = [_time_in(night.label) for night in nights]
    is_dated = all(times) and len(set(times)) == len(times) and times == sorted(times)
    return times if is_dated else list(range(1, len(nights) + 1))


@lru_cache(maxsize=2**15)  # Every series asks about the same nights.
def _time_in(label: str) -> str:
    date = parse_date(label)
    return date.isoformat(" ", "seconds") if date else ""
