"""How many calls a run needs: its warm-up, its batches, and enough for rare expensive calls.

A function that flushes on every 5000th call never does so in a new process that makes 1000. So each
variant first makes one long row of calls, in batches short enough for a single call to stand out.
That rehearsal counts towards no verdict. It only sets the length of the runs, which is the same for
variants of like speed, so an error in it costs time and favours no one.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harness.stats.estimate import Floats

RUN_SECONDS = 0.003  # Longer runs gain little, since most noise then lies between processes.
_FEWEST_CALLS = 4  # For a run, unless they are long. Right after a fork, single calls scatter.
_BATCH = 0.0008  # Seconds. Drift is slow beside this, and refilling the CPU's caches is quick.
_MOST_ROUNDS = 64
_FINE = 0.0002  # Seconds for a batch of the rehearsal.
_STEP = 0.01  # Seconds of rehearsal for one request.
_SHORTEST = 0.05  # Seconds of rehearsal, in which a quick function gets far past the goals.
# It goes on to so many calls, if those fit in so many seconds: a tenth past each round period.
_GOALS = ((55, 3.0), (550, 0.6), (5500, 0.6))
_LONGEST = 20.0  # Seconds, while it waits for an expensive call to come again.
_COLD = 2.0  # Times the later cost. A machine's own drift stays below it.
_LONG_CALL, _AS_LATER = 0.02, 1.1  # A first call of so many seconds, and so like the rest, is warm.
_END = 1 / 8  # The part of the batches at each end, which shows whether the cost grows.
_NEIGHBOURS = 9  # Batches from which the cost around one of them is taken.
_STANDS_OUT = 0.15  # Of a batch's time.
_REGULAR = 0.1  # Gaps between expensive calls that differ by less than this have one period.
_HEAVY = 0.2  # Of all time. A machine's own hiccups, which have no period, stay below it.
_PERIODS, _PERIODS_SECONDS = (2, 8), 0.05  # A run has as many periods as fit in that, within these.
SLIGHT = 0.15  # Of all time. Expensive calls with a larger share always belong in the figures.
_ALIKE = 3.0  # Variants whose costs differ by less than this factor make the very same calls.


class Batch(NamedTuple):
    """Seconds for all of its calls. `spent` includes untimed setups, and no waiting."""

    calls: int
    wall: float
    waited: float
    cpu: float
    spent: float
    one_thread: bool

    @property
    def own(self) -> float:
        return self.wall - self.waited

    @classmethod
    def total(cls, batches: Sequence["Batch"]) -> "Batch":
        calls, wall, waited, cpu, spent, alone = map(sum, zip(*batches, strict=True))
        return cls(int(calls), wall, waited, cpu, spent, alone == len(batches))


@dataclass(frozen=True)
class Pace:
    """What a rehearsal has shown. All but `seconds` count calls."""

    seconds: float  # For a call, with its setup.
    warm_up: int = 0
    period: int = 0  # From one expensive call to the next.
    least: int = 1  # For a run.
    first: int = 0  # Before the first expensive call.
    share: float = 0.0  # Of the time, which the expensive calls take.


class Rehearsal:
    """Asks for batches until it knows the pace. Costs below half the `margin` are let be.

    With a `patience` of 0 it finds only the cost of a call and the warm-up.
    """

    def __init__(self, margin: float, least_calls: int = 0, patience: float = 1) -> None:
        self._matters, self._least_calls, self._patience = margin / 2, least_calls, patience
        self._batches: list[Batch] = []
        self._calls, self._spent = 0, 0.0
        self._wanted = 0  # Calls after which a suspected period would have shown.

    def add(self, batches: Sequence[Batch]) -> None:
        self._batches += batches
        self._calls += sum(each.calls for each in batches)
        self._spent += sum(each.spent for each in batches)

    def next(self) -> tuple[int, int] | None:
        """Returns the calls in a batch and the number of batches, or None once it has enough."""
        if not self._batches:
            return 1, 1
        recent = self._batches[-_NEIGHBOURS:]
        cost = max(median(each.spent / each.calls for each in recent), 1e-9)
        if not self._is_short(cost) and (self._calls >= self._wanted or self._spent > _LONGEST):
            self._wanted = self._examine()[1]
            if self._calls >= self._wanted or self._spent > _LONGEST:
                return None
        calls = max(min(round(_FINE / cost), 4 * recent[-1].calls), 1)
        return calls, max(min(len(self._batches), int(_STEP / (calls * cost))), 1)

    @property
    def pace(self) -> Pace:
        return self._examine()[0]

    def _is_short(self, cost: float) -> bool:
        """A first call may be nothing like the rest, so it counts towards no limit."""
        later, patience = self._spent - self._batches[0].spent, self._patience
        return (
            (later < (_SHORTEST if patience else _STEP) and self._spent < _LONGEST)
            or self._calls < self._least_calls
            or any(self._calls < n and n * cost < patience * seconds for n, seconds in _GOALS)
        )

    def _examine(self) -> tuple[Pace, int]:
        """Returns the pace so far, and the calls that it would take to be sure of it."""
        calls, own, spent = np.array([(b.calls, b.own, b.spent) for b in self._batches]).T
        costs = own / calls
        later = float(np.median(costs[len(costs) // 2 :]))
        cold = int(np.argmax(costs <= _COLD * later))
        if later < _LONG_CALL or costs[0] > _AS_LATER * later:
            cold = min(max(cold, 1), len(costs) - 1)
        warm_up = int(calls[:cold].sum())
        calls, own, costs = calls[cold:], own[cold:], costs[cold:]
        ends = warm_up + np.cumsum(calls)
        stalls = _stalls(ends, calls, own, self._matters) if self._patience else _Stalls()
        seconds = max(float(spent[cold:].sum() / calls.sum()), 1e-9)
        part = math.ceil(len(costs) * _END)
        grows = np.median(costs[-part:]) > _COLD * np.median(costs[:part])
        least = self._calls if grows else 1
        if stalls.once_until * seconds < _SHORTEST:
            warm_up = max(warm_up, stalls.once_until)
        return Pace(
            seconds, warm_up, stalls.period, least, stalls.first, stalls.share
        ), stalls.wanted


class _Stalls(NamedTuple):
    period: int = 0
    wanted: int = 0  # Calls by which the next one is due, if it is not yet known to come again.
    once_until: int = 0  # The call after the last one that did not come again.
    first: int = 0
    share: float = 0.0


def _stalls(ends: Floats, calls: Floats, own: Floats, matters: float) -> _Stalls:
    """Looks at the batches that stand out, in overlapping classes of size from the largest down."""
    costs = own / calls
    around = sliding_window_view(np.pad(costs, _NEIGHBOURS // 2, "symmetric"), _NEIGHBOURS)
    usual = np.quantile(around, 0.25, axis=1) * calls
    excess = np.where(own > (1 + _STANDS_OUT) * usual, own - usual, 0.0)
    cost, once_until = float(np.median(costs)), 0
    while (most := float(excess.max())) > 0:
        chosen = excess >= most / 4
        size = float(np.median(excess[chosen]))
        share = size * chosen.sum() / own.sum()
        places = ends[chosen & ~np.r_[chosen[1:], False]]  # Several in a row are one stall.
        gaps = np.diff(places)
        if len(places) > 2:
            gap = float(np.median(gaps))
            near = np.abs(gaps - gap) <= _REGULAR * gap + np.median(calls)
            lasts = len(places) * gap > (ends[-1] - ends[0]) / 2
            if share > matters and lasts and near.mean() > 2 / 3:
                first = int(places[0] - calls[chosen][0])
                return _Stalls(round(gaps[near].mean()), first=first, share=float(share))
            if share > _HEAVY:
                return _Stalls(round(ends[-1] / len(places)))
        elif size > matters * (gap := float(gaps[0] if len(gaps) else places[0])) * cost:
            if (due := math.ceil(places[-1] + (1 + 2 * _REGULAR) * gap)) > ends[-1]:
                return _Stalls(round(gap), due)
            if size > _BATCH:
                once_until = max(once_until, int(places[-1]))
        excess[excess > most / 2] = 0
    return _Stalls(once_until=once_until)


def in_doubt(pace: Pace, slight: float) -> bool:
    """A machine's hiccups can look like a warm-up, growth or a period with a `slight` share."""
    is_long = max(pace.warm_up - 1, pace.least - 1) * pace.seconds > RUN_SECONDS
    return is_long or 0 < pace.share < slight


