"""A confidence sequence for the shift between paired runs: an interval valid at every look.

If the candidate is the baseline plus a shift s, the coin that orders each pair makes its change
symmetric about s, whatever the machine does. So a bet on the side of s that the change falls is
fair, and by Ville's inequality the wealth reaches 1 / alpha with a chance of at most alpha. We bet
as if the shift were a step above s (or below), and reject s once that has made us rich.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import fields
from statistics import median

import numpy as np

from harness.stats.estimate import Floats
from harness.stats.forecast import Forecaster, Outlook, likelihood

UP, DOWN = 1, -1
_STAKE = 0.99  # Never all in, so that one wrong forecast is not the end.
_LEAST_STAKE = 0.05
_TRUST = 25.0  # How many won bets a forecast is credited with at the start.
_WINDOW = 32
_CHUNK_PAIRS = 1024
_BISECTIONS = 10
_FARTHEST = 700.0  # Beyond this, a logarithm's ratio overflows.


class ShiftSequence:
    """Takes pairs one by one, in constant time, and keeps score at the `anchors`.

    `step` is the size of shift that the bets are tuned to find. At each shift, the two bets share
    alpha. The one towards half a step gets the part `tilt` of it, so that zero and a whole step
    are told apart sooner; every shift is still rejected with a chance of alpha at most.
    """

    def __init__(self, anchors: Sequence[float], step: float, tilt: float = 0.5) -> None:
        self.n = 0
        self._tilt, self._pivot = tilt, step / 2
        self._unit = min(max(step, 0.005), 0.02)
        self._step = step / self._unit
        self._anchors = sorted(anchors)
        self._shifts = np.array(self._anchors * 2) / self._unit
        self._directions = np.repeat([UP, DOWN], len(anchors))
        self._purse = _Purse(len(self._shifts))
        self._probes = self._step * np.array([1, 0.5, -1, -0.5])
        self._probe_fit = np.zeros(len(self._probes))
        self._forecaster = Forecaster()
        self._window: deque[tuple[float, float]] = deque(maxlen=_WINDOW)
        self._stance = (0.0, math.inf, self._step)
        self._pairs: list[Outlook] = []
        self._stances: list[tuple[float, float, float]] = []
        self._scored = 0  # Of the open chunk's pairs.
        self._chunks: list[tuple[Outlook, Floats]] = []

    @property
    def rough_shift(self) -> float:
        return self._stance[0] * self._unit

    def add(self, log_ratio: float, candidate_second: bool) -> None:
        change = log_ratio / self._unit
        order = 1.0 if candidate_second else -1.0
        shift, doubt, _ = self._stance
        if shift:  # Most changes are small, so a doubtful estimate is pulled towards zero.
            shift *= shift**2 / (shift**2 + (doubt / 6) ** 2)
        pair = self._forecaster.outlook(change, order, shift)
        self._forecaster.learn(change, order, pair.densities(np.array([shift]))[0, 0])
        self._keep(pair)
        self._window.append((change, order))
        self._take_stance()

    def leans(self, direction: int) -> bool:
        """Does a whole step in this direction fit better than half a step?"""
        self._score()
        whole, half = self._probe_fit[:2] if direction == UP else self._probe_fit[2:]
        return bool(whole >= half)

    def rough_bound(self, direction: int, alpha: float) -> float:
        """The lower (UP) or upper (DOWN) bound, rounded outwards to just inside an anchor."""
        self._score()
        wealth = self._purse.log_wealth[self._directions == direction].tolist()
        beaten = [
            direction * anchor
            for anchor, reached in zip(self._anchors, wealth, strict=True)
            if reached >= self._needed(anchor, direction, alpha)
        ]
        return direction * (max(beaten, default=-math.inf) + 1e-9 * self._unit)

    def bound(self, direction: int, alpha: float) -> float:
        """The bound itself, which lies on the same side of every anchor as the rough one."""
        outer = direction * self.rough_bound(direction, alpha)
        inner = min(
            (direction * a for a in self._anchors if direction * a > outer), default=math.inf
        )
        return direction * self._search(direction, alpha, self.n, outer, inner)

    def bound_after(self, n: int, direction: int, alpha: float) -> float:
        """The bound as it stood after the first `n` pairs."""
        return direction * self._search(direction, alpha, n, -math.inf, math.inf)

    def changes(self) -> Floats:
        return np.concatenate([pairs.change for pairs, _ in self._history(self.n)]) * self._unit

    def _needed(self, shift: float, direction: int, alpha: float) -> float:
        """The log of the wealth at which a shift is rejected."""
        towards_pivot = direction * (self._pivot - shift) > 0
        return -math.log(alpha * (self._tilt if towards_pivot else 1 - self._tilt))

    def _search(self, direction: int, alpha: float, n: int, outer: float, inner: float) -> float:
        """Close in on the edge between `outer`, which is rejected, and `inner`, which is not.

        Both are signed so that `outer` is the smaller.
        """
        history = self._history(n)

        def rejected(signed: float) -> bool:
            shift, purse = direction * signed / self._unit, _Purse(1)
            for pairs, stances in history:
                steps = _steps(shift, direction, *stances.T)
                fit = likelihood(pairs.densities(np.stack([shift + steps, shift - steps], axis=1)))
                purse.bet(fit[:, :1], fit[:, 1:])
            return bool(purse.log_wealth[0] >= self._needed(direction * signed, direction, alpha))

        if n * math.log1p(_STAKE) < -math.log(alpha * self._tilt):
            return outer
        if inner == math.inf:
            inner = max(outer, direction * self.rough_shift)
            stride = self._unit / 2
            while rejected(inner) and stride < _FARTHEST:
                outer, inner, stride = inner, inner + stride, stride * 2
        stride = self._unit / 2
        while outer == -math.inf:
            if stride > _FARTHEST:
                return outer
            if rejected(inner - stride):
                outer = inner - stride
            else:
                inner, stride = inner - stride, stride * 2
        for _ in range(_BISECTIONS):
            middle = (outer + inner) / 2
            outer, inner = (middle, inner) if rejected(middle) else (outer, middle)
        return outer

    def _take_stance(self) -> None:
        """From the pairs so far: where the shift seems to be, how surely, and the least step."""
        self.n += 1
        changes = [change for change, _ in self._window]
        by_order = [[c for c, order in self._window if order == sign] for sign in (1, -1)]
        balanced = min(map(len, by_order)) >= 2
        # Averaging the two orders cancels a position effect.
        recent = sum(map(median, by_order)) / 2 if balanced else median(changes)
        spread = median(abs(change - recent) for change in changes)
        shift = self._stance[0] + (recent - self._stance[0]) / max(self.n - _WINDOW + 1, 1)
        doubt = 3 * (spread + min(self._step, 1)) / math.sqrt(self.n)
        # No shift within half a step of the truth can be rejected, so the step shrinks where the
        # data allow a tighter interval: when they are very quiet, or many.
        shrinking = max(self._step * math.sqrt(_WINDOW), 10 * spread) / math.sqrt(self.n)
        least_step = min(self._step, 8 * spread + 0.1, shrinking) if self.n > 2 else self._step
        self._stance = (shift, doubt, least_step)

    def _score(self) -> None:
        """Settle the bets on new pairs. It waits to be asked, since many at once are quicker."""
        if self._scored == len(self._pairs):
            return
        pairs, stances = self._open_chunk(self._scored)
        steps = _steps(self._shifts, self._directions, *stances.T[..., None])
        probes = self._probes[None].repeat(len(steps), axis=0)
        points = np.concatenate([self._shifts + steps, self._shifts - steps, probes], axis=1)
        fit, count = likelihood(pairs.densities(points)), len(self._shifts)
        self._purse.bet(fit[:, :count], fit[:, count : 2 * count])
        self._probe_fit += np.log(fit[:, 2 * count :]).sum(axis=0)
        self._scored = len(self._pairs)

    def _keep(self, pair: Outlook) -> None:
        self._pairs.append(pair)
        self._stances.append(self._stance)
        if len(self._pairs) == _CHUNK_PAIRS:
            self._score()
            self._chunks.append(self._open_chunk())
            self._pairs, self._stances, self._scored = [], [], 0

    def _open_chunk(self, start: int = 0) -> tuple[Outlook, Floats]:
        columns = zip(*(vars(pair).values() for pair in self._pairs[start:]), strict=True)
        return Outlook(*map(np.concatenate, columns)), np.array(self._stances[start:])

    def _history(self, n: int) -> list[tuple[Outlook, Floats]]:
        """The first `n` pairs and the stances taken before them, in chunks of bounded size."""
        chunks = [*self._chunks, self._open_chunk()] if self._pairs else self._chunks
        return [
            (Outlook(*(getattr(pairs, f.name)[:left] for f in fields(Outlook))), stances[:left])
            for left, (pairs, stances) in zip(range(n, 0, -_CHUNK_PAIRS), chunks, strict=False)
        ]


def _steps(
    shifts: Floats | float,
    directions: np.ndarray | int,
    seeming_shift: Floats | float,
    doubt: Floats | float,
    least_step: Floats | float,
) -> Floats:
    """How far from each tested shift the bet puts the truth: further where it clearly is."""
    return np.asarray(
        directions * np.maximum(least_step, directions * (seeming_shift - shifts) - doubt)
    )


class _Purse:
    """The wealth of several bets. Each stakes less as its own record shows it overconfident."""

    def __init__(self, bets: int) -> None:
        self.log_wealth = np.zeros(bets)
        self._record = np.full((2, 1, bets), _TRUST)  # The sums of returns and of their squares.

    def bet(self, fit: Floats, mirrored_fit: Floats) -> None:
        """By pair and bet. A change on the other side would swap the two fits, so it is fair."""
        returns = (fit - mirrored_fit) / (fit + mirrored_fit)
        record = np.concatenate([self._record, [returns, returns**2]], axis=1).cumsum(axis=1)
        stakes = (record[0, :-1] / record[1, :-1]).clip(_LEAST_STAKE, _STAKE)
        self.log_wealth += np.log1p(stakes * returns).sum(axis=0)
        self._record = record[:, -1:]
