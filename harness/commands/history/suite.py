"""Analyses the history of a whole suite: the trend of each series, and the alarms that stand."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from harness.commands.history.alarm_file import Alarm, Unclaimed
from harness.commands.history.alarms import recency_test, review, review_outage
from harness.commands.history.changes import ChangePoint, Status, Trend, fit
from harness.commands.history.nights import NightLog, ReadOptions
from harness.commands.history.outages import Outage, never_measured, outage_of
from harness.commands.history.timelines import Timeline, follow
from harness.direction import require_direction
from harness.errors import UsageError
from harness.model import Caveat, Decision
from harness.names import distinct, matching, one_of, some

MOST_NIGHTS = 20_000  # That is 55 years of nights, so a longer series is some other kind of data.
ENOUGH_NIGHTS = 15  # With fewer, the rank test cannot confirm any step.
# This p-value confirms a regression in a suite of up to 50 series. Checked every night, such a
# suite makes 18,250 tests a year, so it gets a quarter of a false alarm. Early steps get more.
_ALARM_P = 1.5e-5
_SUITE_SIZE = 50
WORSE_FROM_START = "worse-from-start"
_CLOSED = "it was fixed, later nights did not bear it out, or the nights before it are gone"


@dataclass(frozen=True)
class Criteria:
    """Without a `margin`, a stored experiment's own applies. Without `recent`, all nights count."""

    margin: float | None = None
    confidence: float = Decision.confidence
    recent: int | None = 7
    absolute: bool = False


@dataclass(frozen=True)
class Suite:
    """`alarms` holds each series' own as they now stand, by its name."""

    settings: Criteria
    series: Sequence[Trend]
    outages: Sequence[Outage]
    caveats: list[Caveat]
    alarms: dict[str, list[Alarm]]
    logs: Mapping[str, NightLog]

    def having(self, status: Status) -> list[tuple[Trend, ChangePoint]]:
        """Return the change points of this status, the largest first."""
        found = [(s, p) for s in self.series for p in s.change_points if p.status == status]
        return sorted(found, key=lambda pair: -pair[1].size)

    @cached_property
    def outage_by_name(self) -> dict[str, Outage]:
        return {outage.name: outage for outage in self.outages}

    @property
    def open_outages(self) -> list[Outage]:
        return [outage for outage in self.outages if outage.status == "regression"]


def analyse(
    logs: Mapping[str, NightLog],
    criteria: Criteria,
    how: ReadOptions,
    alarms: Sequence[Alarm],
    acceptance: str | None,
) -> tuple[Suite, list[Alarm]]:
    """Return the suite, and the alarms of other series. `acceptance` is the note of --accept."""
    lines, caveats = _timelines(logs, criteria)
    # The bar rests on the whole suite's size, so that choosing a series does not change its status.
    alarm_p = _ALARM_P * _SUITE_SIZE / max(len(lines), _SUITE_SIZE)
    fit_line = partial(fit, level=criteria.confidence, alarm_p=alarm_p)
    # If a unit changed, two series have one identity, and its alarms are the later one's.
    latest = {line.key[:3]: line for line in sorted(lines, key=partial(_last_night, logs))}
    unclaimed = Unclaimed(alarms, {name: log.home for name, log in logs.items()})
    series, outages, standing = [], [], {}
    for line in _chosen(lines, how):
        nights, is_latest = logs[line.log].nights, latest[line.key[:3]] is line
        own = unclaimed.take(line, nights) if is_latest else []
        outage, (kept, closed) = review_outage(
            outage_of(line, nights) if is_latest and not logs[line.log].is_retired else None,
            nights,
            [alarm for alarm in own if alarm.kind == "outage"],
            criteria.recent,
            acceptance,
        )
        outages += [outage] if outage else []
        caveats += [Caveat("closed", f"{line.name} is measured again")] * bool(closed)
        if line.nights:
            require_direction(line.key.as_metric())
            changes = [alarm for alarm in own if alarm.kind == "change"]
            trend, is_recent = fit_line(line), recency_test(line, criteria.recent, fit_line)
            points, reviewed = review(trend, changes, is_recent, acceptance, criteria.confidence)
            series.append(_without_old_distance(trend, points, caveats))
            kept += reviewed.kept
            for alarm in reviewed.closed:
                message = f"the regression raised on {alarm.seen} is closed: {_CLOSED}"
                caveats.append(Caveat("closed", f"{line.name}: {message}"))
        standing[line.name] = kept
    caveats += _doubts(series, {outage.name for outage in outages})
    return Suite(criteria, series, outages, caveats, standing, logs), unclaimed.rest()


