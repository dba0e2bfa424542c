"""Decides which confirmed regressions and which outages fail the job.

A regression is raised, as an alarm, if it was confirmed in the recent nights. It then stays raised
until it is fixed or accepted.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from harness.commands.history.alarm_file import Alarm
from harness.commands.history.changes import ChangePoint, Trend, lasting_step
from harness.commands.history.nights import Night
from harness.commands.history.outages import Outage
from harness.commands.history.timelines import Timeline

_SLACK = 2  # Later data may move a step by this many nights, and it is still the same step.
# Trouble that goes on, such as an outage, is news for a month, even to someone's first look.
_LASTING = 30
_DOUBTFUL = ("unconfirmed", "drift", "host")  # These raise nothing, and close nothing either.


class Review(NamedTuple):
    """`kept` are the alarms to store, and `closed` the raised ones that no longer stand."""

    kept: list[Alarm]
    closed: list[Alarm]


def recency_test(
    line: Timeline, recent: int | None, fit: Callable[[Timeline], Trend]
) -> Callable[[ChangePoint], bool]:
    """A regression is recent if the series did not confirm it yet `recent` nights ago."""
    old = len(line.values) - (recent or len(line.values))

    @cache
    def known_before() -> list[ChangePoint]:
        return [p for p in fit(line.head(old)).change_points if p.status == "regression"]

    def is_recent(point: ChangePoint) -> bool:
        last = point.latest + min(point.pause, _LASTING) if point.kind == "creep" else point.index
        if not line.is_current or last >= old or (not point.index and len(line.values) <= _LASTING):
            return line.is_current
        return not any(_overlaps(point, p.earliest, p.latest) for p in known_before())

    return is_recent


def review(
    trend: Trend,
    alarms: Sequence[Alarm],
    is_recent: Callable[[ChangePoint], bool],
    acceptance: str | None,
    level: float,
) -> tuple[list[ChangePoint], Review]:
    """Return the points with their final status, and what becomes of the series' alarms.

    With an `acceptance`, which is the user's note, every regression that stands is accepted.
    """
    line, places = trend.line, _places(trend) if alarms else {}
    kept = [alarm for alarm in alarms if alarm.state == "accepted"]
    raised = [alarm for alarm in alarms if alarm.state == "raised"]
    dormant = [alarm for alarm in alarms if alarm.state == "closed" and alarm.until in places]
    reviewed, still_open = [], set()
    for point in _with_lasting(trend, raised, places, level):
        if point.status in ("regression", *_DOUBTFUL) and point.is_worse(trend.better):
            own = [alarm for alarm in raised if _covers(alarm, point, places)]
            covering = (alarm for alarm in kept if _covers(alarm, point, places))
            accepted = [alarm for alarm in covering if alarm.state == "accepted"]
            if point.status == "regression" and not accepted:
                own += [alarm for alarm in dormant if _covers(alarm, point, places)]
            still_open.update(own)
            if known := own or accepted:
                point = replace(point, culprits=known[0].culprits, finding=known[0].finding)
            seen = max((places.get(alarm.seen, trend.n) for alarm in accepted), default=0)
            if accepted and not own and _crept_since(trend, point, seen) < line.margin:
                point = replace(point, status="accepted", note=accepted[-1].note)
            elif own or point.status == "regression":
                if acceptance is not None:
                    point = replace(point, status="accepted", note=acceptance)
                    kept.append(_alarm(line, point))
                elif own or is_recent(point):
                    point = point if own else replace(point, culprits=(), finding="")
                    point = replace(point, status="regression")
                    kept.append(replace(own[0], state="raised") if own else _alarm(line, point))
                else:
                    point = replace(point, status="earlier")
        reviewed.append(point)
    closed = [alarm for alarm in raised if alarm not in still_open]
    ended = (alarm for alarm in (*dormant, *closed) if alarm not in still_open)
    kept += [replace(alarm, state="closed") for alarm in ended if alarm.until in places]
    return reviewed, Review(list(dict.fromkeys(kept)), closed)


def _with_lasting(
    trend: Trend, raised: Sequence[Alarm], places: dict[str, int], level: float
) -> list[ChangePoint]:
    """Add a point for each alarm that tonight's fit has lost, though the series is still worse."""
    points = list(trend.change_points)
    for alarm in (each for each in raised if {each.since, each.until} <= places.keys()):
        own = (p for p in points if _covers(alarm, p, places) and p.is_worse(trend.better))
        if all(point.status == "small" for point in own):
            since, until = places[alarm.since], places[alarm.until]
            lasting = lasting_step(trend, since, until, places.get(alarm.seen, until), level)
            points += [lasting] if lasting else []
    return sorted(points, key=lambda point: point.index)


def review_outage(
    outage: Outage | None,
    nights: Sequence[Night],
    alarms: Sequence[Alarm],
    recent: int | None,
    acceptance: str | None,
) -> tuple[Outage | None, Review]:
    """Do the same for a series' outage. Its alarms go with it, so that the next one is raised."""
    during = {night.label for night in nights[-outage.nights :]} if outage else set()
    own = [alarm for alarm in alarms if during & {alarm.since, alarm.seen}]
    if outage is None:
        return None, Review([], [alarm for alarm in alarms if alarm.state == "raised"])
    if accepted := [alarm for alarm in own if alarm.state == "accepted"]:
        return replace(outage, status="accepted", note=accepted[0].note), Review(accepted, [])
    since, identity = outage.night, (outage.benchmark, outage.variant, outage.metric)
    alarm = Alarm(*identity, "raised", since, since, nights[-1].label, kind="outage")
    if acceptance is not None:
        alarm = replace(alarm, state="accepted", note=acceptance)
        return replace(outage, status="accepted", note=acceptance), Review([alarm], [])
    if own or recent is None or outage.age < max(recent, _LASTING):
        return outage, Review(own or [alarm], [])
    return replace(outage, status="earlier"), Review([], [])


def alarm_of(trend: Trend, point: ChangePoint, alarms: Sequence[Alarm]) -> Alarm:
    """Return the alarm that a point with the status `regression` has among its series' alarms."""
    raised = (alarm for alarm in alarms if (alarm.state, alarm.kind) == ("raised", "change"))
    return next(alarm for alarm in raised if _covers(alarm, point, _places(trend)))


def _places(trend: Trend) -> dict[str, int]:
    return {label: i for i, label in enumerate(trend.nights)}


def _covers(alarm: Alarm, point: ChangePoint, places: dict[str, int]) -> bool:
    if alarm.until not in places:
        return False
    first, last = places.get(alarm.since, 0), places[alarm.until]
    seen = places.get(alarm.seen, last + _SLACK)
    return _overlaps(point, first, last) and point.index <= seen


def _overlaps(point: ChangePoint, first: int, last: int) -> bool:
    return point.earliest - _SLACK <= last and first <= point.latest + _SLACK


def _crept_since(trend: Trend, point: ChangePoint, seen: int) -> float:
    """Return how far creep has gone on since the night on which it was accepted."""
    if point.kind != "creep" or seen >= point.latest or not trend.fitted[seen]:
        return 0.0
    return float(abs(trend.fitted[point.latest] / trend.fitted[seen] - 1))


def _alarm(line: Timeline, point: ChangePoint) -> Alarm:
    since, until, seen = (line.nights[i].label for i in (point.earliest, point.latest, -1))
    alarm = Alarm(*line.key[:3], "raised", since, until, seen, point.note)
    alarm = replace(alarm, culprits=point.culprits, finding=point.finding)
    return replace(alarm, state="accepted") if point.status == "accepted" else alarm
