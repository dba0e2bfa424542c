"""What stands beside the deciding interval: the textbook tests, other methods and the checks."""

from dataclasses import dataclass, replace
from typing import Literal

from harness.model import Decision, Dependence
from harness.stats.classical.means import Moments, TTest, mean_interval
from harness.stats.classical.proportions import proportion_interval
from harness.stats.classical.quantiles import quantile
from harness.stats.estimate import Check, Estimate, Floats, Sides
from harness.verdict import assumptions, intervals
from harness.verdict.observations import Observations


@dataclass(frozen=True)
class Side:
    """One variant's own figures, in base units."""

    n: int
    mean: Estimate
    sd: float
    median: float | None = None
    min: float | None = None
    max: float | None = None


@dataclass(frozen=True)
class Evidence:
    """Whatever the data do not allow is None. Changes are relative, as the deciding one is."""

    sides: tuple[Side, Side] | None = None
    t_test: TTest | None = None
    mean: Estimate | None = None
    bootstrap: Estimate | None = None
    geometric: Estimate | None = None
    median: Estimate | None = None
    wins: Estimate | None = None  # The candidate's share of the pairs that are no ties.
    overlap: Literal["apart", "overlapping", "undecided"] | None = None
    rate_difference: Estimate | None = None
    checks: tuple[Check, ...] = ()


def gather(data: Observations, decision: Decision) -> Evidence:
    level = decision.confidence
    test = data.t_test(level, _sides_asked(decision, data))
    baseline = _side(data.moments[0], data.baseline.values, data.scale, level)
    candidate = _side(data.moments[1], data.candidate.values, data.scale, level)
    stated = data.baseline.dependence == Dependence.EXACT
    evidence = Evidence(
        sides=(baseline, candidate),
        t_test=replace(test, difference=test.difference.scaled(data.scale)),
        mean=intervals.mean_by_t(data, level),
        overlap=None if stated else overlap(baseline.mean, candidate.mean),
    )
    if not data.raw or min(baseline.n, candidate.n) < 2:
        return evidence
    return replace(
        evidence,
        bootstrap=intervals.mean_by_bootstrap(data, level),
        geometric=intervals.geometric_by_t(data, level) if data.positive else None,
        median=intervals.quantile_by_order(data, 0.5, level),
        wins=_wins(data, level) if data.paired else None,
        checks=(
            *assumptions.shape(data),
            *assumptions.resampled_shape(data),
            *assumptions.independence(data),
            *assumptions.steadiness(data),
        ),
    )


def overlap(a: Estimate, b: Estimate) -> Literal["apart", "overlapping", "undecided"]:
    """The visual test: intervals that are apart show a difference; a mean in the other's, none."""
    if a.high < b.low or b.high < a.low:
        return "apart"
    return "overlapping" if a.holds(b.estimate) or b.holds(a.estimate) else "undecided"


def _sides_asked(decision: Decision, data: Observations) -> Sides:
    if decision.alternative == "two-sided":
        return "both"
    asks_for_rise = (decision.alternative == "worse") == (data.baseline.metric.better == "lower")
    return "lower" if asks_for_rise else "upper"


def _side(scaled: Moments, values: Floats, scale: float, level: float) -> Side:
    side = Side(scaled.n, mean_interval(scaled, level).scaled(scale), scaled.sd * scale)
    if not len(values):
        return side
    low, high = float(values.min()), float(values.max())
    return replace(side, median=quantile(values, 0.5), min=low, max=high)


def _wins(data: Observations, level: float) -> Estimate | None:
    falls, rises = int((data.differences < 0).sum()), int((data.differences > 0).sum())
    won = falls if data.baseline.metric.better == "lower" else rises
    return proportion_interval(won, falls + rises, level) if falls + rises else None
