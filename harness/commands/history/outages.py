"""Finds the series that fail or are no longer measured, which no change point would show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from harness.commands.history.changes import Status
from harness.commands.history.nights import Key, Night
from harness.commands.history.timelines import Timeline

_FEWEST_MISSED = 3  # A night or two may be lost for reasons that have nothing to do with the code.
_LOOK_BACK = 10  # A series that is measured weekly shows that habit in so many of its nights.


@dataclass(frozen=True)
class Outage:
    """The series has had no good night in the last `nights`, of which the first is `night`."""

    name: str
    benchmark: str
    variant: str
    metric: str
    kind: Literal["failing", "stopped"]
    status: Status
    night: str
    nights: int
    good_commit: str | None
    bad_commit: str | None
    reason: str
    # How many nights ago it last failed, or should have been measured again.
    age: int = field(repr=False)
    log: str = field(repr=False)
    note: str = ""


def never_measured(nights: Sequence[Night], keys: Sequence[Key]) -> list[Key]:
    """Return what failed on the latest night and is none of these series."""
    known = {name for key in keys for name in _names(key)}
    return [key for key in nights[-1].failed if key[:3] not in known] if nights else []


def outage_of(line: Timeline, nights: Sequence[Night]) -> Outage | None:
    """`nights` are all those of the series' source."""
    key, names, reasons, first = line.source_key, set(_names(line.source_key)), {}, len(nights)
    while first:
        night = nights[first - 1]
        if failed := [why for each, why in night.failed.items() if each[:3] in names]:
            reasons[first - 1] = failed[0]
        elif key in night.values or not line.nights:
            break
        first -= 1
    missed = len(nights) - first
    if not reasons and (missed < _FEWEST_MISSED or missed < _patience(line, nights)):
        return None
    since, last = min(reasons, default=first), max(reasons, default=first)
    return Outage(
        line.name,
        *line.key[:3],
        "failing" if reasons else "stopped",
        "regression",
        nights[since].label,
        len(nights) - since,
        nights[first - 1].commit_of(key.variant) if first else None,
        nights[since].commit_of(key.variant),
        reasons.get(last, ""),
        age=len(nights) - last - (1 if reasons else _patience(line, nights)),
        log=line.log,
    )


def _patience(line: Timeline, nights: Sequence[Night]) -> int:
    """Return how many nights in a row the series must miss: three of its usual turns."""
    labels = {night.label for night in line.nights[-_LOOK_BACK:]}
    places = [i for i, night in enumerate(nights) if night.label in labels]
    gaps = sorted(b - a for a, b in pairwise(places)) or [1]
    return _FEWEST_MISSED * gaps[3 * len(gaps) // 4]


def _names(key: Key) -> Iterator[tuple[str, ...]]:
    """A failure names a series or, with no metric, a benchmark and all that it prints."""
    yield key[:3]
    parts = key.benchmark.split("/")
    for count in range(len(parts) + 1):
        yield "/".join(parts[:count]), key.variant, ""