def confirmed(pace: Pace, again: Pace, slight: float) -> Pace:
    """Leaves out what was in doubt, and has not come again in a second rehearsal."""
    pace = replace(
        pace, warm_up=min(pace.warm_up, again.warm_up), least=min(pace.least, again.least)
    )
    if 0 < pace.share < slight and abs(again.period - pace.period) > _REGULAR * pace.period:
        found = again if again.share >= slight else Pace(0)
        return replace(pace, period=found.period, first=found.first, share=found.share)
    return pace


def reconciled(paces: Mapping[str, Pace], margin: float) -> dict[str, Pace]:
    """The paces for a comparison. Variants of like speed make the very same calls.

    Slight expensive calls that take the same share of every variant's time, as full garbage
    collections often do, cannot change the ratio. The runs then end before the first of them.
    """
    everyone = paces.values()
    shares, first = [p.share for p in everyone], min((p.first for p in everyone), default=0)
    is_late = all(
        (first - p.warm_up) * p.seconds > 2 * RUN_SECONDS and p.least == 1 for p in everyone
    )
    if len(paces) > 1 and is_late and max(shares) < min(SLIGHT, min(shares) + margin / 4):
        paces = {name: replace(pace, period=0, first=first) for name, pace in paces.items()}
    costs = [pace.seconds for pace in everyone]
    if paces and max(costs) < _ALIKE * min(costs):
        return dict.fromkeys(
            paces, Pace(*map(max, zip(*map(astuple, paces.values()), strict=True)))
        )
    return dict(paces)


