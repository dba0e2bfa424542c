"""Two variants on one subject, followed as the replications come in."""

import math
from dataclasses import replace
from functools import partial

from harness.analysis import fixed, hosts, intervals
from harness.analysis.comparison import Comparison
from harness.analysis.evidence import gather
from harness.analysis.looks import Spending, next_look
from harness.analysis.observations import Observations, observations_of
from harness.analysis.runs import Subject, Track
from harness.analysis.typical import FEWEST_TO_STOP, Ruling, Typical
from harness.analysis.verdict import Judgement, Levels, levels_for
from harness.model import Caveat, Decision, Design, Verdict, loss_sign


def decision_for(design: Design, subject: Subject, *, fixed_count: bool) -> Decision:
    """The decision with this subject's own margin, and the statistic that its design calls for."""
    decision = design.decision
    if not subject.decides or design.replications or design.builds > 1:
        default = "mean"
    else:
        default = "geometric" if fixed_count else "typical" if design.paired else "mean"
    statistic = decision.statistic_or(default)
    if statistic == "typical" and not subject.decides:
        statistic = "mean"
    margin = subject.metric.margin or design.benchmark_margins.get(subject.benchmark)
    return replace(decision, margin=margin or decision.margin, statistic=statistic)


class Contest:
    """Reads the two variants' tracks as they grow, from replication `start` on."""

    def __init__(
        self,
        subject: Subject,
        tracks: dict[str, Track],
        variants: tuple[str, str],
        spending: Spending,
        start: int = 0,
    ) -> None:
        self.subject, self._variants, self._spending = subject, variants, spending
        self._design = design = spending.design
        self._old, self._new = (tracks[name] for name in variants)
        self._decision = decision_for(design, subject, fixed_count=spending.fixed_count)
        self._start = self._next = start
        self._pairs: list[int] = []
        self._typical: Typical | None = None
        if self._decision.statistic == "typical":
            self._typical = Typical(self._decision, subject.metric.better)
            self._decision = replace(self._decision, statistic="mean")  # Should a zero come.
        self._next_precision_check = 0
        self._settled_at: tuple[int, int] | None = None

    @property
    def n(self) -> int:
        if self._design.paired:
            self._catch_up()
            return len(self._pairs)
        return max(min(len(self._old), len(self._new)) - self._start, 0)

    def standing(self, family: int) -> Judgement | None:
        """The interval's own word with alpha shared for every claim; None between planned looks."""
        n = self.n
        strict = self._levels(family).difference
        if self._typical:
            return self._typical.rough(Levels(strict, strict))
        return self._judge(Levels(strict, strict)) if self._at_look(n) else None

    def could_be_better(self, family: int) -> bool:
        """Has the candidate not been shown to trail, by however little?"""
        found = self.standing(family)
        if found is None and self.n > 1:
            strict = self._levels(family).difference
            found = self._judge(Levels(strict, strict))
        return found is None or not trails(found, self.subject)

    def looks_worse(self) -> bool:
        found = self.standing(1)
        sign = loss_sign(self.subject.metric.better)
        return bool(found and sign * found.change.estimate > self._decision.margin)

    def worse_by_stalls(self, family: int) -> bool:
        ruling = self._typical.rule(self._levels(family)) if self.n and self._typical else None
        return bool(ruling and ruling.by_stalls and ruling.judgement.verdict == Verdict.WORSE)

    def settled(self, family: int) -> bool:
        n = self.n
        if self._settled_at == (n, family):
            return True
        if self._typical:
            ruling = self._typical.rule(self._levels(family))
            found = ruling.judgement if self._typical.may_stop(ruling) else None
        else:
            found = self._judge(self._levels(family)) if self._at_look(n) else None
        if found and self._answers(found) and self._precise(found, n):
            self._settled_at = n, family
        return self._settled_at == (n, family)

    def comparison(self, family: int) -> Comparison:
        """Needs at least one value a side."""
        n, data = self.n, self._observations()
        levels = self._levels(family)
        if self._typical:
            result = self._typical_comparison(self._typical, data, levels)
        else:
            result = fixed.compare_fixed(data, self._decision, levels, self._levels(family, 1))
        caveats = [*result.caveats, *hosts.disagreement(self._old, self._new, result.margin)]
        if self._design.builds > 1 and result.more_replications:
            advice = "Builds are the units here, so more `builds` help more than more replications."
            caveats.append(Caveat("builds", advice))
            result = replace(result, more_replications=n)
        units = "replications" if self._design.paired else "runs"
        return replace(
            result,
            units_name="builds" if self._design.builds > 1 else units,
            caveats=tuple(caveats),
            group=self.subject.benchmark,
        )

    def _catch_up(self) -> None:
        newest = min(next(reversed(self._old)), next(reversed(self._new)))
        for index in range(self._next, newest + 1):
            if index in self._old and index in self._new:
                (old_run, old), (new_run, new) = self._old[index], self._new[index]
                self._pairs.append(index)
                if not 1e-100 < min(old, new) <= max(old, new) < 1e100:
                    self._typical = None
                if self._typical:
                    self._typical.add(old, new, new_run.position > old_run.position)
        self._next = max(self._next, newest + 1)

    def _levels(self, family: int, later: int = 0) -> Levels:
        share = 1.0
        if self.subject.decides and not self._typical:
            share = self._spending.share(self.n, later)
        return levels_for(self._decision, family if self.subject.decides else 1, share)

    def _at_look(self, n: int) -> bool:
        if not self._design.paired:  # The two get there one after the other.
            n = len(self._new) if n > 1 and len(self._old) >= len(self._new) else 0
        return next_look(self._design, n)[1] == n

    def _judge(self, levels: Levels) -> Judgement:
        data = self._observations()
        choice = fixed.choose(data, self._decision.statistic_or("mean"), self._decision.method)
        return fixed.judge_fixed(data, choice, levels, self._decision.margin)

    def _answers(self, found: Judgement) -> bool:
        one_side = self._decision.one_side_answered(
            found.regression_ruled_out, found.gain_ruled_out
        )
        return found.verdict != Verdict.INCONCLUSIVE or one_side

    def _precise(self, found: Judgement, n: int) -> bool:
        if self._decision.precision is None:
            return True
        change = found.change
        if self._typical:
            if n < self._next_precision_check:  # The exact interval reads every pair.
                return False
            self._next_precision_check = math.ceil(n * 1.1)
            change = self._typical.interval(change.level)
        return change.half_width <= self._decision.precision

    def _observations(self) -> Observations:
        if self._design.paired:
            old, new = ({i: track[i] for i in self._pairs} for track in (self._old, self._new))
        else:
            # The baseline may have run on beside other candidates, in other conditions.
            end = math.inf
            if not self._spending.fixed_count:
                end = next_look(self._design, len(self._new))[1]
            old, new = (
                {i: entry for i, entry in track.items() if self._start <= i < end}
                for track in (self._old, self._new)
            )
        return observations_of(
            self._design, self.subject, dict(zip(self._variants, (old, new), strict=True))
        )

    def _typical_comparison(self, rule: Typical, data: Observations, levels: Levels) -> Comparison:
        ruling = rule.rule(levels, exact=True)
        found, n = ruling.judgement, rule.n
        return Comparison(
            self.subject.name,
            self.subject.metric,
            *self._variants,
            found.verdict,
            self._decision.margin,
            paired=True,
            n=(n, n),
            change=found.change,
            statistic="typical",
            reason="it stays valid however often it is looked at",
            regression_ruled_out=found.regression_ruled_out,
            gain_ruled_out=found.gain_ruled_out,
            by_stalls=ruling.by_stalls,
            more_replications=_more_after(ruling, data, self._decision.margin, coarse=rule.coarse),
            caveats=(ruling.note,) if ruling.note else (),
            observations=data,
            gather=partial(gather, data, self._decision),
            interval_after=partial(rule.interval_after, found.change.level),
        )


def _more_after(ruling: Ruling, data: Observations, margin: float, *, coarse: bool) -> int | None:
    found, n = ruling.judgement, len(data.a)
    if found.verdict != Verdict.INCONCLUSIVE:
        return None
    more = 0
    if not ruling.note:
        # The bets take longer to learn noise that comes in steps.
        more = fixed.more_needed(n, found.change, margin, inflation=1.5 if coarse else 1.0)
    elif ruling.note.code != "few":  # The mean holds up the verdict.
        more = max(fixed.more_needed(n, intervals.mean_by_t(data, found.change.level), margin), n)
        more = min(more, 10 * n) if ruling.note.code == "stalls" else more
    return max(more, FEWEST_TO_STOP - n)


def trails(found: Judgement, subject: Subject) -> bool:
    return found.change.low > 0 if subject.metric.better == "lower" else found.change.high < 0
