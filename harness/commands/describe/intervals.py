"""Gives every interval of one sample, and marks those whose assumptions the sample fails.

A statistic's intervals come in the order in which they are preferred.
tests/bench/coverage.py measures how often the intervals that pass these rules hold the truth.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from harness.commands.describe.options import METHODS
from harness.stats.classical import bca, bootstrap, checks, means, prediction, sample_size
from harness.stats.classical.proportions import normal_applies, proportion_interval
from harness.stats.classical.quantiles import median_interval, quantile, quantile_interval
from harness.stats.classical.rescaling import Rescaling, best_power
from harness.stats.classical.summaries import is_positive, skewness
from harness.stats.estimate import Check, Estimate, Floats, Sides, tail_area
from harness.units import quantile_of

NEXT = "next_value"  # In the place of a statistic, this marks a prediction interval.
_NOT_NORMAL = "the values do not follow a bell curve"
_NOT_NORMAL_AND_FEW = f"{_NOT_NORMAL}, and are too few to make up for it"
_BATCHES = 3  # Few batches are long ones, and only long ones are nearly independent.
_SMALL = 30  # The textbook rule takes a sample of this size as large enough for z.
_LARGE = 100  # A smaller sample from a long tail often shows no sign of it.
_VALUES_PER_SQUARED_SKEWNESS = 40  # Cochran's rule has 25, but a sample understates its skew.
_BOOTSTRAP_NEEDS = 20  # Resamples of fewer values repeat too much of the sample's own luck.
_TAIL_REPLICATES = 5  # An end with fewer replicates beyond it depends on the seed.


@dataclass(frozen=True)
class Request:
    """The first of `statistics` leads the report. Without any, the data's shape picks the lead."""

    confidence: float = 0.95
    sides: Sides = "both"
    statistics: tuple[str, ...] = ()
    method: str | None = None  # A value of METHODS, shown wherever it applies.
    replicates: int = bootstrap.REPLICATES
    seed: int = bootstrap.SEED


@dataclass(frozen=True)
class Interval(Estimate):
    """`doubt` names the assumption that failed. `needs` is set if the sample is too small."""

    statistic: str
    reliable: bool
    doubt: str | None
    needs: int | None


def _marked(
    statistic: str, estimate: Estimate, doubt: str | None = None, needs: int | None = None
) -> Interval:
    return Interval(
        **vars(estimate), statistic=statistic, reliable=doubt is None, doubt=doubt, needs=needs
    )


def of_moments(
    sample: means.Moments, request: Request, mean_doubt: str | None = None, doubt: str | None = None
) -> Iterator[Interval]:
    """Give the intervals that take only n, the mean and the sd, and that assume normal values."""
    asked = request.confidence, request.sides
    needs = 2 if sample.n < 2 else None
    yield _marked("mean", means.mean_interval(sample, *asked), mean_doubt, needs)
    if not needs:
        few = f"z takes {_SMALL} values or more" if sample.n < _SMALL else None
        yield _marked("mean", means.mean_interval(sample, *asked, z=True), mean_doubt or few)
        yield _marked("sd", means.sd_interval(sample, *asked), doubt)
        yield _marked(NEXT, prediction.normal_prediction(sample, *asked), doubt)


def of_counts(successes: int, n: int, request: Request) -> Iterator[Interval]:
    for method in ("wilson", "exact", "normal"):
        if method != "normal" or normal_applies(successes, n):
            interval = proportion_interval(successes, n, request.confidence, request.sides, method)
            yield _marked("proportion", interval)


def _has_normal_mean(values: Floats) -> bool:
    """Are there enough values for their mean to be normal, whatever their own shape?"""
    return len(values) >= max(_LARGE, _VALUES_PER_SQUARED_SKEWNESS * skewness(values) ** 2)


def _shape_checks(ordered: Floats, moments: means.Moments) -> Iterator[Check]:
    yield checks.normal_qq(ordered)
    if ordered[0] >= 0 and moments.sd:
        # A few values rarely bend the QQ plot, but a normal this wide would go below zero.
        variation = moments.sd / moments.mean if moments.mean else math.inf
        method = "positive values with sd under half the mean"
        yield Check("room for a normal", variation < 0.5, variation, None, method)
    yield checks.modes(ordered)


