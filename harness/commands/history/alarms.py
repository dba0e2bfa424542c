"""Decides which confirmed regressions fail the job.

A regression is raised, as an alarm, if it was confirmed in the recent nights. It then stays raised
until it is fixed or accepted.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from harness.commands.history.alarm_file import Alarm
from harness.commands.history.changes import ChangePoint, Trend
from harness.commands.history.timelines import Timeline

_SLACK = 2  # Later data may move a step by this many nights, and it is still the same step.


def recency_test(
    line: Timeline, recent: int | None, fit: Callable[[Timeline], Trend]
) -> Callable[[ChangePoint], bool]:
    """A regression is recent if the series did not confirm it yet `recent` nights ago."""
    old = len(line.values) - (recent or len(line.values))

    @cache
    def known_before() -> list[ChangePoint]:
        return [p for p in fit(line.head(old)).change_points if p.status == "regression"]

    def is_recent(point: ChangePoint) -> bool:
        if not line.is_current or (point.latest if point.kind == "creep" else point.index) >= old:
            return line.is_current
        return not any(_overlaps(point, p.earliest, p.latest) for p in known_before())

    return is_recent


def review(
    line: Timeline,
    points: Sequence[ChangePoint],
    alarms: Sequence[Alarm],
    is_recent: Callable[[ChangePoint], bool],
    acceptance: str | None,
) -> tuple[list[ChangePoint], list[Alarm], list[Alarm]]:
    """Return the points with their final status, the alarms to keep, and the alarms that closed.

    With an `acceptance`, which is the user's note, every regression that stands is accepted.
    """
    places = {night.label: i for i, night in enumerate(line.nights)} if alarms else {}

    def covers(alarm: Alarm, point: ChangePoint) -> bool:
        if alarm.until not in places:
            return False
        first, last = places.get(alarm.since, 0), places[alarm.until]
        return _overlaps(point, first, last) and point.index < places.get(alarm.seen, last + _SLACK)

    kept = [alarm for alarm in alarms if alarm.state == "accepted"]
    raised = [alarm for alarm in alarms if alarm.state == "raised"]
    reviewed, still_open = [], set()
    for point in points:
        if point.status in ("regression", "unconfirmed"):
            own = [alarm for alarm in raised if covers(alarm, point)]
            still_open.update(own)
            accepted = [alarm for alarm in kept if covers(alarm, point)]
            if accepted and not own and _crept_since(point, accepted[-1], places) < line.margin:
                point = replace(point, status="accepted", note=accepted[-1].note)
            elif own or point.status == "regression":
                if acceptance is not None:
                    point = replace(point, status="accepted", note=acceptance)
                    kept.append(_alarm(line, point))
                elif own or is_recent(point):
                    point = replace(point, status="regression")
                    kept.append(own[0] if own else _alarm(line, point))
                else:
                    point = replace(point, status="earlier")
        reviewed.append(point)
    closed = [alarm for alarm in raised if alarm not in still_open]
    return reviewed, list(dict.fromkeys(kept)), closed


def _overlaps(point: ChangePoint, first: int, last: int) -> bool:
    return point.earliest - _SLACK <= last and first <= point.latest + _SLACK


def _crept_since(point: ChangePoint, accepted: Alarm, places: dict[str, int]) -> float:
    """Return the part of a creep's size that came after it was accepted."""
    if point.kind != "creep" or point.change is None:
        return 0.0
    nights = point.latest - places.get(accepted.seen, point.latest)
    return point.size * nights / (point.latest - point.earliest + 1)


def _alarm(line: Timeline, point: ChangePoint) -> Alarm:
    since, until, seen = (line.nights[i].label for i in (point.earliest, point.latest, -1))
    alarm = Alarm(*line.key[:3], "raised", since, until, seen, point.note)
    return replace(alarm, state="accepted") if point.status == "accepted" else alarm
