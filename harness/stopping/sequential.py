"""Two variants on one subject, followed as the replications come in."""

import math
from dataclasses import replace
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from harness.errors import UsageError
from harness.model import Caveat, Decision, Design, Run, Verdict, loss_sign
from harness.stopping import clear_change, hosts
from harness.stopping.looks import Spending, is_sequential_look, next_look
from harness.stopping.unpaired_runs import FEWEST_PAIRS, UnpairedRuns
from harness.tracks import Subject, Track
from harness.units import quantile_of
from harness.verdict import fixed, intervals, patterns
from harness.verdict.comparison import Comparison
from harness.verdict.judgement import Judgement, Levels, judge, levels_for
from harness.verdict.observations import Observations, observations_of
from harness.verdict.typical import TypicalRun, mean_disagrees, mean_interval

_DISAGREEMENT = "the typical run does not speak for the total"
_MEAN = fixed.Choice("mean", mean_interval, _DISAGREEMENT)
_MEAN_OF_FEW = fixed.Choice("mean", intervals.mean_by_t, _DISAGREEMENT)
_CLEAR = fixed.Choice("geometric", intervals.geometric_by_t, "the change is far beyond the noise")
# The mean's interval is wide for a lone stall, and then narrows far sooner than by a square root.
_MOST_TIMES_AS_MANY = 5
_SIZE = 0.5  # A change is worth reading once its half-width is this part of it.
_NEAR_ARM = 0.6  # The same, for the way from the estimate to the bound that is nearer to zero.
_SMALL = 0.04  # Up to here and twice the margin, that would take four times the verdict's runs.
_NEARLY = 0.85  # Of the margin. A change that is right on it seldom seems smaller than this.


class Need(IntEnum):
    """What a comparison still needs."""

    NOTHING = 0
    CANDIDATE = 1  # Only its stalls are in question.
    PAIRS = 2


class Pace(NamedTuple):
    """What is known of the two variants' runs, which tells how few of them can do."""

    seeded: bool  # Their work may depend on the seed, so a few inputs do not speak for all.
    dear: bool
    warm_ups: tuple[Run, ...] = ()  # The baseline's first and the candidate's.


def decision_for(design: Design, subject: Subject, *, fixed_count: bool) -> Decision:
    """The decision with this subject's own margin, and the statistic that its design calls for."""
    decision = design.decision
    if not subject.decides or design.replications or design.builds > 1:
        default = "mean"
    else:
        default = "mean" if not design.paired else "geometric" if fixed_count else "typical"
    statistic = decision.statistic_or(default)
    if subject.within and quantile_of(subject.within) != quantile_of(decision.statistic_or("")):
        if subject.decides:
            raise UsageError(
                f"only the {subject.within} of each process was stored for '{subject.name}';"
                " measure anew for another statistic"
            )
    elif quantile_of(subject.within):  # It has been taken already.
        decision, statistic = replace(decision, method="auto"), default
    if statistic == "typical" and not (subject.decides and design.paired and design.builds == 1):
        statistic = "mean"
    margin = subject.metric.margin or design.benchmark_margins.get(subject.benchmark)
    return replace(decision, margin=margin or decision.margin, statistic=statistic)


