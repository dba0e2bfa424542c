"""Finds the trend of one series, with its change points in its own unit and good direction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from harness.commands.history.levels import Levels, find_levels
from harness.commands.history.nights import Night
from harness.commands.history.timelines import Timeline
from harness.model import Direction, loss_sign
from harness.stats.change_points.detection import Kind, Shift
from harness.stats.change_points.shifts import SHORTEST, ends_high, median, step_size
from harness.stats.estimate import Estimate, Floats, magnitude

Status = Literal[
    "regression", "earlier", "accepted", "fixed", "unconfirmed", "host", "drift", "small", "better"
]
_LARGEST_LOG = 700.0  # The exponential of a little more overflows.
_Z = 1.96  # So many standard errors make a 95% interval.
_LOOK_BACK = 100  # Older nights say little about how noisy the machine is now.
_BEFORE_ALARM = 10  # The median of so many nights is the level that a raised regression left.
# These five set the leeway of a young series. They were chosen with tests/bench/history.py.
_LARGE = math.log(1.07)  # A step from 7% counts as large.
_STALL = math.log(1.4)  # A jump from 40% is what a busy machine's stalls give.
_CALM = 0.04  # Where nights vary by more, a large early step is too often chance.
_FIRST_WEEK = 7  # After these nights, the leeway shrinks with the square of the series' age.
_FIRST_WEEK_LEEWAY = 130  # It lets 3 nights confirm a plain step that has only 4 before it.


@dataclass(frozen=True)
class ChangePoint:
    """`index` is the first changed point of the series, counted from 0.

    A step lies somewhere from `earliest` to `latest`, and creep goes on from the one to the other.
    So the cause is after `good_commit`, and at or before `bad_commit`. `change` is relative to
    `before`, and None if that is zero. `culprits` are the commits that a bisection confirmed, and
    `finding` is its summary. Creep in small steps goes on until it has rested for over `pause`.
    """

    index: int
    kind: Kind
    status: Status
    night: str
    commit: str | None
    earliest: int
    latest: int
    good_commit: str | None
    bad_commit: str | None
    before: float
    after: float
    change: Estimate | None
    p: float
    host_changed: bool
    note: str = ""
    culprits: tuple[str, ...] = ()
    finding: str = ""
    pause: int = field(default=0, repr=False)

    def is_worse(self, better: Direction) -> bool:
        return loss_sign(better) * (self.after - self.before) > 0

    @property
    def size(self) -> float:
        return abs(self.change.estimate) if self.change else math.inf


@dataclass(frozen=True)
class Trend:
    """This is one series as it is reported. With a `baseline`, its values are ratios to that.

    `trend` is the relative change of the level since the first night, or since the latest pin.
    `noise` is an ordinary night's relative deviation, if all values are above zero.
    `ends_worse` says that the latest nights stand out, though they make no change point yet.
    `rhythm` is the period of a regular pattern, which was left out of the search for changes.
    """

    name: str
    benchmark: str
    variant: str
    metric: str
    unit: str
    better: Direction
    baseline: str | None
    margin: float
    n: int
    level: float
    trend: float | None
    noise: float | None
    drifts: bool
    ends_worse: bool
    change_points: list[ChangePoint]
    repins: Sequence[int]
    nights: Sequence[str]
    values: Floats
    rhythm: int | None
    fitted: Floats = field(repr=False)
    line: Timeline = field(repr=False)

    @cached_property
    def intervals(self) -> list[dict[str, float] | None]:
        """Return each night's own interval, in the unit of `values`, where it has one."""
        key = self.line.source_key

        def interval(night: Night, value: float) -> dict[str, float] | None:
            ends = None if self.baseline else night.ranges.get(key)
            if self.baseline and (report := night.reported.get(key)):
                value, ends = report.estimate, (report.low, report.high)
            elif self.baseline and math.isfinite(error := night.errors.get(key, math.nan)):
                ends = value * math.exp(-_Z * error), value * math.exp(_Z * error)
            return ends and {"estimate": value, "low": ends[0], "high": ends[1]}

        return list(map(interval, self.line.nights, self.values.tolist()))


def fit(line: Timeline, level: float, alarm_p: float) -> Trend:
    """A change for the worse is confirmed if its p-value is under `alarm_p`, times its leeway."""
    scaled, unit = _scaled(line.values)
    is_positive = unit is None
    points, levels, worse = [], [], loss_sign(line.key.better)
    for first, stop in pairwise([0, *line.repins, len(scaled)]):
        least = line.margin * abs(median(scaled[first:stop]))
        if is_positive:
            least = abs(math.log(max(1 + worse * line.margin, 1e-9)))
        parts = find_levels(line.under_pin(first, stop), scaled[first:stop], level, least)
        found = parts.found
        levels.append(fitted := _unscaled(found.fitted, unit))
        excess = worse * (parts.values - found.fitted)
        has_leeway = is_positive and line.errors() is None  # Errors have a leeway of their own.
        for shift in found.shifts:
            point = _point(line, shift, first, unit)
            later = _unscaled(_later(parts, shift), unit)
            bar = alarm_p * (_leeway(shift, first, excess) if has_leeway else 1)
            status = _excused(_status(line, point, later, bar), shift, parts)
            # Only for the worse is the distance from the pin news.
            if shift.index or status in ("regression", "unconfirmed"):
                points.append(replace(point, status=status, pause=parts.pauses.get(shift, 0)))
    # From here on, only the nights of the latest pin count.
    since = max([0, *(shift.index for shift in found.shifts if shift.kind == "step")])
    start, end = float(fitted[0]), float(fitted[-1])
    return Trend(
        line.name,
        *line.key[:5],
        line.baseline,
        line.margin,
        n=len(line.values),
        level=end,
        trend=(end - start) / abs(start) if start else None,
        noise=found.noise if is_positive else None,
        drifts=found.inflation > 1,
        ends_worse=line.is_current and ends_high(excess[since:][-_LOOK_BACK:], least),
        change_points=points,
        repins=line.repins,
        nights=[night.label for night in line.nights],
        values=line.values,
        rhythm=parts.period,
        fitted=np.concatenate(levels),
        line=line,
    )


