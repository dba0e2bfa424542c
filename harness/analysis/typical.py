"""The rule of `replications: auto`: the typical run decides, and the mean stands guard."""

import math
from dataclasses import dataclass, replace
from functools import partial

from harness.analysis.intervals import change_from_logs
from harness.analysis.verdict import Judgement, Levels, judge
from harness.model import Caveat, Decision, Direction, Verdict, loss_sign
from harness.stats.betting import DOWN, UP, ShiftSequence
from harness.stats.estimate import Estimate, tail_area
from harness.stats.quantiles import pseudo_median
from harness.stats.stalls import StallWatch
from harness.units import format_percent

FEWEST_TO_PASS = 15
FEWEST_TO_STOP = 17  # A stall in one run of ten has shown itself by then in 5 cases of 6.
METHOD = "sign-flip confidence sequence"
_COARSE_TIES = 0.1  # With this share of tied pairs, the timer is too coarse for the typical run.
_STALLS_SHARE = 0.04  # Of alpha, for the bet on which side has the stalls.
_TILT = 0.85  # Of the rest, for the bet that tells no change from a regression.
_FEWEST_FOR_A_SIZE = 12
_PAIRS_FOR_A_TYPICAL_RATIO = 9
_SUSPECT_SHARE = 0.1  # Of runs. A surplus of stalls this large holds up a pass,
_SUSPECT_UNTIL = 100  # until the bet has had the time to confirm it.


@dataclass(frozen=True)
class Ruling:
    judgement: Judgement
    by_stalls: bool = False
    note: Caveat | None = None  # Mostly, why a pass that the interval allows is not given.


