"""Each method's interval for the change, candidate / baseline - 1, from a fixed set of values."""

import math
from dataclasses import replace

import numpy as np

from harness.stats.classical import means, quantiles
from harness.stats.classical.bootstrap import percentile_interval
from harness.stats.estimate import Estimate, tail_area
from harness.verdict.observations import Observations

_FINEST_LEVEL = 0.99  # The replicates cannot resolve a thinner tail.
_MAX_CORRELATION = 0.9


def change_from_logs(logs: Estimate) -> Estimate:
    return logs.mapped(lambda log: math.expm1(log) if log < 700 else math.inf)


def logs_from_change(change: Estimate) -> Estimate:
    return change.mapped(lambda value: math.log1p(value) if value > -1 else -math.inf)


def mean_by_t(data: Observations, level: float) -> Estimate:
    test = data.t_test(level)
    if data.positive:
        linked = means.correlation(data.a, data.b) if data.paired else 0.0
        ratio = means.ratio_interval(*data.moments, test.df, level, correlation=linked)
        change = ratio.mapped(lambda value: value - 1)
    else:
        change = data.relative(test.difference)
    return replace(change, method="paired t" if data.paired else "Welch t")


def mean_by_bootstrap(data: Observations, level: float) -> Estimate:
    """The plain percentile interval."""
    return as_change(data, _bootstrap_shift(data, level))


def mean_by_widened_bootstrap(data: Observations, level: float) -> Estimate:
    """The percentile interval, widened as t is beyond z, since few values make it too narrow."""
    plain = _bootstrap_shift(data, min(level, _FINEST_LEVEL))
    n, df = min(len(data.a), len(data.b)), data.t_test(level).df
    if n < 2:
        return mean_by_t(data, level)
    stretch = math.sqrt(n / (n - 1)) * means.critical_value(tail_area(level), df)
    stretch /= means.critical_value(tail_area(plain.level))
    low, high = (
        plain.estimate + (end - plain.estimate) * stretch for end in (plain.low, plain.high)
    )
    return as_change(data, Estimate(plain.estimate, low, high, level, "bootstrap"))


def geometric_by_t(data: Observations, level: float) -> Estimate:
    """For values above zero."""
    a, b = np.log(data.a), np.log(data.b)
    if data.paired:
        test = means.one_sample_t(means.moments(b - a), level)
    else:
        test = means.welch_t(means.moments(a), means.moments(b), level)
    return replace(change_from_logs(test.difference), method="t on logarithms")


def quantile_by_order(data: Observations, q: float, level: float) -> Estimate:
    def interval(values: np.ndarray) -> Estimate:
        plain = quantiles.quantile_interval(values, q, level)
        return plain.mapped(lambda end: math.log(end) if data.positive and end > 0 else end)

    linked = 0.0
    if data.paired:
        a, b = ((values > quantiles.quantile(values, q)) * 1.0 for values in (data.a, data.b))
        linked = min(max(means.correlation(np.asarray(a), np.asarray(b)), 0.0), _MAX_CORRELATION)
    return as_change(data, quantiles.difference_of(interval(data.a), interval(data.b), linked))


def _bootstrap_shift(data: Observations, level: float) -> Estimate:
    a, b = data.mean_replicates
    mean_a, mean_b = (side.mean for side in data.moments)
    point = math.log(mean_b / mean_a) if data.positive else mean_b - mean_a
    if not any(side.sd for side in data.moments):  # Resampling would add only rounding errors.
        return percentile_interval(point, np.array([point]), level)
    return percentile_interval(point, np.log(b / a) if data.positive else b - a, level)


def as_change(data: Observations, shift: Estimate) -> Estimate:
    """`shift` is a log ratio where the values are above zero, and else a difference."""
    return change_from_logs(shift) if data.positive else data.relative(shift)
