"""One sample at a time: its summaries, its intervals, and which of them suits it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from harness.commands.describe.intervals import Examined, doubted, of_counts, of_moments
from harness.commands.describe.request import BOOTSTRAPS, Interval, Request, quantile_of
from harness.model import Caveat, Dependence, Sample
from harness.stats.classical import checks
from harness.stats.classical.means import Moments
from harness.stats.classical.quantiles import quantile
from harness.stats.classical.summaries import SUMMARIES, outlier_positions, summarise
from harness.stats.estimate import Check, Floats

_QUANTILES = ("median", "p5", "p25", "p75", "p95", "p99")
_LISTED_OUTLIERS = 100
_TOO_FEW_TO_CHECK = 10
_DEPENDENT = "the values are not independent"
_SORTED = Caveat(
    "sorted",
    "The values are in sorted order, so independence and drift were not checked. "
    "If this is the order of measuring, they drift and no interval holds.",
)
_UNCHECKED = "These intervals assume normal, independent values, which a summary cannot show."


@dataclass(frozen=True)
class Outliers:
    """They stay in every figure. `positions` are the first ones, counted from 0."""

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


@dataclass(frozen=True)
class Descriptions:
    request: Request
    samples: Sequence[Description]
    caveats: Sequence[Caveat] = ()


def labels_of(samples: Sequence[Sample] | Sequence[Description]) -> list[str]:
    """Each sample's name, from the parts that tell it from the others."""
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
    """Sorted values say nothing about the order in which they were measured."""
    rises, falls = (values[1:] > values[:-1]).any(), (values[1:] < values[:-1]).any()
    return len(values) >= _TOO_FEW_TO_CHECK and bool(rises != falls)


def describe(sample: Sample, request: Request) -> Description:
    metric, caveats = sample.metric, []
    if sample.failures:
        message = (
            f"Left out: {sample.failures:,} of the runs failed. {sample.failure_message[-200:]}"
        )
        caveats.append(Caveat("failures", message.strip()))
    found = Description(
        sample.benchmark, sample.variant, metric.name, metric.unit, sample.decides, sample.n
    )
    found = replace(found, caveats=caveats, values=sample.values)
    if len(sample.values):
        return _of_values(found, sample, request)
    if sample.summary:
        return _of_summary(found, sample.summary, request)
    return replace(found, reason="No run succeeded.")


def describe_counts(name: str, successes: int, n: int, request: Request) -> Description:
    found = Description("", name, "", "", True, n, mean=successes / n, successes=successes)
    reason = "The interval assumes independent trials."
    return _led_by("proportion", reason, found, of_counts(successes, n, request), request)


def _of_summary(found: Description, sample: Moments, request: Request) -> Description:
    cov = sample.sd / sample.mean if sample.mean > 0 else None
    found = replace(found, mean=sample.mean, sd=sample.sd, cov=cov)
    return _led_by("mean", _UNCHECKED, found, of_moments(sample, request), request)


def _of_values(found: Description, sample: Sample, request: Request) -> Description:
    values, examined = sample.values, Examined(sample.values, request)
    figures = _figures(examined.ordered)
    order_checks = [checks.autocorrelation(values), checks.drift(values)]
    if is_sorted(values):
        order_checks, found = [], replace(found, caveats=[*found.caveats, _SORTED])
    dependent = not all(check.passed for check in order_checks)
    found = replace(found, checks=order_checks, **figures)  # type: ignore[arg-type]
    if are_outcomes(sample):
        return _of_outcomes(found, dependent, request)

    plain = list(_intervals(examined, figures))
    intervals = [doubted(interval, _DEPENDENT if dependent else None) for interval in plain]
    batched = dependent or (sample.dependence == Dependence.SERIAL and len(values) > 1)
    if batched:
        intervals = [*examined.by_batches(), *intervals]
    rescaled_checks = [check for _, _, check in examined.rescalings.values()]
    found = replace(
        found,
        quantiles={i.statistic: i.estimate for i in plain[::-1] if quantile_of(i.statistic)},
        box_cox_power=examined.box_cox_power,
        outliers=_outliers(values),
        failed_checks=[c.name for c in (*examined.shape_checks, *order_checks) if not c.passed],
        checks=[*examined.shape_checks, *order_checks, *examined.mean_checks, *rescaled_checks],
    )
    statistic, reason = _what_suits(examined)
    if batched:
        cause = (
            "drift or resemble their neighbours" if dependent else "came from one stretch of time"
        )
        reason += f" The values {cause}, so the interval is on batches; later runs may differ."
    return _led_by(statistic, reason, found, intervals, request)