class Typical:
    """Takes pairs of values above zero. Inside, they are logarithms of cost: higher is worse."""

    def __init__(self, decision: Decision, better: Direction) -> None:
        self._decision, self._better = decision, better
        self._sign = loss_sign(better)
        edges = math.log1p(decision.margin), math.log(max(1 - decision.margin, 1e-6))
        self._gain, self._loss = sorted(self._sign * edge for edge in edges)
        step = math.log1p(min(decision.margin, 2 * (decision.precision or math.inf)))
        tilt = _TILT if decision.alternative == "two-sided" else 0.5
        self._sequence = ShiftSequence([self._gain, 0.0, self._loss], step, tilt)
        self._stalls = StallWatch()
        self._ties = 0
        self._unwatched: list[tuple[float, float, bool]] = []
        self._unit = self._baseline_total = self._loss_total = self._loss_squares = 0.0

    @property
    def n(self) -> int:
        return self._sequence.n

    @property
    def coarse(self) -> bool:
        return self._ties > _COARSE_TIES * self.n

    def add(self, baseline: float, candidate: float, candidate_second: bool) -> None:
        logs = self._sign * math.log(baseline), self._sign * math.log(candidate)
        self._sequence.add(logs[1] - logs[0], candidate_second)
        # A stall is a departure from the typical ratio, which takes a few pairs to know.
        self._unwatched.append((*logs, candidate_second))
        if self.n >= _PAIRS_FOR_A_TYPICAL_RATIO:
            for pair in self._unwatched:
                self._stalls.add(*pair, self._sequence.rough_shift)
            self._unwatched.clear()
        self._unit = self._unit or baseline
        loss = self._sign * (candidate - baseline) / self._unit
        self._baseline_total += baseline / self._unit
        self._loss_total += loss
        self._loss_squares += loss * loss
        self._ties += candidate == baseline

    def rough(self, levels: Levels) -> Judgement:
        """The interval's own verdict, in constant time, with bounds only as sharp as that needs."""
        return judge(self._rough_interval, levels, self._decision.margin, self._better)

    def rule(self, levels: Levels, *, exact: bool = False) -> Ruling:
        found = self.rough(levels)
        if exact:
            found = replace(found, change=self.interval(found.change.level))
        mean = self._stalls.mean_shift()
        if found.verdict == Verdict.WORSE:
            split = mean < self._gain and self._mean_loss_bound(2) < 0
            return Ruling(found, note=self._split_verdict() if split else None)
        confirmed = partial(
            self._stalls.confirmed, tail=_STALLS_SHARE * tail_area(levels.difference)
        )
        if mean > self._loss and confirmed(1):
            return Ruling(Judgement(Verdict.WORSE, found.change, False, True), by_stalls=True)
        if not found.regression_ruled_out:
            return Ruling(found)
        if objection := self._objection(found.verdict, mean):
            return Ruling(
                Judgement(Verdict.INCONCLUSIVE, found.change, False, False), False, objection
            )
        # One odd run of the baseline is no reason to go on, since it hides no regression.
        if found.verdict == Verdict.BETTER or mean > self._gain or self._stalls.surplus() > -2:
            mean_agrees = found.verdict != Verdict.BETTER or self._loss_total < 0
        elif self._loss_total < 0 and confirmed(0):
            return Ruling(Judgement(Verdict.BETTER, found.change, True, False), by_stalls=True)
        else:
            mean_agrees = found.verdict != Verdict.EQUIVALENT
        if mean_agrees:
            return Ruling(found)
        unsure = Judgement(Verdict.INCONCLUSIVE, found.change, True, False)
        return Ruling(unsure, note=self._disagreement())

    def may_stop(self, ruling: Ruling) -> bool:
        """A change that looks well below the margin is measured on, towards `equivalent`."""
        found, sequence = ruling.judgement, self._sequence
        if found.verdict == Verdict.WORSE:
            # The first interval that excludes zero says little about the size of a large change.
            large = sequence.rough_shift > 2 * self._loss and self.n < _FEWEST_FOR_A_SIZE
            return ruling.by_stalls or (sequence.leans(UP) and not large)
        if self.n < FEWEST_TO_STOP:
            return False
        one_sided = self._decision.alternative == "worse"
        return (
            found.verdict != Verdict.BETTER or one_sided or ruling.by_stalls or sequence.leans(DOWN)
        )

    def interval(self, level: float) -> Estimate:
        low, high = (self._sequence.bound(side, _alpha(level)) for side in (UP, DOWN))
        changes = self._sequence.changes()
        if changes.max() - changes.min() < 1e-12 and low < changes[0] < high < math.inf:
            low = high = float(changes[0])  # Free of noise, as an instruction count may be.
        low, high = sorted((low, high))
        return self._as_change(min(max(pseudo_median(changes), low), high), low, high, level)

    def interval_after(self, level: float, n: int) -> Estimate:
        low, high = sorted(
            self._sequence.bound_after(n, side, _alpha(level)) for side in (UP, DOWN)
        )
        middle = (low + high) / 2 if math.isfinite(high - low) else self._sequence.rough_shift
        return self._as_change(middle, low, high, level)

    def _rough_interval(self, level: float) -> Estimate:
        low, high = (self._sequence.rough_bound(side, _alpha(level)) for side in (UP, DOWN))
        return self._as_change(self._sequence.rough_shift, low, high, level)

    def _as_change(self, shift: float, low: float, high: float, level: float) -> Estimate:
        low, high = (low, high) if self._sign > 0 else (-high, -low)
        return change_from_logs(Estimate(self._sign * shift + 0.0, low, high, level, METHOD))

    def _objection(self, verdict: Verdict, mean: float) -> Caveat | None:
        """Why slow runs might hide a regression that the typical run rules out."""
        if self.n < FEWEST_TO_PASS:
            return Caveat(
                "few",
                f"A pass takes {FEWEST_TO_PASS} replications, so that rare slow runs can show.",
            )
        typical = self._sequence.rough_shift
        tolerance = math.inf if verdict == Verdict.EQUIVALENT else max(self._loss, -typical / 4)
        mean_clears = self._mean_loss_bound(2) < 0
        # A coarse timer makes most pairs tie, and then only the mean can see a small change.
        if self.coarse and self._mean_loss_bound(2.5) >= self._decision.margin:
            message = "Many pairs tie, so the values are too coarse to rule out a change yet."
            return Caveat("coarse", message)
        # The machine's own slow runs can even out the means while the counts still differ.
        stalls_more = self._stalls.surplus() > _SUSPECT_SHARE * self.n and self.n < _SUSPECT_UNTIL
        if mean >= self._loss or ((stalls_more or mean - typical > tolerance) and not mean_clears):
            return self._disagreement()
        return None

    def _mean_loss_bound(self, standard_errors: float) -> float:
        """How much worse the candidate's mean is, plus so many standard errors."""
        variance = max(self._loss_squares - self._loss_total * self._loss_total / self.n, 0.0)
        return (self._loss_total + standard_errors * math.sqrt(variance)) / self._baseline_total

    def _mean_change(self) -> str:
        return format_percent(self._sign * self._mean_loss_bound(0), signed=True)

    def _disagreement(self) -> Caveat:
        return Caveat(
            "stalls",
            f"The mean ({self._mean_change()}) disagrees with the typical run. More replications"
            " will tell whether the odd runs behind that come from a variant or from the machine.",
        )

    def _split_verdict(self) -> Caveat:
        return Caveat(
            "mean",
            f"Only the typical run is worse; the mean is better ({self._mean_change()})."
            " If the total is what counts, decide with --statistic mean.",
        )


def _alpha(level: float) -> float:
    return (1 - _STALLS_SHARE) * (1 - level)
