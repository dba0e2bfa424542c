"""One series' change points, in its own units and in terms of better and worse."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from harness.commands.history.timelines import Timeline
from harness.model import loss_sign
from harness.stats.change_points.detection import Kind, Shift, segment
from harness.stats.change_points.shifts import SHORTEST, ends_high
from harness.stats.estimate import Estimate, Floats, magnitude

Status = Literal["regression", "earlier", "accepted", "fixed", "unconfirmed", "small", "better"]
_LARGEST_LOG = 700.0
_LOOK_BACK = 100
# In logarithms: a step from 7% is large, and one from 40% is what a busy machine's stalls give.
_LARGE = math.log(1.07)
_STALL = math.log(1.4)
_CALM = 0.04
_FIRST_WEEK = 7
_FIRST_WEEK_LEEWAY = 130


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
class Fit:
    """`noise` is the ordinary night's relative deviation, if all values are above zero."""

    points: list[ChangePoint]
    fitted: Floats
    noise: float | None
    drifts: bool
    ends_worse: bool


def fit(line: Timeline, margin: float, level: float, surprise: float) -> Fit:
    """A change for the worse is confirmed if its p-value is under `surprise`, as a rule."""
    is_positive = bool(line.values.min() > 0)
    unit = magnitude(line.values)
    scaled = np.log(line.values) if is_positive else line.values / unit
    points, levels = [], []
    for first, stop in pairwise([0, *line.repins, len(scaled)]):
        found = segment(scaled[first:stop], level)
        fitted = np.exp(found.fitted.clip(max=_LARGEST_LOG)) if is_positive else found.fitted * unit
        levels.append(fitted)
        excess = _worse(line) * (scaled[first:stop] - found.fitted)
        for shift in found.shifts:
            point = _point(line, shift, first, None if is_positive else unit)
            later = fitted[shift.latest :]
            bar = surprise * (_leeway(shift, first, excess) if is_positive else 1)
            points.append(replace(point, status=_status(line, point, later, margin, bar)))
    since = max([0, *(shift.index for shift in found.shifts if shift.kind == "step")])
    latest = excess[since:][-_LOOK_BACK:]
    least = math.log1p(margin) if is_positive else margin * abs(float(found.fitted[-1]))
    noise = found.noise if is_positive else None
    return Fit(points, np.concatenate(levels), noise, found.inflation > 1, ends_high(latest, least))


def _leeway(shift: Shift, offset: int, excess: Floats) -> float:
    """The factor on the p-value that confirms a shift. `excess` is each night's log over its level.

    Few nights cannot give a small p-value, but a series is young only once, so a large step in a
    calm one may have more of the year's false alarms. Three stalls in a row would use those up.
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


def _worse(line: Timeline) -> int:
    return loss_sign(line.key.better)


def _point(line: Timeline, shift: Shift, offset: int, unit: float | None) -> ChangePoint:
    """Without a `unit`, the shift is one of logarithms."""
    size, change = shift.size, None
    if unit is None:
        logs = np.clip([size.estimate, size.low, size.high, shift.before], None, _LARGEST_LOG)
        estimate, low, high = np.expm1(logs[:3]).tolist()
        before, change = math.exp(logs[3]), replace(size, estimate=estimate, low=low, high=high)
        after = before * (1 + estimate)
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


def _status(
    line: Timeline, point: ChangePoint, later: Floats, margin: float, surprise: float
) -> Status:
    worse = _worse(line)
    if worse * (point.after - point.before) <= 0:
        return "better"
    if point.size < margin * (1 - 1e-9):
        return "small"
    # Fixed: most of the way back, and within the margin or the doubt about the step's own size.
    doubt = min(point.change.half_width, point.size / 3) if point.change else 0.0
    room = min(max(margin, doubt) * abs(point.before), abs(point.after - point.before) / 2)
    best = float(later.min() if worse > 0 else later.max())
    if best != later[0] and worse * (best - point.before) <= room:
        return "fixed"
    return "regression" if point.p < surprise else "unconfirmed"
