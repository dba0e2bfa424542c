"""Puts a change point into words."""

import re

from harness.commands.history.changes import ChangePoint, Status, Trend
from harness.commands.history.outages import Outage
from harness.report.document import Tone
from harness.report.phrases import plural
from harness.units import format_percent, format_quantity

TONES: dict[Status, Tone] = {
    "regression": "bad",
    "earlier": "unsure",
    "unconfirmed": "unsure",
    "host": "unsure",
    "drift": "unsure",
    "accepted": "muted",
    "fixed": "muted",
    "small": "muted",
    "better": "good",
}
MEANINGS: dict[Status, str] = {
    "earlier": "a regression that still stands, confirmed before the recent nights",
    "unconfirmed": "looks worse, but needs more nights",
    "host": "came with a change of machine; a pinned baseline would tell if the code did it",
    "drift": "worse, but this series wanders as much by itself; a pinned baseline would tell",
    "small": "worse, but by less than the margin, which is the smallest change that matters",
}


def level(series: Trend, value: float) -> str:
    return f"{value:.4g}×" if series.baseline else format_quantity(value, series.unit)


def size(series: Trend, point: ChangePoint) -> str:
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


def commits(point: ChangePoint | Outage) -> str:
    if not (point.good_commit and point.bad_commit):
        return ""
    if point.good_commit == point.bad_commit:
        return "no new commit"
    return f"{short(point.good_commit)}..{short(point.bad_commit)}"


def when(series: Trend, point: ChangePoint) -> str:
    if point.kind == "creep":
        return f"creeping from {short(point.night)} to {short(series.nights[point.latest])}"
    return f"since {short(point.night)}"


def sentence(series: Trend, point: ChangePoint) -> str:
    amount = format_percent(point.size) if point.change else size(series, point)
    against = f" against {series.baseline}" if series.baseline else ""
    return f"{series.name} is worse{against} by {amount}, {when(series, point)}."


def outage(each: Outage) -> str:
    what = "has failed" if each.kind == "failing" else "has not been measured"
    reason = f": {each.reason.rstrip('.')}" if each.reason else ""
    return f"{each.name} {what} since {short(each.night)} ({plural(each.nights, 'night')}){reason}."


def standing(series: Trend, out: Outage | None) -> tuple[str, Tone]:
    """Return the most urgent word for the series, and its tone."""
    if out:
        return out.kind, TONES[out.status]
    statuses = {point.status for point in series.change_points}
    statuses |= {"unconfirmed"} if series.ends_worse else set()
    return next(((status, TONES[status]) for status in TONES if status in statuses), ("", "muted"))