class Share(NamedTuple):
    """One variant's calls in a replication."""

    warm_up: int
    batches: list[int]


def shares(paces: Mapping[str, Pace], seconds: float, seed: int) -> dict[str, Share]:
    """Plans runs of about so many seconds, each with the same number of batches."""
    totals = {name: _calls_for(pace, seconds) for name, pace in paces.items()}
    longest = max(totals[name] * pace.seconds for name, pace in paces.items())
    rounds = min(*totals.values(), 2 * math.ceil(longest / _BATCH / 2), _MOST_ROUNDS)
    # At a fixed point of the period, a run could always just miss an expensive call.
    phase = random.Random(seed).random()
    return {
        name: Share(
            pace.warm_up + int(phase * max(pace.period, _BATCH / pace.seconds)),
            [(totals[name] + place) // rounds for place in range(rounds)],
        )
        for name, pace in paces.items()
    }


def turns(planned: Mapping[str, Share], seed: int) -> Iterator[tuple[str, int]]:
    """Yields each batch's variant and calls. The variants come in the replication's order.

    Every other round mirrors the one before it, so that a steady drift cancels.
    """
    order, rng = list(planned), random.Random(seed + 1)
    for place in range(len(planned[order[0]].batches)):
        if place % 2:
            order.reverse()
        elif place:
            rng.shuffle(order)
        yield from ((name, planned[name].batches[place]) for name in order)


def _calls_for(pace: Pace, seconds: float) -> int:
    fewest = min(_FEWEST_CALLS, int(_LONG_CALL / pace.seconds))
    calls = max(round(seconds / pace.seconds), fewest, pace.least)
    if not pace.period:
        return min(calls, max((pace.first - pace.warm_up) // 2, 1)) if pace.first else calls
    fewest, most = _PERIODS
    periods = min(max(int(_PERIODS_SECONDS / (pace.period * pace.seconds)), fewest), most)
    return pace.period * max(periods, math.ceil(calls / pace.period))
