"""Finds the level of a series under one pin, and sorts out the shifts that are not the code's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import hypot, prod

import numpy as np

from harness.commands.history.timelines import Timeline
from harness.model import loss_sign
from harness.stats.change_points import hosts
from harness.stats.change_points.detection import Segmentation, Shift, segment
from harness.stats.change_points.rhythm import rhythm
from harness.stats.change_points.wander import beyond_wander, within_wander
from harness.stats.change_points.weighted import refine, touch
from harness.stats.estimate import Floats

# A report's mean has heavier tails than the typical run, and is a second look at the same runs.
_REPORT_DISTRUST = 10


@dataclass(frozen=True)
class Levels:
    """`values` are without the rhythm of this `period`, and without the offsets of a pool of hosts.

    The shifts `with_host` came with a new machine, and those `within_drift` may be its wandering.
    `pauses` has, for each flight of small steps, the longest time between two of them.
    """

    values: Floats
    found: Segmentation
    period: int | None
    with_host: set[Shift]
    within_drift: set[Shift]
    pauses: dict[Shift, int]


def find_levels(line: Timeline, values: Floats, level: float, least: float) -> Levels:
    """`values` are those of `line` on the scale of the analysis, where the margin is `least`."""
    codes = hosts.host_codes([night.host for night in line.nights])
    offsets = 0 * values if codes is None else hosts.host_offsets(values, codes)
    period, pattern = rhythm(values - offsets, line.times())
    values = values - offsets - pattern
    errors, sure = line.errors(), set[Shift]()
    # Runs that were paired with a pin share their machine, so what wanders there is the code.
    found = segment(values, level, may_drift=errors is None)
    if errors is not None:
        found = refine(values, errors, found, level, from_zero=line.starts_at_pin)
        found = _with_reports(line, found, offsets + pattern, level, least)
    elif found.inflation > 1:
        found, sure = beyond_wander(values, found, level)
    with_host, within_drift = set(), set()
    if found.shifts and line.depends_on_machine:
        if codes is not None:
            with_host = hosts.with_host(values, codes, found.shifts)
        within_drift = within_wander(values, found.fitted, found.shifts) - with_host - sure
    own = [shift for shift in found.shifts if shift not in with_host | within_drift]
    pauses = dict(_flights(own, loss_sign(line.key.better), least))
    shifts = tuple(sorted([*found.shifts, *pauses], key=lambda shift: shift.index))
    return Levels(values, replace(found, shifts=shifts), period, with_host, within_drift, pauses)


def _with_reports(
    line: Timeline, found: Segmentation, regular_part: Floats, level: float, least: float
) -> Segmentation:
    """Add the steps that the nights' own reports show and the typical run does not.

    Stalls in one run of five move a report's mean or p99, and leave the typical run where it was.
    """
    if (reported := line.reported()) is None:
        return found
    rest, zeros = reported[0] - regular_part - found.fitted, np.zeros(len(found.fitted))
    flat = Segmentation((), zeros, zeros, 0.0, 1.0)
    shifts, fitted = list(found.shifts), found.fitted.copy()
    for step in refine(rest, reported[1], flat, level, from_zero=line.starts_at_pin).shifts:
        if abs(step.size.estimate) >= least:
            fitted[step.index :] += step.size.estimate
            step = replace(step, p=min(1.0, _REPORT_DISTRUST * step.p))
            if twin := next((s for s in shifts if s.kind == "step" and touch(s, step)), None):
                shifts.remove(twin)
                is_same_way = twin.size.estimate * step.size.estimate > 0
                p = min(step.p, twin.p) if is_same_way else max(step.p, twin.p)
                step = replace(_sum(step, [step, twin]), p=p)
            shifts.append(step)
    shifts = [replace(s, before=float(fitted[s.index - 1])) if s.index else s for s in shifts]
    return replace(found, shifts=tuple(sorted(shifts, key=lambda s: s.index)), fitted=fitted)


def _flights(shifts: Sequence[Shift], worse: int, least: float) -> Iterator[tuple[Shift, int]]:
    """Yield, as creep, each run of shifts that are each within the margin and add up to more.

    A run ends where gains have made up for it. It is counted up to its worst point.
    """
    runs: list[list[Shift]] = [[]]
    for shift in shifts:
        if (loss := worse * shift.size.estimate) >= least or not shift.index:
            continue  # It is a regression of its own, or the distance from the pin.
        if loss + worse * sum(each.size.estimate for each in runs[-1]) > 0:
            runs[-1].append(shift)
        else:
            runs.append([])
    for run in filter(None, runs):
        totals = np.cumsum([worse * shift.size.estimate for shift in run])
        if totals.max() >= least:
            flight = run[: int(totals.argmax()) + 1]
            first, last = flight[0], flight[-1]
            p = prod(shift.p for shift in flight if worse * shift.size.estimate > 0)
            creep = replace(_sum(first, flight), kind="creep", latest=last.latest, p=p)
            yield creep, max(b.index - a.latest for a, b in pairwise(flight))


def _sum(shift: Shift, parts: Sequence[Shift]) -> Shift:
    total = sum(part.size.estimate for part in parts)
    half = hypot(*(part.size.half_width for part in parts))
    size = replace(shift.size, estimate=total, low=total - half, high=total + half)
    return replace(shift, size=size)
