"""Computes confusion matrices, ROC curves and their areas. A higher score means "positive"."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from harness.stats.classical.checks import ranks
from harness.stats.classical.means import moments, t_interval, welch_df
from harness.stats.classical.proportions import score_interval
from harness.stats.classical.quantiles import difference_of
from harness.stats.estimate import Estimate, Floats

Flags = NDArray[np.bool_]
Counts = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class RocCurve:
    """Point i calls every score of `thresholds[i]` or more positive. The first point is (0, 0)."""

    false_positive_rate: Floats
    true_positive_rate: Floats
    thresholds: Floats


def confusion_matrix(truth: Counts | Flags, predicted: Counts | Flags, classes: int = 2) -> Counts:
    """Count by true class (rows) and predicted class (columns). Classes count from 0."""
    cells = truth.astype(np.int64) * classes + predicted
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def roc_curve(positive: Flags, scores: Floats) -> RocCurve:
    """`positive` marks the cases that truly are; both kinds must occur."""
    thresholds, index = np.unique(scores, return_inverse=True)

    def rate(cases: Flags) -> Floats:
        called = np.cumsum(np.bincount(index[cases], minlength=len(thresholds))[::-1])
        return np.append(0.0, called / called[-1])

    return RocCurve(rate(~positive), rate(positive), np.append(np.inf, thresholds[::-1]))


def area_interval(positive: Flags, scores: Floats, level: float) -> Estimate:
    """Estimate the ROC area, which is the chance that a positive case outscores a negative one."""
    return _area(*_placements(positive, scores), level)


def area_difference_interval(positive: Flags, a: Floats, b: Floats, level: float) -> Estimate:
    """Estimate the area of b minus that of a on the same cases, by DeLong's method."""
    placed_a, placed_b = _placements(positive, a), _placements(positive, b)
    if not (_delong(*placed_a)[1] and _delong(*placed_b)[1]):
        return difference_of(_area(*placed_a, level), _area(*placed_b, level))
    shifts = (of_b - of_a for of_a, of_b in zip(placed_a, placed_b, strict=True))
    interval = t_interval(*_delong(*shifts), level)
    return replace(
        interval, low=max(interval.low, -1.0), high=min(interval.high, 1.0), method="DeLong"
    )


def _placements(positive: Flags, scores: Floats) -> tuple[Floats, Floats]:
    """Give each case the share of the other kind's cases that it is ranked rightly against."""
    overall = ranks(scores)
    of_positives = (overall[positive] - ranks(scores[positive])) / (~positive).sum()
    of_negatives = 1 - (overall[~positive] - ranks(scores[~positive])) / positive.sum()
    return of_positives, of_negatives


def _delong(of_positives: Floats, of_negatives: Floats) -> tuple[float, float, float]:
    """Return the area, its standard error and the degrees of freedom."""
    first, second = moments(of_positives), moments(of_negatives)
    error = math.hypot(first.standard_error, second.standard_error)
    return first.mean, error, welch_df(first, second)


def _area(of_positives: Floats, of_negatives: Floats, level: float) -> Estimate:
    area, error, df = _delong(of_positives, of_negatives)
    if not (error and df):
        return _area_without_spread(area, len(of_positives), len(of_negatives), level)
    logit = t_interval(float(special.logit(area)), error / (area * (1 - area)), df, level)
    low, high = special.expit([logit.low, logit.high]).tolist()
    return Estimate(area, low, high, level, "DeLong, on logits")


def _area_without_spread(area: float, positives: int, negatives: int, level: float) -> Estimate:
    """Use Newcombe's score interval, since a perfect split of a few cases proves little."""
    others = (positives + negatives) / 2 - 1

    def score(supposed: float) -> tuple[float, float]:
        shared = (1 - supposed) / (2 - supposed) + supposed / (1 + supposed)
        variance = supposed * (1 - supposed) * (1 + others * shared) / (positives * negatives)
        return area - supposed, variance

    return score_interval(score, area, level, least=0.0)
