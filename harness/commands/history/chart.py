"""One series over time, with few enough marks that a page of many stays small."""

import numpy as np
from numpy.typing import NDArray

from harness.commands.history import words
from harness.commands.history.trends import Series as Trend
from harness.report.charts.model import Axis, Chart, Guide, Role, Series

_LATEST = 30
_OLDER = 120
_ROLES: dict[str, Role] = {"bad": "bad", "good": "good", "unsure": "unsure"}


def chart(trend: Trend) -> Chart:
    shown = _thinned(trend.n)
    turns = {0, trend.n - 1, *trend.repins, *(index - 1 for index in trend.repins)}
    for point in trend.change_points:
        turns |= {point.index - 1, point.index, point.latest}
        if point.kind == "creep":
            turns |= set(np.linspace(point.index, point.latest, 12).astype(int).tolist())
    corners = sorted(turns)
    reading = "Each dot is a night and the line is the level; shading marks where it changed."
    if len(shown) < trend.n:
        reading += f" {len(shown)} of {trend.n:,} nights are drawn."
    guides = [
        Guide("x", p.earliest - 1, p.latest, _ROLES.get(words.TONES[p.status], "muted"))
        for p in trend.change_points
    ]
    label, unit = (
        (f"ratio to {trend.baseline}", "") if trend.baseline else (trend.metric, trend.unit)
    )
    return Chart(
        trend.name,
        reading + " A grey line marks a new pin." * bool(trend.repins),
        Axis("night", names=[words.short(night) for night in trend.nights]),
        Axis(label, unit),
        [
            Series("points", shown.tolist(), trend.values[shown].tolist(), "first"),
            Series("line", corners, trend.fitted[corners].tolist(), "second"),
        ],
        [*guides, *(Guide("x", index - 0.5) for index in trend.repins)],
        wide=bool(trend.change_points),
    )


def _thinned(n: int) -> NDArray[np.int_]:
    """All of the latest nights, and evenly spaced ones before them."""
    older = max(n - _LATEST, 0)
    spaced = np.linspace(0, older - 1, min(older, _OLDER)).round().astype(int)
    return np.concatenate([spaced, np.arange(older, n)])