def lasting_step(
    trend: Trend, since: int, until: int, seen: int, level: float
) -> ChangePoint | None:
    """Return a step between these nights, if the latest ones still show half of what `seen` did.

    Further changes make a series look restless, and a fit may then lose a step that it once found.
    """
    line, (scaled, unit) = trend.line, _scaled(trend.values)
    first = max(edge for edge in (0, *line.repins) if edge <= since)
    stop = min(edge for edge in (*line.repins, trend.n) if edge > since)
    pin, after = line.under_pin(first, stop), scaled[until:stop]
    before = scaled[first:since][-_BEFORE_ALARM:]
    if not len(before) and pin.starts_at_pin and unit is None:
        before = np.zeros(1)
    if not (len(before) and len(after)):
        return None
    old, then = median(before), median(after[: max(seen - until, 0) + 1])
    now = median(after[-(SHORTEST if pin.errors() is None else 1) :])
    size = step_size(before, after, level, 1.0)
    point = _point(line, Shift("step", until, since, until, old, size, 1.0), 0, unit)
    stands = loss_sign(trend.better) * (2 * now - old - then) >= 0
    if stands and point.is_worse(trend.better) and point.size >= line.margin:
        return replace(point, status="unconfirmed")
    return None


def _scaled(values: Floats) -> tuple[Floats, float | None]:
    """Return logarithms and no unit if all values are above zero, and else values of about 1."""
    if values.min() > 0:
        return np.log(values), None
    return values / (unit := magnitude(values)), unit


def _unscaled(levels: Floats, unit: float | None) -> Floats:
    return np.exp(levels.clip(max=_LARGEST_LOG)) if unit is None else levels * unit


def _later(parts: Levels, shift: Shift) -> Floats:
    """Return the level from the shift on, as if the host had stayed. A faster one is no fix."""
    levels = parts.found.fitted.copy()
    for move in (each for each in parts.with_host if each.index > shift.latest):
        levels[move.index :] -= parts.found.fitted[move.index] - parts.found.fitted[move.index - 1]
    return levels[shift.latest :]


def _excused(status: Status, shift: Shift, parts: Levels) -> Status:
    if shift in parts.with_host:
        return "host"
    is_open = status in ("regression", "unconfirmed")
    return "drift" if is_open and shift in parts.within_drift else status


def _leeway(shift: Shift, offset: int, excess: Floats) -> float:
    """Return the factor on the confirming p-value. `excess` is each night's log over its level.

    Few nights cannot give a small p-value, but a series is young only once, so a large step in a
    calm one may have more of the year's false alarms. Three stalls in a row would use those up,
    so after a stall, a step of a like size has to last a fourth night.
    """
    if shift.kind != "step":
        return 1.0
    size, worst = abs(shift.size.estimate), excess[: shift.index][-_LOOK_BACK:].max()
    if worst > _STALL:
        return float(len(excess) - shift.index > SHORTEST or size > 2 * worst)
    if not _LARGE < size < _STALL or excess[-_LOOK_BACK:].std() > _CALM:
        return 1.0
    youth = min(1.0, _FIRST_WEEK / (offset + shift.index + SHORTEST))
    return max(1.0, _FIRST_WEEK_LEEWAY * youth**2)


def _point(line: Timeline, shift: Shift, offset: int, unit: float | None) -> ChangePoint:
    """Without a `unit`, the shift is one of logarithms."""
    size, change = shift.size, None
    if unit is None:
        change = size.mapped(lambda log: float(np.expm1(min(log, _LARGEST_LOG))))
        before = math.exp(min(shift.before, _LARGEST_LOG))
        after = before * (1 + change.estimate)
    else:
        before, after = shift.before * unit, (shift.before + size.estimate) * unit
        change = size.scaled(1 / abs(shift.before)) if shift.before else None
    index, earliest, latest = (offset + i for i in (shift.index, shift.earliest, shift.latest))
    old, new = ({n.host for n in line.nights[max(i - 3, 0) : i]} for i in (earliest, latest + 3))
    return ChangePoint(
        index,
        shift.kind,
        "better",
        line.nights[index].label,
        line.commit(index),
        earliest,
        latest,
        line.commit(earliest - 1),
        line.commit(latest),
        before,
        after,
        change,
        shift.p,
        host_changed=len(old) == len(new) == 1 and old != new,
    )


def _status(line: Timeline, point: ChangePoint, later: Floats, alarm_p: float) -> Status:
    """`later` holds the level on each night from the change on."""
    worse, margin = loss_sign(line.key.better), line.margin
    if not point.is_worse(line.key.better):
        return "better"
    if point.size < margin * (1 - 1e-9):
        return "small"
    # A fix goes over half of the way back, to within the margin or the doubt about the step's size.
    doubt = min(point.change.half_width, point.size / 3) if point.change else 0.0
    room = min(max(margin, doubt) * abs(point.before), abs(point.after - point.before) / 2)
    best = float(later.min() if worse > 0 else later.max())
    if best != later[0] and worse * (best - point.before) <= room:
        return "fixed"
    return "regression" if point.p < alarm_p else "unconfirmed"
