"""Finds the trend of one series, with its change points in its own unit and good direction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from harness.commands.history.timelines import Timeline
from harness.model import Direction, loss_sign
from harness.stats.change_points.detection import Kind, Shift, segment
from harness.stats.change_points.shifts import SHORTEST, ends_high
from harness.stats.estimate import Estimate, Floats, magnitude

Status = Literal["regression", "earlier", "accepted", "fixed", "unconfirmed", "small", "better"]
_LARGEST_LOG = 700.0  # The exponential of a little more overflows.
_LOOK_BACK = 100  # Older nights say little about how noisy the machine is now.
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
    `before`, and None if that is zero.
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

    @property
    def size(self) -> float:
        return abs(self.change.estimate) if self.change else math.inf


@dataclass(frozen=True)
class Trend:
    """This is one series as it is reported. With a `baseline`, its values are ratios to that.

    `trend` is the relative change of the level since the first night, or since the latest pin.
    `noise` is an ordinary night's relative deviation, if all values are above zero.
    `ends_worse` says that the latest nights stand out, though they make no change point yet.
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
    change_points: Sequence[ChangePoint]
    repins: Sequence[int]
    nights: Sequence[str]
    values: Floats
    fitted: Floats = field(repr=False)


def fit(line: Timeline, level: float, alarm_p: float) -> Trend:
    """A change for the worse is confirmed if its p-value is under `alarm_p`, times its leeway."""
    is_positive, unit = bool(line.values.min() > 0), magnitude(line.values)
    scaled = np.log(line.values) if is_positive else line.values / unit
    points, levels = [], []
    for first, stop in pairwise([0, *line.repins, len(scaled)]):
        found = segment(scaled[first:stop], level)
        fitted = np.exp(found.fitted.clip(max=_LARGEST_LOG)) if is_positive else found.fitted * unit
        levels.append(fitted)
        excess = loss_sign(line.key.better) * (scaled[first:stop] - found.fitted)
        for shift in found.shifts:
            point = _point(line, shift, first, None if is_positive else unit)
            bar = alarm_p * (_leeway(shift, first, excess) if is_positive else 1)
            points.append(replace(point, status=_status(line, point, fitted[shift.latest :], bar)))
    # From here on, only the nights of the latest pin count.
    since = max([0, *(shift.index for shift in found.shifts if shift.kind == "step")])
    least = math.log1p(line.margin) if is_positive else line.margin * abs(float(found.fitted[-1]))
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
        fitted=np.concatenate(levels),
    )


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
    if worse * (point.after - point.before) <= 0:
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
