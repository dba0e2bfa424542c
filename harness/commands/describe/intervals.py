"""Every interval of one sample, each judged by the checks of what it assumes.

A statistic's intervals come in the order in which they are preferred.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from harness.commands.describe.request import METHODS, NEXT, Interval, Request, judged, quantile_of
from harness.stats.classical import checks, sample_size
from harness.stats.classical.bca import Resampled, resample
from harness.stats.classical.means import Moments, mean_interval, moments, t_interval
from harness.stats.classical.median import median_interval
from harness.stats.classical.prediction import (
    normal_prediction,
    order_prediction,
    values_needed_for_prediction,
)
from harness.stats.classical.proportions import (
    ProportionMethod,
    normal_applies,
    proportion_interval,
)
from harness.stats.classical.quantiles import quantile, quantile_interval
from harness.stats.classical.rescaling import Rescaling, best_power
from harness.stats.classical.spread import sd_interval
from harness.stats.classical.summaries import is_positive, skewness
from harness.stats.estimate import Check, Floats, tail_area

NOT_NORMAL = "the values are not normal"
BATCHES = 3
_SMALL = 30
_LARGE = 100  # A smaller sample from a long tail often shows no sign of it.
_VALUES_PER_SQUARED_SKEWNESS = 40
_BOOTSTRAP_NEEDS = 20


def of_moments(sample: Moments, request: Request) -> Iterator[Interval]:
    """What n, mean and standard deviation give, if the values are normal."""
    level, sides = request.confidence, request.sides
    yield judged("mean", mean_interval(sample, level, sides), needs=2 if sample.n < 2 else None)
    if sample.n < 2:
        return
    few = f"z takes {_SMALL} values or more" if sample.n < _SMALL else None
    yield judged("mean", mean_interval(sample, level, sides, z=True), few)
    yield judged("sd", sd_interval(sample, level, sides))
    yield judged(NEXT, normal_prediction(sample, level, sides))


def of_counts(successes: int, n: int, request: Request) -> Iterator[Interval]:
    methods: tuple[ProportionMethod, ...] = ("wilson", "exact", "normal")
    for method in methods if normal_applies(successes, n) else methods[:2]:
        interval = proportion_interval(successes, n, request.confidence, request.sides, method)
        yield judged("proportion", interval)


def doubted(interval: Interval, doubt: str | None) -> Interval:
    return replace(interval, reliable=False, doubt=doubt) if doubt else interval


def _averages_out(values: Floats) -> bool:
    """Are there enough values for their mean to be normal, whatever their shape?"""
    return len(values) >= max(_LARGE, _VALUES_PER_SQUARED_SKEWNESS * skewness(values) ** 2)


class Examined:
    """A sample of measurements, with what is known of its shape."""

    def __init__(self, values: Floats, request: Request) -> None:
        self.values, self.request, self.moments = values, request, moments(values)
        self.ordered = np.sort(values)
        self._asked = request.confidence, request.sides

    @cached_property
    def shape_checks(self) -> list[Check]:
        found = [checks.normal_qq(self.ordered)]
        if self.ordered[0] >= 0 and self.moments.sd:
            # A few values rarely bend the QQ plot, but a normal this wide would go below zero.
            variation = self.moments.sd / self.moments.mean if self.moments.mean else math.inf
            method = "positive values with sd under half the mean"
            found.append(Check("room for a normal", variation < 0.5, variation, None, method))
        return [*found, checks.modes(self.ordered)]

    @cached_property
    def is_normal(self) -> bool:
        return all(check.passed for check in self.shape_checks)

    @cached_property
    def mean_checks(self) -> list[Check]:
        if not self.moments.sd:
            return []
        level, resampled = self.request.confidence, self._resampled_mean
        agreement = checks.agreement(
            mean_interval(self.moments, level), resampled.percentile(level)
        )
        return [checks.replicates_qq(resampled.replicates), agreement]

    @cached_property
    def mean_doubt(self) -> str | None:
        if self.is_normal:
            return None
        settled = _averages_out(self.values) and all(check.passed for check in self.mean_checks)
        return None if settled else f"{NOT_NORMAL}, and too few to make up for it"

    @cached_property
    def rescalings(self) -> dict[str, tuple[Rescaling, Moments, Check]]:
        """By the name of the rescaled values."""
        if not (self.moments.sd and is_positive(self.ordered)):
            return {}
        powers = {"logarithms": 0.0, "reciprocals": -1.0, "Box-Cox": self.box_cox_power or 0.0}
        found = {}
        for name, power in powers.items():
            rescaling = Rescaling(power, quantile(self.ordered, 0.5))
            rescaled = rescaling.apply(self.ordered)
            found[name] = rescaling, moments(rescaled), checks.normal_qq(rescaled, f"QQ of {name}")
        return found

    @cached_property
    def box_cox_power(self) -> float | None:
        return best_power(self.ordered) if self.moments.sd and is_positive(self.ordered) else None

    def classical(self) -> Iterator[Interval]:
        for interval in of_moments(self.moments, self.request):
            shape_doubt = None if self.is_normal else NOT_NORMAL
            yield doubted(
                interval, self.mean_doubt if interval.statistic == "mean" else shape_doubt
            )

    def rescaled(self) -> Iterator[Interval]:
        for name, (rescaling, sample, qq) in self.rescalings.items():
            doubt = None if qq.passed else f"the rescaled values ({name}) are not normal"
            if statistic := {"logarithms": "geometric_mean", "reciprocals": "harmonic_mean"}.get(
                name
            ):
                holds = self.is_normal or _averages_out(rescaling.apply(self.ordered))
                interval = rescaling.undo(mean_interval(sample, *self._asked), f"t on {name}")
                yield judged(statistic, interval, None if holds else doubt)
            if method := {"logarithms": METHODS["log"], "Box-Cox": METHODS["box-cox"]}.get(name):
                interval = rescaling.undo(normal_prediction(sample, *self._asked), method)
                yield judged(NEXT, interval, doubt)

    def by_order(self, statistic: str, q: float) -> Interval:
        needs = sample_size.for_quantile(q, *self._asked)
        if statistic == "median":
            interval = median_interval(self.ordered, *self._asked)
        else:
            interval = quantile_interval(self.ordered, q, *self._asked)
        return judged(statistic, interval, needs=needs if len(self.values) < needs else None)

    def next_by_order(self) -> Interval:
        needs = values_needed_for_prediction(*self._asked)
        interval = order_prediction(self.ordered, *self._asked)
        return judged(NEXT, interval, needs=needs if len(self.values) < needs else None)

    def by_batches(self) -> Iterator[Interval]:
        """Consecutive stretches are nearer to independent than the values in them."""
        batches = np.array_split(self.values, min(BATCHES, len(self.values)))
        figures = np.array([(moments(x).mean, quantile(x, 0.5)) for x in (self.values, *batches)])
        doubts = {"mean": self.mean_doubt, "median": None}
        for (statistic, doubt), column in zip(doubts.items(), figures.T, strict=True):
            error = moments(column[1:]).standard_error
            interval = t_interval(float(column[0]), error, len(batches) - 1, *self._asked)
            yield judged(statistic, replace(interval, method=f"t on {len(batches)} batches"), doubt)

    def by_bootstrap(self, statistic: str) -> Iterator[Interval]:
        if not self.moments.sd:
            return
        resampled = self._resampled_mean if statistic == "mean" else self._resample(statistic)
        doubt = self._bootstrap_doubt(statistic, resampled)
        yield judged(statistic, resampled.bca(*self._asked), doubt)
        lopsided = resampled.measures_spread and not _averages_out(resampled.influence)
        if not doubt and (lopsided or len(self.values) < _SMALL):
            doubt = "the percentile bootstrap is too narrow with so few values"
        yield judged(statistic, resampled.percentile(*self._asked), doubt)

    def _bootstrap_doubt(self, statistic: str, resampled: Resampled) -> str | None:
        q = quantile_of(statistic)
        needs = max(_BOOTSTRAP_NEEDS, sample_size.for_quantile(q, *self._asked) if q else 0)
        if len(self.values) < needs:
            return f"this bootstrap takes {needs:,} values"
        if self.request.replicates < (least := math.ceil(5 / tail_area(*self._asked))):
            return f"this level takes {least:,} replicates"
        if statistic == "mean":
            return self.mean_doubt
        if q or self.is_normal or _averages_out(resampled.influence):
            return None
        return f"{NOT_NORMAL}, and too few to make up for it"

    @cached_property
    def _resampled_mean(self) -> Resampled:
        return self._resample("mean")

    def _resample(self, statistic: str) -> Resampled:
        rng = np.random.default_rng(self.request.seed)
        summary = quantile_of(statistic) or statistic
        return resample(self.values, summary, rng, self.request.replicates)