class SequentialComparison:
    """Reads the two variants' tracks as they grow, from replication `start` on."""

    def __init__(
        self,
        subject: Subject,
        tracks: dict[str, Track],
        variants: tuple[str, str],
        spending: Spending,
        pace: Pace,
        start: int = 0,
    ) -> None:
        self.subject, self._variants, self._spending = subject, variants, spending
        self._design = design = spending.design
        self._old, self._new = (tracks[name] for name in variants)
        self._decision = decision_for(design, subject, fixed_count=spending.fixed_count)
        names = (subject.name,) if subject.name else ("", variants[1], subject.metric.name)
        accepted = design.decision.accepted_loss(*names)
        # A slowdown of any size needs no more runs than it takes to report it.
        self._accepted = None if accepted == math.inf else accepted
        self._is_accepted = accepted is not None
        self._start = self._next = start
        self._pairs: list[int] = []
        self._typical: TypicalRun | None = None
        if self._decision.statistic == "typical":
            self._typical = TypicalRun(self._decision, subject.metric.better)
            self._decision = replace(self._decision, statistic="mean")  # Should a zero come.
        self._seeded, self._warm_up = pace.seeded, _change_in(pace.warm_ups, subject)
        by_default = (
            design.decision.statistic_or("typical") == "typical" and not design.replications
        )
        self._may_end_early = (
            pace.dear
            and not pace.seeded
            and by_default
            and subject.decides
            and design.paired
            and design.builds == 1
            and not design.ranked
            and self._accepted is None
        )
        self._unpaired = UnpairedRuns(
            self._decision.margin, subject.metric.better, design.runs_for_a_pass
        )
        self._counted = (0, 0), 0  # Of unpaired runs, with the tracks' lengths that it is for.
        self._loss = 0, 0.0  # With the count that it is for.
        self._wanted: tuple[object, Need] = (None, Need.PAIRS)

    @property
    def n(self) -> int:
        if self._design.paired:
            self._catch_up()
            return len(self._pairs)
        if self._counted[0] != (sizes := (len(self._old), len(self._new))):
            self._counted = sizes, min(map(len, self._tracks()))
        return self._counted[1]

    def standing(self, family: int) -> Judgement | None:
        """With alpha shared for every claim, and rough bounds; None between looks."""
        strict = self._levels(family).difference
        return self._judge(Levels(strict, strict), rough=True)[0] if self._at_look() else None

    def could_be_better(self, family: int) -> bool:
        """Has the candidate not been shown to trail, by however little?"""
        strict = self._levels(family).difference
        return self.n < 2 or not trails(self._judge(Levels(strict, strict), rough=True)[0])

    def loss(self) -> float:
        """How much worse the candidate seems. The typical run or the mean, whichever is worse."""
        if (n := self.n) and self._loss[0] != n:
            data, sign = self._observations(), loss_sign(self.subject.metric.better)
            losses = [sign * self._judge(self._levels(1), rough=True, data=data)[0].change.estimate]
            if self._typical:
                losses.append(sign * (data.b.mean() / data.a.mean() - 1))
            self._loss = n, max(losses)
        return self._loss[1]

    def looks_worse(self) -> bool:
        return not self.n or self.loss() > self._decision.margin

    def has_passed(self, family: int) -> bool:
        enough = self._at_look() and self._runs >= self._design.runs_for_a_pass
        return enough and self._passes(self._judge(self._levels(family), rough=True)[0])

    def has_regressed(self, family: int, *, cheap: bool) -> bool:
        if self._is_accepted or self.n < 2 or self.need(family, cheap=cheap):
            return False
        return self._judge(self._levels(family), rough=True)[0].verdict == Verdict.WORSE

    def is_clear(self, family: int) -> bool:
        if not self._may_end_early or self.n < clear_change.FEWEST:
            return False
        found, choice = self._judge(self._levels(family))
        return (
            choice is _CLEAR and self._outlasts_stalls(found) and self._suffices(found, cheap=True)
        )

    def need(self, family: int, *, cheap: bool) -> Need:
        """While runs are `cheap`, it asks for more than the bare verdict."""
        state = self.n, self._runs, family, cheap
        if self._wanted[0] != state:
            self._wanted = state, self._need(self._levels(family), cheap=cheap)
        return self._wanted[1]

    def comparison(self, family: int, *, unfinished: bool = False) -> Comparison:
        """Needs at least one value a side. An `unfinished` one gets no pass on too few runs."""
        n, data = self.n, self._observations()
        found, choice = self._judge(self._levels(family), data=data)
        missing = self._design.runs_for_a_pass - self._runs
        unfinished = unfinished or self._unpaired.stalled_at is not None
        if unfinished and missing > 0 and self._passes(found) and self.subject.decides:
            wary = self._allowing_for_stalls(found)
            found = found if wary.verdict == found.verdict and self._passes(wary) else wary
        else:
            missing = 0
        result = fixed.comparison_of(data, self._decision, choice, found, self._levels(family, 1))
        if self._typical and choice is not _CLEAR:
            result = self._as_sequential(result, self._typical, choice, data)
        if choice.reason == _DISAGREEMENT:
            odd = patterns.odd_runs(data, result.margin, standard_errors=0)
            result = replace(result, mean_took_over=True, odd_runs=odd)
        more = result.more_replications
        caveats = [*result.caveats, *hosts.disagreement(self._old, self._new, result.margin)]
        if self._design.builds > 1 and more:
            advice = "Builds are the units here, so more `builds` help more than more replications."
            caveats.append(Caveat("builds", advice))
            more = n
        if more and not self._spending.fixed_count:
            more = missing or max(more, self._design.runs_for_a_pass - n)
        units = "replications" if self._design.paired else "runs"
        return replace(
            result,
            units_name="builds" if self._design.builds > 1 else units,
            n=(result.n[0], result.n[1] + len(self._unpaired.values)),
            runs=self._runs,
            statistic=self.subject.within if quantile_of(self.subject.within) else result.statistic,
            more_replications=more,
            caveats=tuple(caveats),
            group=self.subject.benchmark,
        )

    def _as_sequential(
        self, result: Comparison, typical: TypicalRun, choice: fixed.Choice, data: Observations
    ) -> Comparison:
        assert result.change is not None
        n, more = len(data.a), None
        if result.more_replications:
            more = fixed.more_needed(n, result.change, result.margin, inflation=1.1)
        if choice is _MEAN:
            return replace(result, more_replications=more and min(more, _MOST_TIMES_AS_MANY * n))
        after = partial(typical.interval, result.change.level)
        return replace(result, more_replications=more, interval_after=after)

    @property
    def _runs(self) -> int:
        """Of the candidate, in which its stalls had the chance to show."""
        return self._unpaired.runs_beside(self.n)

    def _catch_up(self) -> None:
        newest = next(reversed(self._new), -1)
        for index in range(self._next, newest + 1):
            if index in self._old and index in self._new:
                (old_run, old), (new_run, new) = self._old[index], self._new[index]
                self._pairs.append(index)
                if not 1e-70 < min(old, new) <= max(old, new) < 1e70:  # Squared ratios must fit.
                    self._typical = None
                if self._typical:
                    self._typical.add(old, new, new_run.position > old_run.position)
            elif index in self._new and self._typical and self._pairs:
                self._unpaired.add(self._new[index][1], self._typical.values)
        self._next = max(self._next, newest + 1)

    def _levels(self, family: int, later: int = 0) -> Levels:
        share, n = 1.0, self.n
        if self.subject.decides and not self._typical:
            share = self._spending.share(n, later)
        share *= 1 - clear_change.SHARE * self._may_end_early
        return levels_for(self._decision, family if self.subject.decides else 1, share)

    def _at_look(self) -> bool:
        if (n := self.n) < 2 or self._typical:
            return is_sequential_look(n)
        if not self._design.paired:  # The two get there one after the other.
            old, new = (next(reversed(track)) + 1 for track in (self._old, self._new))
            n = new if old >= new else 0
        return next_look(self._design, n)[1] == n

    def _judge(
        self, levels: Levels, *, rough: bool = False, data: Observations | None = None
    ) -> tuple[Judgement, fixed.Choice]:
        """The verdict, and which interval gives it."""
        if self._may_end_early and clear_change.FEWEST <= self.n <= clear_change.MOST:
            alpha = (1 - levels.difference) * clear_change.SHARE / (1 - clear_change.SHARE)
            data = data or self._observations()
            margin = self._decision.margin
            if found := clear_change.clear_change(data, alpha, margin, self._warm_up):
                change = replace(found.change, level=levels.difference)
                return replace(found, change=change), _CLEAR
        decision, better = self._decision, self.subject.metric.better
        if typical := self._typical:
            choice = fixed.Choice(
                "typical",
                lambda _, level: typical.interval(level),
                "it stays valid however often it is looked at",
            )
            interval = partial(typical.interval, rough=rough and self._accepted is None)
            found = judge(interval, levels, decision.margin, better)
            values = typical.values
            if mean_disagrees(values, self._as_gated(found)):
                choice = _MEAN
                found = fixed.judge_fixed(
                    data or self._observations(), choice, levels, found.margin
                )
            return self._unpaired.counted_in(found, values), choice
        data = data or self._observations()
        choice = fixed.choose(data, decision.statistic_or("mean"), decision.method)
        found = fixed.judge_fixed(data, choice, levels, decision.margin)
        # Where the budget has room for few, the geometric mean stands in for the typical run.
        stands_in = choice.statistic == "geometric" != self._design.decision.statistic_or("")
        if stands_in and mean_disagrees(np.array([data.a, data.b]), self._as_gated(found)):
            return fixed.judge_fixed(data, _MEAN_OF_FEW, levels, decision.margin), _MEAN_OF_FEW
        return found, choice

    def _need(self, levels: Levels, *, cheap: bool) -> Need:
        design, n = self._design, self.n
        if not self._at_look():
            return Need.PAIRS
        found, _ = self._judge(levels, rough=True)
        need = Need.NOTHING
        is_spared = self._may_end_early and self._outlasts_stalls(found)
        is_pass = found.verdict != Verdict.WORSE or self._passes(found)
        if is_pass and not is_spared and self._runs < design.runs_for_a_pass:
            alone = self._typical and n >= FEWEST_PAIRS and self._unpaired.stalled_at is None
            if not alone or self._seeded or design.ranked or design.together or self._accepted:
                return Need.PAIRS
            need = Need.CANDIDATE
        enough = self._answers(found) and self._suffices(self._judge(levels)[0], cheap=cheap)
        return need if enough else Need.PAIRS

    def _allowing_for_stalls(self, found: Judgement, share_of_alpha: float = 1.0) -> Judgement:
        """Widens it by the share of doubled runs that could have gone unseen so far."""
        alpha = share_of_alpha * (1 - self._decision.confidence)
        return found.allowing_for_stalls(1 - alpha ** (1 / max(self._runs, 1)))

    def _outlasts_stalls(self, found: Judgement) -> bool:
        """Is it a change that no stalls could undo, of those that the runs may have missed?"""
        size = found.change.estimate
        likeliest = replace(found, change=replace(found.change, low=size, high=size))
        is_gain = found.verdict == Verdict.BETTER and self._may_gain_early()
        is_change = is_gain or found.verdict == Verdict.WORSE
        # The other half of alpha is left for the estimate's own error.
        return is_change and self._allowing_for_stalls(likeliest, 0.5).verdict == found.verdict

    def _may_gain_early(self) -> bool:
        """A gain is a pass, so nothing else that is known of its few runs may speak against it.

        A stall may also be far longer than a run. A gate seldom meets a clear gain, so there it
        costs little to look for those.
        """
        sign = loss_sign(self.subject.metric.better)
        if self._design.is_gate or (self._warm_up is not None and sign * self._warm_up >= 0):
            return False
        if self.subject.inner or self.subject.metric.name != "wall":
            return True
        old, new = (sum(run.metrics["wall"] for run, _ in t.values()) for t in self._tracks())
        return new < old  # With the waits for a CPU.

    def _passes(self, found: Judgement) -> bool:
        return found.regression_ruled_out or found.within(self._accepted)

    def _as_gated(self, found: Judgement) -> Judgement:
        """A slowdown that is meant must hold up to the mean as any other pass does."""
        if found.regression_ruled_out or not found.within(self._accepted):
            return found
        return replace(found, margin=found.margin + (self._accepted or 0))

    def _answers(self, found: Judgement) -> bool:
        if self._accepted is not None and not self._passes(found):
            least = found.change.low if found.better == "lower" else -found.change.high
            return least > self._accepted or found.change.half_width < found.margin / 2
        one_side = self._decision.one_side_answered(
            found.regression_ruled_out, found.gain_ruled_out
        )
        return found.verdict != Verdict.INCONCLUSIVE or one_side

    def _suffices(self, found: Judgement, *, cheap: bool) -> bool:
        decision, change = self._decision, found.change
        if not self._answers(found) or change.half_width > (decision.precision or math.inf):
            return False
        if cheap and found.regression_ruled_out:
            growing = patterns.growth(self._observations(), decision.margin)
            if [each.variant for each in growing] == [self._variants[1]]:
                return False  # More runs may well take it beyond the margin.
        size = abs(change.estimate)
        if found.verdict not in (Verdict.BETTER, Verdict.WORSE) or math.isinf(size):
            return True
        # A lopsided interval can be narrow enough, and still reach almost to zero.
        doubt = max(
            change.half_width, _SIZE / _NEAR_ARM * (size - min(map(abs, (change.low, change.high))))
        )
        if cheap and size > min(_SMALL, 2 * decision.margin) and doubt > _SIZE * size:
            return False
        if found.verdict == Verdict.BETTER and decision.alternative == "worse":
            return True
        # A change that seems to lie inside the margin is measured on, towards `equivalent`.
        if size < _NEARLY * decision.margin and self.n < self._design.runs_for_a_pass:
            return False
        return size + change.half_width / 2 >= decision.margin * (1 - 1e-9)

    def _tracks(self) -> list[Track]:
        """The runs that count."""
        if self._design.paired:
            return [{i: track[i] for i in self._pairs} for track in (self._old, self._new)]
        # The baseline may have run on beside other candidates, in other conditions.
        end = math.inf
        if not self._spending.fixed_count:
            end = next_look(self._design, next(reversed(self._new), 0) + 1)[1]
        return [
            {i: entry for i, entry in track.items() if self._start <= i < end}
            for track in (self._old, self._new)
        ]

    def _observations(self) -> Observations:
        tracks = dict(zip(self._variants, self._tracks(), strict=True))
        return observations_of(self._design, self.subject, tracks)


def _change_in(pair: tuple[Run, ...], subject: Subject) -> float | None:
    name = subject.metric.name
    if subject.inner or len(pair) < 2 or not all(run.metrics.get(name) for run in pair):
        return None
    old, new = (run.own_time if name == "wall" else run.metrics[name] for run in pair)
    return new / old - 1 if old else None


def trails(found: Judgement) -> bool:
    return found.change.low > 0 if found.better == "lower" else found.change.high < 0