def _last_night(logs: Mapping[str, NightLog], line: Timeline) -> int:
    nights = logs[line.log].nights
    ends = (-back for back, night in enumerate(reversed(nights)) if line.source_key in night.values)
    return next(ends, 0) if line.nights else 0


def _without_old_distance(trend: Trend, points: list[ChangePoint], caveats: list[Caveat]) -> Trend:
    """A long series that was never level with its baseline gets a note, and no change point."""
    if points and not points[0].index and points[0].status == "earlier":
        message = f"worse than {trend.baseline} since the first night; --recent all raises that"
        caveats.append(Caveat(WORSE_FROM_START, f"{trend.name}: {message}"))
        points = points[1:]
    return replace(trend, change_points=points)


def _timelines(
    logs: Mapping[str, NightLog], criteria: Criteria
) -> tuple[list[Timeline], list[Caveat]]:
    """What has only ever failed gets a timeline too, with no nights."""
    lines, caveats, recent = [], [], criteria.recent
    active = sum(bool(log.nights) and not log.is_retired for log in logs.values())
    for name, log in logs.items():
        is_several = active > 1 or log.is_retired
        found, own = follow(log.nights, absolute=criteria.absolute)
        caveats += [*log.caveats, *own]
        places = {night.label: i for i, night in enumerate(log.nights)}
        newest = max(found, key=lambda line: places[line.nights[-1].label], default=None)
        since = places[newest.nights[-recent:][0].label] if recent and newest else 0
        for line in found:
            if len(line.values) > MOST_NIGHTS:
                raise UsageError(f"a series has more points than the limit of {MOST_NIGHTS:,}")
            last = line.nights[-1]
            margin = criteria.margin or last.margins.get(line.key) or Decision.margin
            is_current = places[last.label] >= since and not log.is_retired
            line = replace(line, margin=margin, is_current=is_current)
            lines.append(replace(line, log=name, is_one_of_several=is_several))
        for key in never_measured(log.nights, [line.key for line in found]):
            lines.append(Timeline(key, [], np.empty(0), log=name, is_one_of_several=is_several))
    if not any(line.nights for line in lines):
        raise UsageError("; ".join(["there are no values", *(c.message for c in caveats[:3])]))
    names = distinct(_names(lines))
    return [replace(line, name=name) for line, name in zip(lines, names, strict=True)], caveats


def _names(lines: Sequence[Timeline]) -> Iterator[str]:
    """A name has the variant and the metric only if they tell the series apart."""
    keys = [line.key for line in lines]
    variants, metrics = {key.variant for key in keys}, {key.metric for key in keys} - {""}
    for key in keys:
        metric = key.metric * (len(metrics) > 1 and key.metric != "value")
        name = " ".join(filter(None, (key.benchmark, key.variant * (len(variants) > 1), metric)))
        yield name or key.variant or key.metric


def _chosen(lines: list[Timeline], how: ReadOptions) -> list[Timeline]:
    for metric in how.metric:
        one_of(metric, dict.fromkeys(line.key.metric for line in lines), "metric")
    lines = [line for line in lines if not how.metric or line.key.metric in ("", *how.metric)]
    names = sorted({part for line in lines for part in line.key[:3]} - {""})
    chosen = matching(how.only, names, "series")
    return [line for line in lines if not how.only or chosen.intersection(line.key[:3])]


def _doubts(series: Sequence[Trend], out: set[str]) -> Iterator[Caveat]:
    if names := some([s.name for s in series if not s.line.is_current and s.name not in out]):
        yield Caveat("stale", f"not measured lately: {names}")
    series = [trend for trend in series if trend.line.is_current]
    young = [s for s in series if s.n - (0, *s.repins)[-1] < ENOUGH_NIGHTS]
    if names := some([s.name for s in young if s.line.errors() is None]):
        message = f"under {ENOUGH_NIGHTS} nights, so only a step far beyond the noise shows"
        yield Caveat("few-nights", f"{names}: {message}")
    if names := some([s.name for s in series if s.ends_worse]):
        message = "far worse than usual lately; it takes more nights to confirm a step"
        yield Caveat("watch", f"{names}: {message}")
    if names := some([s.name for s in series if s.drifts]):
        message = "the level wanders from night to night, so a change may be the machine's"
        yield Caveat("drift", f"{names}: {message}")
    for period in sorted({s.rhythm for s in series if s.rhythm}):
        names = some([s.name for s in series if s.rhythm == period])
        yield Caveat("rhythm", f"{names}: a pattern repeats every {period} nights, and is left out")
