"""Which series to follow: the ratio to a pinned baseline, or else a variant's own values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from harness.commands.history.nights import Key, Night, Record, nights_by_key
from harness.model import Caveat
from harness.names import some
from harness.stats.estimate import Floats

_LOOK_BACK = 60
_NIGHTS_A_PIN = 10
_COMMITS_A_PIN = 5


@dataclass(frozen=True)
class Timeline:
    """With a `baseline`, the values are ratios to it, and `repins` indexes where it changed."""

    key: Key
    nights: Sequence[Night]
    values: Floats
    baseline: str | None = None
    repins: tuple[int, ...] = ()
    margin: float | None = None

    def head(self, count: int) -> "Timeline":
        repins = tuple(index for index in self.repins if index < count)
        return replace(self, nights=self.nights[:count], values=self.values[:count], repins=repins)

    def commit(self, index: int) -> str | None:
        night = self.nights[index]
        return night.commits.get(self.key.variant, night.commit)


def with_baseline(record: Record, name: str) -> Record:
    """The nights of a table or of files, with ratios to the variant of this name."""
    variants = {key.variant for key in nights_by_key(record.nights)}
    baseline = next((v for v in sorted(variants) if v.casefold() == name.casefold()), None)
    if baseline is None or len(variants) < 2:
        return record

    def ratios(night: Night) -> dict[Key, float]:
        olds = {key: night.values.get(key._replace(variant=baseline), 0) for key in night.values}
        return {key: night.values[key] / old for key, old in olds.items() if old > 0}

    nights = [replace(night, ratios=ratios(night), baseline=baseline) for night in record.nights]
    return replace(record, nights=nights)


def follow(record: Record, *, absolute: bool) -> tuple[list[Timeline], list[Caveat]]:
    nights, caveats = record.nights, []
    baseline = nights[-1].baseline if nights and not absolute else None
    if baseline and not _is_pinned(nights):
        message = (
            f"the baseline '{baseline}' is not pinned: it changes from night to night. So each "
            "variant's own values are followed, and a change of machine shows as a change"
        )
        caveats.append(Caveat("moving-baseline", message))
        # A revision that was yesterday's candidate would only repeat each change a night later.
        echo, baseline = baseline if baseline in nights[-1].commits else None, None
    else:
        echo = baseline
    timelines, unpaired = [], set()
    for key, positions in nights_by_key(nights).items():
        own = [nights[position] for position in positions]
        paired = [night for night in own if key in night.ratios] if baseline else []
        if key.variant == echo:
            continue
        if paired and paired[-1] is own[-1] and len(paired) >= min(len(own) / 2, _NIGHTS_A_PIN):
            unpaired |= {night.label for night in own if key not in night.ratios}
            timelines.append(_of_ratios(key, paired))
        else:
            timelines.append(Timeline(key, own, np.array([night.values[key] for night in own])))
    if unpaired:
        message = f"left out, for want of the baseline: {some(sorted(unpaired), 3)}"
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
    """A pin stays while the candidate moves on. A baseline that keeps pace is none."""
    pairs = list(pairwise([night for night in nights if night.baseline][-_LOOK_BACK:]))
    moves = sum(a.pin != b.pin for a, b in pairs)
    advances = sum(a.commit != b.commit or not b.commits for a, b in pairs)
    return moves * _COMMITS_A_PIN <= advances and (moves - 1) * _NIGHTS_A_PIN <= len(pairs)
