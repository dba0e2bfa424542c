"""Describes one sample: its summaries, its intervals, and which of them suits it best."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from harness.commands.describe.intervals import (
    NEXT,
    CheckedSample,
    Interval,
    Request,
    of_counts,
    of_moments,
)
from harness.commands.describe.options import BOOTSTRAPS
from harness.model import Caveat, Dependence, Sample
from harness.stats.classical import checks
from harness.stats.classical.quantiles import quantile
from harness.stats.classical.summaries import SUMMARIES, outlier_positions, summarise
from harness.stats.estimate import Check, Floats
from harness.units import quantile_of

_QUANTILES = ("median", "p5", "p25", "p75", "p95", "p99")
_LISTED_OUTLIERS = 100  # The rest are only counted, so that the JSON report stays small.
_DEPENDENT = "the values depend on when they were measured"
_ALL_0_OR_1 = "Every value is 0 or 1, so this is the share of ones."
_SORTED = Caveat(
    "sorted",
    "The values are in sorted order, so changes over time were not looked for. "
    "If this is the order of measuring, they drift and no interval holds.",
)
_UNCHECKED = "The intervals assume independent values on a bell curve; a summary cannot show that."


@dataclass(frozen=True)
class Outliers:
    """Outliers stay in every figure. `positions` locates the first of them, counting from 0."""

    count: int
    positions: Sequence[int]
    values: Sequence[float]
    without: Mapping[str, float | None]  # Each summary of the other values.


@dataclass(frozen=True)
class Description:
    """A summary is None where it has no meaning. `lead` is the interval to quote, for `reason`."""

    benchmark: str
    variant: str
    metric: str
    unit: str
    decides: bool
    n: int
    mean: float | None = None
    sd: float | None = None
    median: float | None = None
    min: float | None = None
    max: float | None = None
    cov: float | None = None
    geometric_mean: float | None = None
    harmonic_mean: float | None = None
    jain_index: float | None = None
    lorenz_gap: float | None = None
    gini: float | None = None
    successes: int | None = None
    quantiles: Mapping[str, float] = field(default_factory=dict)
    box_cox_power: float | None = None
    lead: Interval | None = None
    reason: str = ""
    preferred: Mapping[str, Interval] = field(default_factory=dict)  # By statistic.
    intervals: Sequence[Interval] = ()
    outliers: Outliers | None = None
    checks: Sequence[Check] = ()
    failed_checks: Sequence[str] = ()  # Those about the values themselves, by name.
    caveats: Sequence[Caveat] = ()
    values: Floats = field(default_factory=lambda: np.empty(0), repr=False, compare=False)


def labels_of(samples: Sequence[Sample] | Sequence[Description]) -> list[str]:
    """Name each sample by the parts that tell it from the others."""
    names = [(s.benchmark, s.variant, getattr(s.metric, "name", str(s.metric))) for s in samples]
    differs = [len(set(parts)) > 1 for parts in zip(*names, strict=True)]
    return [
        ", ".join(filter(None, compress(name, differs))) or name[0] or name[1] for name in names
    ]


def are_outcomes(sample: Sample) -> bool:
    """Is every value a 0 or a 1 that says whether something happened?"""
    values = sample.values
    return not sample.metric.unit and len(values) > 1 and bool(np.isin(values, (0, 1)).all())


def is_sorted(values: Floats) -> bool:
    """Were the values sorted? Then they say nothing about the order of measuring."""
    rises, falls = (values[1:] > values[:-1]).any(), (values[1:] < values[:-1]).any()
    return len(values) >= checks.FEWEST_FOR_ORDER and bool(rises != falls)


def describe_sample(sample: Sample, request: Request) -> Description:
    names = sample.benchmark, sample.variant, sample.metric.name, sample.metric.unit
    found = Description(*names, sample.decides, sample.n, values=sample.values)
    if sample.failures:
        why = f"Left out: {sample.failures:,} of the runs failed. {sample.failure_message[-200:]}"
        found = replace(found, caveats=[Caveat("failures", why.strip())])
    if len(sample.values):
        return _of_values(found, sample, request)
    if not (summary := sample.summary):
        return replace(found, reason="No run succeeded.")
    cov = summary.sd / summary.mean if summary.mean > 0 else None
    found = replace(found, mean=summary.mean, sd=summary.sd, cov=cov)
    return _led_by("mean", _UNCHECKED, found, of_moments(summary, request), request)


def describe_counts(name: str, successes: int, n: int, request: Request) -> Description:
    found = Description("", name, "", "", True, n, mean=successes / n, successes=successes)
    reason = "The interval assumes that no trial affects another."
    return _led_by("proportion", reason, found, of_counts(successes, n, request), request)


def _of_values(found: Description, sample: Sample, request: Request) -> Description:
    values, figures = sample.values, _figures(np.sort(sample.values))
    order_checks = [checks.autocorrelation(values), checks.drift(values)]
    if is_sorted(values):
        order_checks, found = [], replace(found, caveats=[*found.caveats, _SORTED])
    dependent = not all(check.passed for check in order_checks)
    found = replace(found, checks=order_checks, **figures)  # type: ignore[arg-type]

    def doubted(intervals: Iterable[Interval]) -> list[Interval]:
        return [replace(i, reliable=False, doubt=_DEPENDENT) if dependent else i for i in intervals]

    if are_outcomes(sample):
        found = replace(found, successes=(successes := int(values.sum())))
        intervals = doubted(of_counts(successes, found.n, request))
        return _led_by("proportion", _ALL_0_OR_1, found, intervals, request)
    checked = CheckedSample(values, request)
    intervals = doubted(_intervals(checked, figures, request))
    own_checks = [*checked.shape_checks, *order_checks]
    found = replace(
        found,
        quantiles={i.statistic: i.estimate for i in intervals[::-1] if quantile_of(i.statistic)},
        box_cox_power=checked.box_cox_power,
        outliers=_outliers(values),
        failed_checks=[check.name for check in own_checks if not check.passed],
        checks=[*own_checks, *checked.mean_checks, *checked.rescaled_checks.values()],
    )
    statistic, reason = _what_suits(checked)
    if dependent or (sample.dependence == Dependence.SERIAL and len(values) > 1):
        intervals = [*checked.by_batches(), *intervals]
        cause = "drift or come in streaks" if dependent else "came from one stretch of time"
        reason += f" The values {cause}; the interval allows for it, but later runs may differ."
    return _led_by(statistic, reason, found, intervals, request)


def _figures(values: Floats) -> dict[str, float | None]:
    ends = {"min": float(values.min()), "max": float(values.max())}
    return summarise(values) | {"median": quantile(values, 0.5)} | ends


def _intervals(
    checked: CheckedSample, figures: Mapping[str, float | None], request: Request
) -> Iterator[Interval]:
    quantiles = filter(quantile_of, dict.fromkeys([*_QUANTILES, *request.statistics]))
    yield from map(checked.by_order, quantiles)
    by_order, fitted = checked.by_order(NEXT), checked.by_normal_theory()
    if len(checked.values) > 1:
        # Too small a sample gives [min, max] at a lower level, which is the last resort.
        fitted.insert(len(fitted) if by_order.needs else 0, by_order)
    yield from fitted
    resampled = request.statistics or ("median", *SUMMARIES) * (request.method in BOOTSTRAPS)
    for statistic in dict.fromkeys(["mean", *resampled]):
        if checked.moments.sd and (quantile_of(statistic) or figures[statistic] is not None):
            yield from checked.by_bootstrap(statistic)


def _outliers(values: Floats) -> Outliers | None:
    if not (positions := outlier_positions(values)):
        return None
    listed, without = positions[:_LISTED_OUTLIERS], _figures(np.delete(values, positions))
    return Outliers(len(positions), listed, values[listed].tolist(), without)


def _what_suits(checked: CheckedSample) -> tuple[str, str]:
    """Return the statistic to lead with, and the reason for it."""
    if len(checked.values) == 1:
        return "mean", "One value says nothing about how much the values vary."
    if not checked.moments.sd:
        return "mean", "The values are all equal."
    if checked.is_normal and len(checked.values) < checks.FEWEST_FOR_ORDER:
        return "mean", "The interval assumes a bell curve, and so few values cannot confirm one."
    if checked.is_normal:
        return "mean", "The mean is the best summary, since the values form a bell curve."
    if not checks.modes(checked.ordered).passed:
        return "median", (
            "The values fall into several groups, so no one number stands for them. "
            "Look for what sets the groups apart."
        )
    logarithms = checked.rescaled_checks.get("logarithms")
    is_skewed = logarithms is not None and logarithms.passed
    shape = "trail off to the high side" if is_skewed else "form no bell curve"
    return "median", f"The median is the best summary, since the values {shape}."


def _led_by(
    statistic: str, reason: str, found: Description, every: Iterable[Interval], request: Request
) -> Description:
    """Pick an interval for each statistic: by the method asked for, or else a reliable one."""
    intervals, preferred = list(every), dict[str, Interval]()
    for interval in sorted(intervals, key=lambda i: (i.method != request.method, not i.reliable)):
        preferred.setdefault(interval.statistic, interval)
    lead = next(preferred[name] for name in (*request.statistics, statistic) if name in preferred)
    if missing := [name for name in request.statistics if name not in preferred]:
        caveat = Caveat("no-interval", f"These data give no interval for: {', '.join(missing)}.")
        found = replace(found, caveats=[*found.caveats, caveat])
    return replace(found, lead=lead, reason=reason, preferred=preferred, intervals=intervals)
