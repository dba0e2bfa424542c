"""Watches the slow runs of paired series, which an interval for the typical run cannot see."""

import math
from dataclasses import dataclass

_STALL = math.log(1.1)
_CAP = math.log(4)  # So that one long hiccup of the machine is outweighed in about 150 pairs.
_STAKES = (0.3, 0.6, 0.9)


@dataclass(frozen=True)
class _Pair:
    logs: tuple[float, float]
    excess: float  # The candidate's log ratio, beyond the typical one.
    second: int  # The side that ran second.

    @property
    def slow_side(self) -> int:
        return int(self.excess > 0)

    def in_spell_with(self, neighbour: "_Pair") -> bool:
        """Was the other variant slow too, right beside this pair's stall?"""
        other = 1 - self.slow_side
        rise = neighbour.logs[other] - self.logs[other]
        return abs(self.excess) > _STALL and rise > abs(self.excess) / 2


class StallWatch:
    """Takes pairs of logarithms of cost. Side 0 is the baseline and side 1 the candidate."""

    def __init__(self) -> None:
        self.counts = [0, 0]
        self._log_wealth = [[0.0] * len(_STAKES), [0.0] * len(_STAKES)]
        self._log_totals = [-math.inf, -math.inf]
        self._last: _Pair | None = None
        self._last_excused = False
        self._steadiness = 0

    def add(self, baseline: float, candidate: float, candidate_second: bool, shift: float) -> None:
        """`shift` is the typical log ratio, as far as earlier pairs tell."""
        change = candidate - baseline
        last = self._last
        if abs(change) > max(_STALL, 2 * abs(shift)):
            self._bet_on(int(change > 0))
        pair = _Pair((baseline, candidate), change - shift, int(candidate_second))
        excused = False
        if last:
            self._steadiness += 1 if abs(min(pair.logs) - min(last.logs)) < _STALL else -1
            # Where the work varies from pair to pair, a slow neighbour says nothing.
            steady = self._steadiness >= 0
            ran_into_spell = last.slow_side == last.second and last.in_spell_with(pair)
            if not (self._last_excused or (steady and ran_into_spell)):
                self._log_totals = self._with(last)
            excused = steady and pair.slow_side != pair.second and pair.in_spell_with(last)
        self._last, self._last_excused = pair, excused

    def confirmed(self, side: int, tail: float) -> bool:
        """Does this side have more of the stalls than the order's coin can explain?"""
        wealth = self._log_wealth[side]
        most = max(wealth)
        mean = sum(math.exp(each - most) for each in wealth) / len(wealth)
        return most + math.log(mean) >= -math.log(tail)

    def mean_shift(self) -> float:
        """The log ratio of the means, without pairs at the edge of a spell that slowed both."""
        counted = self._last and not self._last_excused
        totals = self._with(self._last) if self._last and counted else self._log_totals
        return totals[1] - totals[0] if totals[0] > -math.inf else 0.0

    def _bet_on(self, slow_side: int) -> None:
        self.counts[slow_side] += 1
        for side, wealth in enumerate(self._log_wealth):
            for index, stake in enumerate(_STAKES):
                wealth[index] += math.log1p(stake if side == slow_side else -stake)

    def _with(self, pair: _Pair) -> list[float]:
        logs = list(pair.logs)
        if self._log_totals[0] > -math.inf:  # The first pair has no typical ratio to exceed.
            logs[pair.slow_side] -= max(abs(pair.excess) - _CAP, 0.0)
        return [
            max(total, log) + math.log1p(math.exp(-abs(total - log)))
            for total, log in zip(self._log_totals, logs, strict=True)
        ]
