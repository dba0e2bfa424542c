"""Each of these summaries reduces a sample to one number.

Each reduces the last axis, so that it serves for resamples too. Each has its influence values: how
far every value pulls it, which is what BCa and the bootstrap of a large sample need. They expect
values of a size near 1, so `summarise` divides by `magnitude` first.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from harness.stats.classical.means import moments
from harness.stats.estimate import Floats, magnitude

OUTLIER_FENCE = 3.0  # Tukey calls a value this many interquartile ranges beyond a quartile far out.
_TINY = 1e-150  # Smaller values have reciprocals whose squares overflow.


def is_positive(values: Floats) -> bool:
    return bool(values.min() > _TINY * values.max() and values.min() > 0)


def _are_shares(values: Floats) -> bool:
    return bool(values.min() >= 0 and values.max() > 0)


@dataclass(frozen=True)
class Summary:
    """`of` computes the summary, and `applies` says whether it has a meaning for the values."""

    of: Callable[[Floats], Floats]
    influence: Callable[[Floats], Floats]
    applies: Callable[[Floats], bool] = lambda _: True
    has_unit: bool = True
    measures_spread: bool = False


def _mean(x: Floats) -> Floats:
    return np.asarray(x.mean(axis=-1))


def _sd(x: Floats) -> Floats:
    return np.asarray(x.std(axis=-1, ddof=1))


def _centred(x: Floats) -> Floats:
    return x - _mean(x)[..., None]


def _over_mean(spread: Floats, x: Floats) -> Floats:
    """A resample of zeros alone has no spread."""
    return spread / np.maximum(_mean(x), _TINY)


def _sd_influence(x: Floats) -> Floats:
    return _centred(_centred(x) ** 2) / (2 * float(x.std()))


def _over_mean_influence(spread: float, influence: Floats, x: Floats) -> Floats:
    return (influence - spread / _mean(x) * _centred(x)) / _mean(x)


def _cov_influence(x: Floats) -> Floats:
    return _over_mean_influence(float(x.std()), _sd_influence(x), x)


def _geometric_mean(x: Floats) -> Floats:
    return np.exp(_mean(np.log(x)))


def _harmonic_mean(x: Floats) -> Floats:
    return 1 / _mean(1 / x)


def _jain_index(x: Floats) -> Floats:
    return 1 / (1 + _over_mean(np.asarray(x.std(axis=-1)), x) ** 2)


def _jain_influence(x: Floats) -> Floats:
    return -2 * float(x.std() / x.mean() * _jain_index(x) ** 2) * _cov_influence(x)


def _lorenz_gap_influence(x: Floats) -> Floats:
    centred = _centred(x)
    pull = _centred(np.abs(centred)) + centred * (2 * float((centred <= 0).mean()) - 1)
    return _over_mean_influence(float(np.abs(centred).mean()), pull, x) / 2


def _gini(x: Floats) -> Floats:
    n = x.shape[-1]
    weights = (2 * np.arange(n) + 1 - n) / n
    return _over_mean(_mean(_centred(np.sort(x)) * weights), x)


def _gini_influence(x: Floats) -> Floats:
    order, n = np.argsort(x), len(x)
    ordered, distances = _centred(x[order]), np.empty(n)
    distances[order] = (ordered * (2 * np.arange(1, n + 1) - n) - 2 * np.cumsum(ordered)) / n
    return _over_mean_influence(float(distances.mean()) / 2, _centred(distances), x)


def _index(of: Callable[[Floats], Floats], influence: Callable[[Floats], Floats]) -> Summary:
    return Summary(of, influence, _are_shares, has_unit=False, measures_spread=True)


def quantile_summary(q: float) -> Summary:
    return Summary(
        lambda x: np.asarray(np.quantile(x, q, axis=-1)),
        lambda x: _centred((x > np.quantile(x, q)).astype(float)),  # A factor does not matter.
    )


SUMMARIES = {
    "mean": Summary(_mean, _centred),
    "sd": Summary(_sd, _sd_influence, measures_spread=True),
    "cov": _index(lambda x: _over_mean(_sd(x), x), _cov_influence),
    "geometric_mean": Summary(
        _geometric_mean, lambda x: _geometric_mean(x) * _centred(np.log(x)), is_positive
    ),
    "harmonic_mean": Summary(
        _harmonic_mean, lambda x: -(_harmonic_mean(x) ** 2) * _centred(1 / x), is_positive
    ),
    "lorenz_gap": _index(
        lambda x: _over_mean(_mean(np.abs(_centred(x))), x) / 2, _lorenz_gap_influence
    ),
    "gini": _index(_gini, _gini_influence),
    "jain_index": _index(_jain_index, _jain_influence),
}


def summarise(values: Floats) -> dict[str, float | None]:
    """Return every summary. One with no meaning, such as a geometric mean of zeros, is None."""
    unit, sample = magnitude(values), moments(values)
    # Equal values are exactly 1 in their own unit, so rounding gives them no spread.
    unit = unit if sample.sd else abs(sample.mean) or 1.0
    scaled = values / unit if len(values) > 1 else np.repeat(values / unit, 2)
    found = {
        name: float(summary.of(scaled)) * (unit if summary.has_unit else 1)
        if summary.applies(scaled)
        else None
        for name, summary in SUMMARIES.items()
    }
    return found if len(values) > 1 else found | {"sd": None, "cov": None}


def lorenz_curve(values: Floats) -> Floats:
    """Entry i is the share of the total that the i smallest values hold."""
    totals = np.cumsum(np.sort(values) / magnitude(values))
    return np.append(0.0, totals / totals[-1])


def outlier_positions(values: Floats) -> list[int]:
    scaled = values / magnitude(values)
    low, high = np.quantile(scaled, [0.25, 0.75])
    # Where half of the values are equal, their neighbours on a coarse clock are not outliers.
    reach = OUTLIER_FENCE * (high - low or scaled.std() or math.inf)
    return list(np.flatnonzero((scaled < low - reach) | (scaled > high + reach)).tolist())


def skewness(values: Floats) -> float:
    if values.min() == values.max():
        return 0.0
    centred = _centred(values / magnitude(values))
    squares = centred**2
    return float((squares * centred).mean() / squares.mean() ** 1.5)
