"""Analyses the history of a whole suite: the trend of each series, and the alarms that stand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from harness.commands.history.alarm_file import Alarm
from harness.commands.history.alarms import recency_test, review
from harness.commands.history.changes import ChangePoint, Status, Trend, fit
from harness.commands.history.nights import NightLog, ReadOptions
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
    settings: Criteria
    series: Sequence[Trend]
    caveats: list[Caveat]

    def having(self, status: Status) -> list[tuple[Trend, ChangePoint]]:
        """Return the change points of this status, the largest first."""
        found = [(s, p) for s in self.series for p in s.change_points if p.status == status]
        return sorted(found, key=lambda pair: -pair[1].size)


def analyse(
    logs: Mapping[str, NightLog],
    criteria: Criteria,
    how: ReadOptions,
    alarms: Sequence[Alarm],
    acceptance: str | None,
) -> tuple[Suite, list[Alarm]]:
    """Return the suite and its alarms as they now stand. `acceptance` is the note of --accept."""
    lines, caveats = _timelines(logs, criteria)
    # The bar rests on the whole suite's size, so that choosing a series does not change its status.
    alarm_p = _ALARM_P * _SUITE_SIZE / max(len(lines), _SUITE_SIZE)
    fit_line = partial(fit, level=criteria.confidence, alarm_p=alarm_p)
    current = {line.key[:3] for line in lines if line.is_current}
    unreviewed = defaultdict(list)
    for alarm in alarms:
        unreviewed[alarm.benchmark, alarm.variant, alarm.metric].append(alarm)
    series, stale, reviewed = [], [], []
    for line in _chosen(lines, how):
        require_direction(line.key.as_metric())
        # If a unit changed, two series have one identity, and its alarms are the current one's.
        is_replaced = not line.is_current and line.key[:3] in current
        own = [] if is_replaced else unreviewed.pop(line.key[:3], [])
        trend, is_recent = fit_line(line), recency_test(line, criteria.recent, fit_line)
        points, kept, closed = review(line, trend.change_points, own, is_recent, acceptance)
        series.append(replace(trend, change_points=points))
        reviewed += kept
        for alarm in closed:
            message = f"{line.name}: the regression raised on {alarm.seen} is closed: {_CLOSED}"
            caveats.append(Caveat("closed", message))
        stale += [line.name] * (not line.is_current)
    if stale:
        caveats.append(Caveat("stale", f"not measured lately: {some(stale)}"))
    caveats += _doubts([trend for trend in series if trend.name not in stale])
    return Suite(criteria, series, caveats), [*chain(*unreviewed.values()), *reviewed]


def _timelines(
    logs: Mapping[str, NightLog], criteria: Criteria
) -> tuple[list[Timeline], list[Caveat]]:
    lines, caveats, recent = [], [], criteria.recent
    is_several = sum(bool(log.nights) for log in logs.values()) > 1
    for name, log in logs.items():
        found, own = follow(log.nights, absolute=criteria.absolute)
        caveats += [*log.caveats, *own]
        if not found:
            continue
        places = {night.label: i for i, night in enumerate(log.nights)}
        newest = max(found, key=lambda line: places[line.nights[-1].label])
        since = places[newest.nights[-recent:][0].label] if recent else 0
        for line in found:
            if len(line.values) > MOST_NIGHTS:
                raise UsageError(f"a series has more points than the limit of {MOST_NIGHTS:,}")
            key, last = line.key.within(name * is_several), line.nights[-1]
            margin = criteria.margin or last.margins.get(line.key) or Decision.margin
            is_current = places[last.label] >= since
            lines.append(replace(line, key=key, margin=margin, is_current=is_current))
    if not lines:
        raise UsageError("; ".join(["there are no values", *(c.message for c in caveats[:3])]))
    names = distinct(_names(lines))
    return [replace(line, name=name) for line, name in zip(lines, names, strict=True)], caveats


def _names(lines: Sequence[Timeline]) -> Iterator[str]:
    """A name has the variant and the metric only if they tell the series apart."""
    keys = [line.key for line in lines]
    variants, metrics = {key.variant for key in keys}, {key.metric for key in keys}
    for key in keys:
        metric = key.metric * (len(metrics) > 1 and key.metric != "value")
        name = " ".join(filter(None, (key.benchmark, key.variant * (len(variants) > 1), metric)))
        yield name or key.variant or key.metric


def _chosen(lines: list[Timeline], how: ReadOptions) -> list[Timeline]:
    for metric in how.metric:
        one_of(metric, dict.fromkeys(line.key.metric for line in lines), "metric")
    lines = [line for line in lines if not how.metric or line.key.metric in how.metric]
    names = sorted({part for line in lines for part in line.key[:3]} - {""})
    chosen = matching(how.only, names, "series")
    return [line for line in lines if not how.only or chosen.intersection(line.key[:3])]


def _doubts(series: Sequence[Trend]) -> Iterator[Caveat]:
    if names := some([s.name for s in series if s.n - (0, *s.repins)[-1] < ENOUGH_NIGHTS]):
        message = f"under {ENOUGH_NIGHTS} nights, so only a step far beyond the noise shows"
        yield Caveat("few-nights", f"{names}: {message}")
    if names := some([s.name for s in series if s.ends_worse]):
        message = "far worse than usual lately; a step takes 3 nights or more to confirm"
        yield Caveat("watch", f"{names}: {message}")
    if names := some([s.name for s in series if s.drifts]):
        message = "the level wanders from night to night, so a change may be the machine's"
        yield Caveat("drift", f"{names}: {message}")
