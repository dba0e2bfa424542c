"""The comparison of a fixed set of values: which interval decides, and what would settle it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from harness.errors import UsageError
from harness.model import Caveat, Decision, Dependence, Sample, Verdict
from harness.stats.classical.means import Moments, critical_value, moments, one_sample_t, welch_t
from harness.stats.classical.quantiles import quantile, values_needed_for_quantile
from harness.stats.estimate import Estimate, Floats, tail_area
from harness.units import quantile_of
from harness.verdict import assumptions, intervals, patterns
from harness.verdict.comparison import Comparison
from harness.verdict.evidence import gather
from harness.verdict.judgement import Judgement, Levels, judge
from harness.verdict.observations import Observations

_BATCHES = 3
_WORTH_OF_A_SERIAL_SUMMARY = 5  # In independent values; drift hides inside such a summary.
_FEW = 10


@dataclass(frozen=True)
class Choice:
    statistic: str
    interval: Callable[[Observations, float], Estimate]
    reason: str
    step: int | None = None


def choose(data: Observations, statistic: str, method: str) -> Choice:
    if {data.baseline.dependence, data.candidate.dependence} == {Dependence.EXACT} and data.raw:
        return Choice("median", _exact, "the values are declared free of noise")
    if not data.raw:
        if statistic != "mean" or method == "bootstrap":
            raise UsageError("a file holds summaries only, so only means can be compared, by t")
        return Choice("mean", _from_summaries, "only n, mean and standard deviation are known")
    if statistic == "geometric" and not data.positive:
        statistic = "mean"
    if method == "auto" and (why := _why_dependent(data)):
        return Choice(statistic, partial(_from_batches, statistic), why)
    if q := quantile_of(statistic):
        by_order = lambda data, level: intervals.quantile_by_order(data, q, level)  # noqa: E731
        return Choice(statistic, by_order, "a quantile was asked for")
    if statistic == "geometric":
        return Choice(statistic, intervals.geometric_by_t, "logarithms suit ratios and few runs")
    if method != "auto":
        forced = intervals.mean_by_t if method == "t" else intervals.mean_by_widened_bootstrap
        return Choice("mean", forced, "this method was asked for")
    return _choose_for_mean(data)


def judge_fixed(data: Observations, choice: Choice, levels: Levels, margin: float) -> Judgement:
    better = data.baseline.metric.better
    found = judge(partial(choice.interval, data), levels, margin, better)
    if choice.step != 3:
        return found
    # The bootstrap knows only the outliers that it has seen, so t must rule out as much.
    t = judge(partial(intervals.mean_by_t, data), levels, margin, better)
    if t.regression_ruled_out >= found.regression_ruled_out and (
        t.gain_ruled_out >= found.gain_ruled_out
    ):
        return found
    # Paired workloads of very different sizes defeat t on differences, but not on their ratios.
    if data.paired and data.positive and found.verdict in (Verdict.BETTER, Verdict.WORSE):
        ratios = judge(partial(intervals.geometric_by_t, data), levels, margin, better)
        if ratios.verdict == found.verdict:
            return found
    both = found.change.stretched_to(t.change.low, t.change.high)
    return Judgement(replace(both, method="bootstrap and t"), margin, better)


def compare_fixed(data: Observations, decision: Decision, levels: Levels) -> Comparison:
    choice = choose(data, decision.statistic_or("mean"), decision.method)
    found = judge_fixed(data, choice, levels, decision.margin)
    return comparison_of(data, decision, choice, found, levels)


def comparison_of(
    data: Observations, decision: Decision, choice: Choice, found: Judgement, next_levels: Levels
) -> Comparison:
    """`next_levels` are those of a further look at more values, where it gets less of alpha."""
    more = None
    caveats = []
    if found.verdict == Verdict.INCONCLUSIVE:
        more = _more(data, choice, found.change, decision.margin, next_levels)
        if choice.step == 3:
            advice = "A few extreme values rule the mean. If they should count for less, use"
            robust = "geometric" if data.paired and data.positive else "median"
            caveats.append(Caveat("wild", f"{advice} --statistic {robust}."))

    def interval_after(n: int) -> Estimate:
        return choice.interval(data.first(n), found.change.level)

    decides, exact = data.baseline.decides, data.candidate.dependence == Dependence.EXACT
    odd = None
    if decides and choice.statistic == "mean":
        odd = patterns.odd_runs(data, decision.margin, standard_errors=2)
    return Comparison(
        data.baseline.benchmark,
        data.baseline.metric,
        data.baseline.variant,
        data.candidate.variant,
        found.verdict,
        decision.margin,
        decides=decides,
        paired=data.paired,
        n=(data.baseline.n, data.candidate.n),
        units_name="pairs" if data.paired else "values",
        change=found.change,
        statistic=choice.statistic,
        reason=choice.reason,
        step=choice.step,
        regression_ruled_out=found.regression_ruled_out,
        gain_ruled_out=found.gain_ruled_out,
        runs=None if exact else data.candidate.n,
        odd_runs=odd,
        growth=tuple(patterns.growth(data, decision.margin)) if decides else (),
        more_replications=more,
        caveats=tuple(caveats),
        observations=data,
        gather=partial(gather, data, decision),
        interval_after=interval_after if data.raw else None,
    )


def more_needed(n: int, change: Estimate, margin: float, inflation: float = 1.0) -> int:
    """Units to add, to reach a half-width that settles the verdict wherever the estimate lands.

    That is half the margin. An estimate that is nearly significant is likely to be real, and
    needs less. `inflation` is how much wider the next look's interval is for the same values.
    """
    if change.low > -1:
        change = intervals.logs_from_change(change)
    if not math.isfinite(change.half_width) or not math.isfinite(change.estimate):
        return max(n, _FEW)
    target = max(0.45 * margin, 2 * (abs(change.estimate) - 0.7 * change.half_width))
    growth = min(change.half_width * inflation / target, 1e6) ** 2
    return max(math.ceil(n * (growth - 1)), math.ceil(n / 4))


def _more(data: Observations, choice: Choice, change: Estimate, margin: float, then: Levels) -> int:
    n = min(data.baseline.n, data.candidate.n)
    if (q := quantile_of(choice.statistic)) and math.isinf(change.half_width):
        return max(2 * values_needed_for_quantile(q, then.difference) - n, n)
    if choice.step == 3:
        change = max(change, intervals.mean_by_t(data, change.level), key=lambda e: e.half_width)
    now = critical_value(tail_area(change.level), max(n - 1, 1))
    return more_needed(n, change, margin, critical_value(tail_area(then.difference), 30) / now)


def _choose_for_mean(data: Observations) -> Choice:
    shape = assumptions.shape(data)
    if all(check.passed for check in shape):
        tested = any(check.p is not None for check in shape)
        reason = "the data look normal" if tested else "nothing speaks against a bell shape"
        return Choice("mean", intervals.mean_by_t, reason, 1)
    if all(check.passed for check in assumptions.resampled_shape(data)):
        return Choice("mean", intervals.mean_by_t, "the mean is normal, though the data are not", 2)
    return Choice("mean", intervals.mean_by_widened_bootstrap, "the data are far from normal", 3)


def _why_dependent(data: Observations) -> str | None:
    kinds = {data.baseline.dependence, data.candidate.dependence}
    if Dependence.SERIAL in kinds:
        return "each variant was measured in one stretch, so drift is allowed for"
    if Dependence.UNKNOWN in kinds and not all(c.passed for c in assumptions.independence(data)):
        return "neighbouring values resemble each other, so drift is allowed for"
    return None


def _from_batches(statistic: str, data: Observations, level: float) -> Estimate:
    """t on a few consecutive batches, which differ by as much as the machine drifts."""
    q = quantile_of(statistic)

    def summary(values: Floats) -> float:
        if q:
            return quantile(values, q)
        return math.exp(np.log(values).mean()) if statistic == "geometric" else values.mean()

    def batches(values: Floats) -> Floats:
        """Centred on the whole sample's figure; as logarithms where those exist."""
        parts = [part for part in np.array_split(values, _BATCHES) if len(part)]
        each = np.array([summary(part) for part in (values, *parts)])
        if values.min() == values.max():
            each[:] = values[0]
        each = np.log(each) if data.positive else each
        return np.asarray(each[1:] + (each[0] - moments(each[1:]).mean))

    a, b = batches(data.a), batches(data.b)
    test = (
        one_sample_t(moments(b - a), level)
        if data.paired
        else welch_t(moments(a), moments(b), level)
    )
    change = intervals.as_change(data, test.difference)
    if q:  # Batches can agree on a quantile that too few values pin down.
        by_order = intervals.quantile_by_order(data, q, level)
        change = change.stretched_to(by_order.low, by_order.high)
    return replace(change, method=f"t on {_BATCHES} batches")


def _from_summaries(data: Observations, level: float) -> Estimate:
    def discounted(side: Sample, known: Moments) -> Sample:
        serial = side.dependence == Dependence.SERIAL
        n = min(known.n, _WORTH_OF_A_SERIAL_SUMMARY) if serial else known.n
        return replace(side, summary=Moments(n, known.mean * data.scale, known.sd * data.scale))

    old, new = map(discounted, (data.baseline, data.candidate), data.moments)
    return intervals.mean_by_t(Observations(old, new, paired=False), level)


def _exact(data: Observations, level: float) -> Estimate:
    old, new = quantile(data.a, 0.5), quantile(data.b, 0.5)
    return data.relative(Estimate(new - old, new - old, new - old, level, "exact"))
