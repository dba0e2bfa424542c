"""Draws one series over time, with few enough marks that a page of many stays small."""

import numpy as np

from harness.commands.history import words
from harness.commands.history.changes import Trend
from harness.report.charts.model import Axis, Chart, Guide, Role, Series
from harness.stats.classical.checks import evenly_spaced

# Every night of the last month is drawn. With the older ones, they make a chart's 150 points.
_LATEST = 30
_OLDER = 120
_ROLES: dict[str, Role] = {"bad": "bad", "good": "good", "unsure": "unsure"}


def chart(trend: Trend) -> Chart:
    older = max(trend.n - _LATEST, 0)
    shown = np.append(evenly_spaced(older, _OLDER), np.arange(older, trend.n))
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
    edited = "baseline" if trend.baseline else "benchmark"
    return Chart(
        trend.name,
        reading + f" A grey line marks a new version of the {edited}." * bool(trend.repins),
        Axis("night", names=[words.short(night) for night in trend.nights]),
        Axis(f"ratio to {trend.baseline}") if trend.baseline else Axis(trend.metric, trend.unit),
        [
            Series("points", shown.tolist(), trend.values[shown].tolist(), "first"),
            Series("line", corners, trend.fitted[corners].tolist(), "second"),
        ],
        [*guides, *(Guide("x", index - 0.5) for index in trend.repins)],
        wide=bool(trend.change_points),
    )
