"""Chooses what to follow: the ratio to a pinned baseline, or else a variant's own values.

A baseline is pinned if it stays the same version from night to night. Each version is a pin.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harness.commands.history.nights import Key, Night
from harness.model import Caveat, Decision
from harness.names import some
from harness.stats.estimate import Floats
from harness.units import BYTES

_LOOK_BACK = 60  # How the baseline is chosen is judged on the last two months, as habits change.
# A baseline that changes more often than this leaves too few nights of each pin to find a step.
_NIGHTS_A_PIN = 10
_COMMITS_A_PIN = 5
_UNKNOWN_ERROR = 1.0  # A night without an interval then counts for next to nothing.


@dataclass(frozen=True)
class Timeline:
    """With a `baseline`, the values are ratios to it, and `repins` indexes where it changed.

    Without one, `repins` indexes where the benchmark's own code changed. The nights know the series
    by its `source_key`, and `key` adds the name of their `log` if there are several. A series is
    current if it was measured in the recent nights.
    """

    source_key: Key
    nights: Sequence[Night]
    values: Floats
    baseline: str | None = None
    repins: tuple[int, ...] = ()
    starts_at_pin: bool = False  # The first night's distance from the baseline is a change too.
    log: str = ""
    is_one_of_several: bool = False
    name: str = ""
    margin: float = Decision.margin
    is_current: bool = True

    @property
    def key(self) -> Key:
        return self.source_key.within(self.log * self.is_one_of_several)

    @property
    def depends_on_machine(self) -> bool:
        """A ratio cancels the machine, and sizes and counts of instructions never had it."""
        key = self.source_key
        is_count = key.unit in (BYTES, f"{BYTES}/op") or "instructions" in (key.metric, key.unit)
        return not (self.baseline or is_count)

    def head(self, count: int) -> "Timeline":
        repins = tuple(index for index in self.repins if index < count)
        return replace(self, nights=self.nights[:count], values=self.values[:count], repins=repins)

    def under_pin(self, first: int, stop: int) -> "Timeline":
        """Return the nights of one pin.

        A later pin is a new yardstick. So its first night's distance from it is a change only if
        the candidate's own values moved by half as much or more, and its commit changed.
        """
        starts_at_pin = self.starts_at_pin
        if first and starts_at_pin:
            old, new = (self.nights[i].values[self.source_key] for i in (first - 1, first))
            rise, distance = (new / old - 1 if old else 0.0), self.values[first] - 1
            has_moved = bool(rise * distance > 0 and abs(rise) >= abs(distance) / 2)
            starts_at_pin = has_moved and self.commit(first - 1) != self.commit(first)
        nights, values = self.nights[first:stop], self.values[first:stop]
        return replace(self, nights=nights, values=values, repins=(), starts_at_pin=starts_at_pin)

    def commit(self, index: int) -> str | None:
        """What came before the first night is the pinned baseline."""
        if index < 0:
            return self.nights[0].commits.get(self.nights[0].baseline or "")
        return self.nights[index].commit_of(self.source_key.variant)

    def times(self) -> NDArray[np.intp]:
        """Count in days if each night has a day of its own, and otherwise in nights."""
        days = np.array([night.day or 0 for night in self.nights])
        return days if days[0] and (np.diff(days) > 0).all() else np.arange(len(days))

    def errors(self) -> Floats | None:
        """Return the standard errors of the ratios' logarithms, if most nights have one.

        A variant's own values have errors too, but a night's runs share that night's machine.
        """
        if not self.baseline or self.values.min() <= 0:
            return None
        return _filled([night.errors.get(self.source_key, math.nan) for night in self.nights])

    def reported(self) -> tuple[Floats, Floats] | None:
        """Return the logarithms of the ratios that the nights' reports gave, and their errors."""
        reports = [night.reported.get(self.source_key) for night in self.nights]
        usable = [report if report and report.estimate > 0 else None for report in reports]
        if (errors := _filled([report.error if report else math.nan for report in usable])) is None:
            return None
        pairs = zip(usable, self.values, strict=True)
        return np.log([report.estimate if report else value for report, value in pairs]), errors