class CheckedSample:
    """This checks the shape of a sample once, and gives its intervals by each method."""

    def __init__(self, values: Floats, request: Request) -> None:
        self.values, self.ordered, self.moments = values, np.sort(values), means.moments(values)
        self._request, self._asked = request, (request.confidence, request.sides)
        self.shape_checks = list(_shape_checks(self.ordered, self.moments))
        self.is_normal = all(check.passed for check in self.shape_checks)
        self._of_mean = self._resample("mean") if self.moments.sd else None
        self.mean_checks = list(self._check_mean(self._of_mean)) if self._of_mean else []
        is_settled = _has_normal_mean(values) and all(check.passed for check in self.mean_checks)
        self._mean_doubt = None if self.is_normal or is_settled else _NOT_NORMAL_AND_FEW
        self.box_cox_power: float | None = None
        self.rescaled_checks: dict[str, Check] = {}
        self._rescaled: list[Interval] = []
        if self.moments.sd and is_positive(values):
            self.box_cox_power = best_power(values)
            self._rescale("logarithms", 0.0, "geometric_mean", METHODS["log"])
            self._rescale("reciprocals", -1.0, "harmonic_mean", None)
            self._rescale("Box-Cox", self.box_cox_power, None, METHODS["box-cox"])

    def by_normal_theory(self) -> list[Interval]:
        doubts = self._mean_doubt, None if self.is_normal else _NOT_NORMAL
        return [*of_moments(self.moments, self._request, *doubts), *self._rescaled]

    def by_order(self, statistic: str) -> Interval:
        """Give the interval of a quantile or of the next value, whose ends are sorted values."""
        if q := quantile_of(statistic):
            needs = sample_size.for_quantile(q, *self._asked)
            if statistic == "median":
                interval = median_interval(self.ordered, *self._asked)
            else:
                interval = quantile_interval(self.ordered, q, *self._asked)
        else:
            needs = prediction.values_needed_for_prediction(*self._asked)
            interval = prediction.order_prediction(self.ordered, *self._asked)
        return _marked(statistic, interval, needs=needs if len(self.values) < needs else None)

    def by_batches(self) -> Iterator[Interval]:
        """Use batch means: consecutive stretches are nearer to independent than their values."""
        batches = np.array_split(self.values, min(_BATCHES, len(self.values)))
        figures = [(means.moments(x).mean, quantile(x, 0.5)) for x in (self.values, *batches)]
        doubts, method = {"mean": self._mean_doubt, "median": None}, f"t on {len(batches)} batches"
        for (statistic, doubt), column in zip(doubts.items(), np.array(figures).T, strict=True):
            error = means.moments(column[1:]).standard_error
            interval = means.t_interval(float(column[0]), error, len(batches) - 1, *self._asked)
            yield _marked(statistic, replace(interval, method=method), doubt)

    def by_bootstrap(self, statistic: str) -> Iterator[Interval]:
        resampled = (statistic == "mean" and self._of_mean) or self._resample(statistic)
        doubt = self._bootstrap_doubt(statistic, resampled)
        yield _marked(statistic, resampled.bca(*self._asked), doubt)
        lopsided = resampled.measures_spread and not _has_normal_mean(resampled.influence)
        if not doubt and (lopsided or len(self.values) < _SMALL):
            doubt = "the percentile bootstrap is too narrow with so few values"
        yield _marked(statistic, resampled.percentile(*self._asked), doubt)

    def _check_mean(self, resampled: bca.Resampled) -> Iterator[Check]:
        level = self._request.confidence
        yield checks.replicates_qq(resampled.replicates)
        by_t = means.mean_interval(self.moments, level)
        yield checks.agreement(by_t, resampled.percentile(level))

    def _rescale(self, name: str, power: float, mean: str | None, predictor: str | None) -> None:
        """Work on another scale. `mean` names its mean, and `predictor` its prediction interval."""
        rescaling = Rescaling(power, quantile(self.ordered, 0.5))
        rescaled = rescaling.apply(self.ordered)
        moments, qq = means.moments(rescaled), checks.normal_qq(rescaled, f"QQ of {name}")
        self.rescaled_checks[name] = qq
        doubt = None if qq.passed else f"the rescaled values ({name}) do not follow a bell curve"
        if mean:
            holds = self.is_normal or _has_normal_mean(rescaled)
            interval = rescaling.undo(means.mean_interval(moments, *self._asked), f"t on {name}")
            self._rescaled.append(_marked(mean, interval, None if holds else doubt))
        if predictor:
            interval = prediction.normal_prediction(moments, *self._asked)
            self._rescaled.append(_marked(NEXT, rescaling.undo(interval, predictor), doubt))

    def _bootstrap_doubt(self, statistic: str, resampled: bca.Resampled) -> str | None:
        q = quantile_of(statistic)
        needs = max(_BOOTSTRAP_NEEDS, sample_size.for_quantile(q, *self._asked) if q else 0)
        if len(self.values) < needs:
            return f"this bootstrap takes {needs:,} values"
        least = math.ceil(_TAIL_REPLICATES / tail_area(*self._asked))
        if self._request.replicates < least:
            return f"this level takes {least:,} replicates"
        if statistic == "mean":
            return self._mean_doubt
        holds = q or self.is_normal or _has_normal_mean(resampled.influence)
        return None if holds else _NOT_NORMAL_AND_FEW

    def _resample(self, statistic: str) -> bca.Resampled:
        rng, q = np.random.default_rng(self._request.seed), quantile_of(statistic)
        return bca.resample(self.values, q or statistic, rng, self._request.replicates)
