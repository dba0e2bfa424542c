"""A change point in words."""

import re

from harness.commands.history.changes import ChangePoint, Status
from harness.commands.history.trends import Series
from harness.report.document import Tone
from harness.units import format_percent, format_quantity

TONES: dict[Status, Tone] = {
    "regression": "bad",
    "earlier": "unsure",
    "unconfirmed": "unsure",
    "accepted": "muted",
    "fixed": "muted",
    "small": "muted",
    "better": "good",
}
MEANINGS: dict[Status, str] = {
    "earlier": "a regression that still stands, confirmed before the recent nights",
    "unconfirmed": "looks worse, but needs more nights",
    "small": "worse by less than the margin",
}


def level(series: Series, value: float) -> str:
    return f"{value:.4g}×" if series.baseline else format_quantity(value, series.unit)


def size(series: Series, point: ChangePoint) -> str:
    if point.change is None:
        return f"0 to {level(series, point.after)}"
    return format_percent(point.change.estimate, signed=True)


def interval(point: ChangePoint) -> str:
    if point.change is None:
        return ""
    low, high = (format_percent(end, signed=True) for end in (point.change.low, point.change.high))
    return f"{low} to {high}"


def short(commit: str) -> str:
    return commit[:8] if re.fullmatch(r"[0-9a-f]{11,}", commit) else commit


def commits(point: ChangePoint) -> str:
    if not (point.good_commit and point.bad_commit):
        return ""
    if point.good_commit == point.bad_commit:
        return "no new commit"
    return f"{short(point.good_commit)}..{short(point.bad_commit)}"


def when(series: Series, point: ChangePoint) -> str:
    if point.kind == "creep":
        return f"creeping from {short(point.night)} to {short(series.nights[point.latest])}"
    return f"since {short(point.night)}"


def sentence(series: Series, point: ChangePoint) -> str:
    amount = format_percent(point.size) if point.change else size(series, point)
    against = f" against {series.baseline}" if series.baseline else ""
    return f"{series.name} is worse{against} by {amount}, {when(series, point)}."