def _of_outcomes(found: Description, dependent: bool, request: Request) -> Description:
    successes, doubt = int(found.values.sum()), _DEPENDENT if dependent else None
    intervals = (doubted(interval, doubt) for interval in of_counts(successes, found.n, request))
    reason = "Every value is 0 or 1, so the share of ones suits."
    return _led_by("proportion", reason, replace(found, successes=successes), intervals, request)


def _figures(values: Floats) -> dict[str, float | None]:
    ends = {"min": float(values.min()), "max": float(values.max())}
    return summarise(values) | {"median": quantile(values, 0.5)} | ends


def _intervals(examined: Examined, figures: Mapping[str, float | None]) -> Iterator[Interval]:
    request = examined.request
    for statistic in dict.fromkeys([*_QUANTILES, *request.statistics]):
        if q := quantile_of(statistic):
            yield examined.by_order(statistic, q)
    # Too small a sample gives [min, max] at a lower level, which is the last resort.
    by_order = examined.next_by_order()
    fitted = [*examined.classical(), *examined.rescaled()]
    if len(examined.values) > 1:
        fitted.insert(len(fitted) if by_order.needs else 0, by_order)
    yield from fitted
    resampled = request.statistics
    if not resampled and request.method in BOOTSTRAPS:
        resampled = ("median", *SUMMARIES)
    for statistic in dict.fromkeys(["mean", *resampled]):
        if quantile_of(statistic) or figures[statistic] is not None:
            yield from examined.by_bootstrap(statistic)


def _outliers(values: Floats) -> Outliers | None:
    if not (positions := outlier_positions(values)):
        return None
    listed, without = positions[:_LISTED_OUTLIERS], _figures(np.delete(values, positions))
    return Outliers(len(positions), listed, values[listed].tolist(), without)


def _what_suits(examined: Examined) -> tuple[str, str]:
    if len(examined.values) == 1:
        return "mean", "One value says nothing about the spread."
    if not examined.moments.sd:
        return "mean", "The values are all equal."
    if examined.is_normal and len(examined.values) < _TOO_FEW_TO_CHECK:
        return "mean", "The mean suits if the values are normal; so few cannot show that they are."
    if examined.is_normal:
        return "mean", "The mean suits, since the values look normal."
    shape = "are not normal"
    if not checks.modes(examined.ordered).passed:
        return "median", (
            "The values fall into several groups, so no one number suits: quote quantiles, "
            "and look for what sets the groups apart."
        )
    if "logarithms" in examined.rescalings and examined.rescalings["logarithms"][2].passed:
        shape = "are skewed (their logarithms look normal)"
    return "median", f"The median suits: the values {shape}, and its interval holds for any shape."


def _led_by(
    statistic: str, reason: str, found: Description, every: Iterable[Interval], request: Request
) -> Description:
    intervals, preferred = list(every), dict[str, Interval]()
    for interval in sorted(intervals, key=lambda i: (i.method != request.method, not i.reliable)):
        preferred.setdefault(interval.statistic, interval)
    lead = next(preferred[name] for name in (*request.statistics, statistic) if name in preferred)
    if missing := [name for name in request.statistics if name not in preferred]:
        caveat = Caveat("no-interval", f"These data give no interval for: {', '.join(missing)}.")
        found = replace(found, caveats=[*found.caveats, caveat])
    return replace(found, lead=lead, reason=reason, preferred=preferred, intervals=intervals)
