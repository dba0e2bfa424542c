"""Chooses what to follow: the ratio to a pinned baseline, or else a variant's own values.

A baseline is pinned if it stays the same version from night to night. Each version is a pin.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from harness.commands.history.nights import Key, Night
from harness.model import Caveat, Decision
from harness.names import some
from harness.stats.estimate import Floats

_LOOK_BACK = 60  # How the baseline is chosen is judged on the last two months, as habits change.
# A baseline that changes more often than this leaves too few nights of each pin to find a step.
_NIGHTS_A_PIN = 10
_COMMITS_A_PIN = 5


@dataclass(frozen=True)
class Timeline:
    """With a `baseline`, the values are ratios to it, and `repins` indexes where it changed.

    A series is current if it was measured in the recent nights.
    """

    key: Key
    nights: Sequence[Night]
    values: Floats
    baseline: str | None = None
    repins: tuple[int, ...] = ()
    name: str = ""
    margin: float = Decision.margin
    is_current: bool = True

    def head(self, count: int) -> "Timeline":
        repins = tuple(index for index in self.repins if index < count)
        return replace(self, nights=self.nights[:count], values=self.values[:count], repins=repins)

    def commit(self, index: int) -> str | None:
        night = self.nights[index]
        return night.commits.get(self.key.variant, night.commit)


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
            timelines.append(Timeline(key, own, np.array([night.values[key] for night in own])))
    if unpaired:
        message = f"left out, because they lack the baseline: {some(sorted(unpaired), 3)}"
        caveats.append(Caveat("no-baseline", message))
    if repinned := sorted({line.nights[i].label for line in timelines for i in line.repins}):
        message = (
            f"the baseline was pinned anew on {some(repinned[::-1], 3)}. Each pin is followed on "
            "its own, so a change in the first nights after one can go unseen; --absolute shows it"
        )
        caveats.append(Caveat("repinned", message))
    return timelines, caveats


def _of_ratios(key: Key, nights: list[Night]) -> Timeline:
    pins = [(night.baseline, night.pin) for night in nights]
    repins = tuple(i for i in range(1, len(pins)) if pins[i] != pins[i - 1])
    ratios = np.array([night.ratios[key] for night in nights])
    return Timeline(key, nights, ratios, nights[-1].baseline, repins)


def _is_pinned(nights: Sequence[Night]) -> bool:
    """Does the baseline stay the same while the candidate moves on to new commits?"""
    pairs = list(pairwise([night for night in nights if night.baseline][-_LOOK_BACK:]))
    moves = sum(a.pin != b.pin for a, b in pairs)
    advances = sum(a.commit != b.commit or not b.commits for a, b in pairs)
    return moves * _COMMITS_A_PIN <= advances and (moves - 1) * _NIGHTS_A_PIN <= len(pairs)
