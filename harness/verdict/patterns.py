"""What one figure for the change leaves unsaid: runs that differ, and costs that grow."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.model import loss_sign
from harness.stats.classical import checks
from harness.stats.classical.means import moments
from harness.stats.estimate import Floats
from harness.verdict.observations import Observations

_ODD = 1 / 3  # Of the usual size of a departure from the typical ratio. Less is noise.
_OTHER_INPUT = 1.5  # Both variants take this much longer, or shorter, on another kind of input.
_FEWEST = 10  # Pairs or values, below which neither pattern can be told from chance.
_MOST_FOR_A_TREND = 1000  # Evenly spaced values. More add time and no insight.
_TREND_P = 1e-3  # Every comparison is checked, so chance must seldom be pointed out.
# A machine drifts too, so one variant's own series must rise steadily (Spearman) and by much.
_STEADY, _MUCH = 0.9, 0.1


@dataclass(frozen=True)
class OddRuns:
    """The pairs that part the mean from the typical run: their share, their change, the rest's."""

    share: float
    change: float
    rest: float
    inputs: Literal["longest", "shortest"] | None


@dataclass(frozen=True)
class Growth:
    """A cost that grows, by `change` from the first third of the runs to the last."""

    variant: str
    change: float


def odd_runs(data: Observations, margin: float, *, standard_errors: float) -> OddRuns | None:
    """None unless the mean is that far from the median ratio, and half the margin too."""
    if not (data.paired and data.raw and data.positive) or len(data.a) < _FEWEST:
        return None
    old, new = data.a, data.b
    excess = new - old * np.median(new / old)
    found = moments(excess)
    if abs(found.mean) <= max(standard_errors * found.standard_error, margin / 2 * old.mean()):
        return None
    departures = np.maximum(excess * np.sign(found.mean), 0) / np.abs(excess).max()
    odd = departures > _ODD * (departures @ departures) / departures.sum()
    sizes = [np.median(side[odd]) / np.median(side[~odd]) for side in (old, new)]
    return OddRuns(
        float(odd.mean()),
        float(new[odd].sum() / old[odd].sum() - 1),
        float(new[~odd].sum() / old[~odd].sum() - 1),
        inputs="longest"
        if min(sizes) > _OTHER_INPUT
        else "shortest"
        if max(sizes) < 1 / _OTHER_INPUT
        else None,
    )


def growth(data: Observations, margin: float) -> list[Growth]:
    if not (data.raw and data.positive) or min(len(data.a), len(data.b)) < _FEWEST:
        return []
    sign = loss_sign(data.baseline.metric.better)
    costs = {
        side.variant: sign * np.log(values[:: -(-len(values) // _MOST_FOR_A_TREND)])
        for side, values in ((data.baseline, data.a), (data.candidate, data.b))
    }
    rises = {name: rise for name, each in costs.items() if (rise := rise_of(each, _MUCH, _STEADY))}
    if data.paired and not rises:  # The machine's drift is not in the ratios.
        for name, other in (costs, reversed(costs)):
            rise = rise_of(costs[name] - costs[other], margin / 2, 0)
            if rise and _thirds(costs[name]) > 0:  # Or else it is the other that warms up.
                rises[name] = rise
    return [Growth(name, float(np.expm1(sign * rise))) for name, rise in rises.items()]


def _thirds(logs: Floats) -> float:
    third = len(logs) // 3
    return float(np.median(logs[-third:]) - np.median(logs[:third]))


def rise_of(logs: Floats, least: float, steadiness: float) -> float:
    """From the first third to the last; zero unless it is large, steady and beyond chance."""
    if (rise := _thirds(logs)) <= least:
        return 0.0
    trend = checks.drift(logs)
    return rise if (trend.statistic or 0) > steadiness and (trend.p or 0) < _TREND_P else 0.0