def _filled(errors: list[float]) -> Floats | None:
    known = np.isfinite(errors)
    return np.where(known, errors, _UNKNOWN_ERROR) if 2 * known.sum() >= len(errors) else None


def follow(nights: Sequence[Night], *, absolute: bool) -> tuple[list[Timeline], list[Caveat]]:
    caveats, nights_of = [], defaultdict(list)
    for night in nights:
        for key in night.values:
            nights_of[key].append(night)
    baseline = nights[-1].baseline if nights and not absolute else None
    left_out = baseline
    if baseline and not _is_pinned(nights):
        message = (
            f"the baseline '{baseline}' is not pinned: it changes from night to night. So each "
            "variant's own values are followed, and a change of machine shows as a change"
        )
        caveats.append(Caveat("moving-baseline", message))
        # A revision that was yesterday's candidate would only repeat each change a night later.
        left_out, baseline = baseline if baseline in nights[-1].commits else None, None
    timelines, unpaired = [], set()
    for key, own in nights_of.items():
        paired = [night for night in own if key in night.ratios] if baseline else []
        if key.variant == left_out:
            continue
        if paired and paired[-1] is own[-1] and len(paired) >= min(len(own) / 2, _NIGHTS_A_PIN):
            unpaired |= {night.label for night in own if key not in night.ratios}
            timelines.append(_of_ratios(key, paired))
        else:
            timelines.append(_of_values(key, own))
    if unpaired:
        message = f"left out, because they lack the baseline: {some(sorted(unpaired), 3)}"
        caveats.append(Caveat("no-baseline", message))
    if edited := [line.key.benchmark for line in timelines if line.repins and not line.baseline]:
        message = "the benchmark's own code changed, and a jump on that night is not reported"
        caveats.append(Caveat("edited", f"{some(edited, 3)}: {message}"))
    pinned = [line for line in timelines if line.baseline]
    if repinned := sorted({line.nights[i].label for line in pinned for i in line.repins}):
        message = (
            f"the baseline was pinned anew on {some(repinned[::-1], 3)}. Each pin is followed on "
            "its own, so a change that the new pin has too can go unseen; --absolute shows it"
        )
        caveats.append(Caveat("repinned", message))
    return timelines, caveats


def _of_values(key: Key, nights: list[Night]) -> Timeline:
    versions = [(i, night.versions[key]) for i, night in enumerate(nights) if key in night.versions]
    edits = tuple(i for (_, old), (i, new) in pairwise(versions) if old != new)
    return Timeline(key, nights, np.array([night.values[key] for night in nights]), repins=edits)


def _of_ratios(key: Key, nights: list[Night]) -> Timeline:
    pins = [(night.baseline, night.pin) for night in nights]
    repins = tuple(i for i in range(1, len(pins)) if pins[i] != pins[i - 1])
    # Several candidates that are no revisions, such as compilers, differ from the first by design.
    is_alone = len({each.variant for each in nights[0].values}) == 2
    starts_at_pin = bool(nights[0].stored) and (is_alone or key.variant in nights[0].commits)
    ratios = np.array([night.ratios[key] for night in nights])
    return Timeline(key, nights, ratios, nights[-1].baseline, repins, starts_at_pin)


def _is_pinned(nights: Sequence[Night]) -> bool:
    """Does the baseline stay the same while the candidate moves on to new commits?"""
    pairs = list(pairwise([night for night in nights if night.baseline][-_LOOK_BACK:]))
    moves = sum(a.pin != b.pin for a, b in pairs)
    advances = sum(a.commit != b.commit or not b.commits for a, b in pairs)
    return moves * _COMMITS_A_PIN <= advances and (moves - 1) * _NIGHTS_A_PIN <= len(pairs)
