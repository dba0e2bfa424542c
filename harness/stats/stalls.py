"""Watches the slow runs of paired series, which an interval for the typical run cannot see."""

import math
from collections import deque
from dataclasses import dataclass
from statistics import median_low

_STALL = math.log(1.1)
_CAP = math.log(4)  # So that one long hiccup of the machine is outweighed in about 150 pairs.
_WINDOW = 32
_STAKES = (0.3, 0.6, 0.9)


@dataclass(frozen=True)
class _Pair:
    logs: tuple[float, float]
    excess: float  # The candidate's log ratio, beyond the typical one.
    second: int  # The side that ran second.

    @property
    def slow_side(self) -> int:
        return int(self.excess > 0)


@dataclass(frozen=True)
class _Tally:
    log_totals: tuple[float, ...] = (-math.inf, -math.inf)
    surplus: int = 0

    def plus(self, pair: _Pair) -> "_Tally":
        logs = list(pair.logs)
        logs[pair.slow_side] -= max(abs(pair.excess) - _CAP, 0.0)
        totals = tuple(
            max(total, log) + math.log1p(math.exp(-abs(total - log)))
            for total, log in zip(self.log_totals, logs, strict=True)
        )
        return _Tally(totals, self.surplus + (pair.excess > _STALL) - (pair.excess < -_STALL))


class StallWatch:
    """Takes pairs of logarithms of cost. Side 0 is the baseline and side 1 the candidate.

    Its means and counts leave out a stall that is part of a spell that slowed both variants.
    """

    def __init__(self) -> None:
        self._log_wealth = [[0.0] * len(_STAKES), [0.0] * len(_STAKES)]
        self._tally = self._tally_before_last = _Tally()
        self._last: _Pair | None = None
        self._steadiness = 0
        self._recent: deque[_Pair] = deque(maxlen=_WINDOW)

    def add(self, baseline: float, candidate: float, candidate_second: bool, shift: float) -> None:
        """`shift` is the typical log ratio."""
        change = candidate - baseline
        if abs(change) > max(_STALL, 2 * abs(shift)):
            self._bet_on(int(change > 0))
        pair = _Pair((baseline, candidate), change - shift, int(candidate_second))
        self._recent.append(pair)
        excused = False
        if last := self._last:
            self._steadiness += 1 if abs(min(pair.logs) - min(last.logs)) < _STALL else -1
            if self._steadiness >= 0:  # Where the work itself varies, a neighbour says nothing.
                if last.slow_side == last.second and self._in_spell(last, pair):
                    self._tally = self._tally_before_last
                beside = (pair, last) if pair.slow_side != pair.second else (pair,)
                excused = any(self._in_spell(pair, each) for each in beside)
        self._last, self._tally_before_last = pair, self._tally
        if not excused:
            self._tally = self._tally.plus(pair)

    def confirmed(self, side: int, tail: float) -> bool:
        """Does this side have more of the stalls than the order's coin can explain?"""
        wealth = self._log_wealth[side]
        most = max(wealth)
        mean = sum(math.exp(each - most) for each in wealth) / len(wealth)
        return most + math.log(mean) >= -math.log(tail)

    def mean_shift(self) -> float:
        """The log ratio of the means."""
        baseline, candidate = self._tally.log_totals
        return candidate - baseline if baseline > -math.inf else 0.0

    def surplus(self) -> int:
        """The candidate's stalls, less the baseline's."""
        return self._tally.surplus

    def _in_spell(self, pair: _Pair, neighbour: _Pair) -> bool:
        """Was the other variant slower than usual too, right beside this pair's stall?"""
        other, size = 1 - pair.slow_side, abs(pair.excess)
        if size <= _STALL:
            return False
        # Against its usual level, so that a variant's rare quick runs are not taken for calm.
        usual = median_low(each.logs[other] for each in self._recent)
        return neighbour.logs[other] - usual > max(size / 4, _STALL)

    def _bet_on(self, slow_side: int) -> None:
        for side, wealth in enumerate(self._log_wealth):
            for index, stake in enumerate(_STAKES):
                wealth[index] += math.log1p(stake if side == slow_side else -stake)
