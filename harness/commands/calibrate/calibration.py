"""What a machine can resolve: replayed experiments, scored as a classifier of slowdowns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from harness.model import Metric, Verdict
from harness.stats.classical.classifiers import RocCurve, area_interval, confusion_matrix, roc_curve
from harness.stats.classical.proportions import proportion_interval
from harness.stats.estimate import Estimate

MARGINS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5)
_SIZES = (0, 0.5, 1, 2.5)  # In margins.
_LADDER_TRIALS = 40


@dataclass(frozen=True)
class Replay:
    verdict: Verdict
    passed: bool
    loss: float  # As estimated.
    runs: int
    seconds: float


Play = Callable[[float, float], Replay]  # From the margin and the planted loss.


@dataclass(frozen=True)
class Size:
    """`detected` is the share called worse; at size zero, those are false alarms."""

    size: float
    detected: Estimate
    passed: float
    inconclusive: float
    runs: float
    seconds: float


@dataclass(frozen=True)
class Calibration:
    """The confusion matrix and the ROC curve tell no change from a slowdown of the margin."""

    metric: Metric
    margin: float
    confidence: float
    budget: float
    max_replications: int
    recorded_runs: int
    noise: float  # The median gap between one run and the next, as a share of a run.
    trials: int
    false_alarms: Estimate
    sizes: Sequence[Size]
    confusion_matrix: Sequence[Sequence[int]]
    roc_area: Estimate
    supported_margin: float | None
    roc: RocCurve = field(repr=False)


def score_gate(play: Play, margin: float, confidence: float, trials: int) -> dict[str, Any]:
    """The fields of a `Calibration` that come from replays."""
    replays = {size: [play(margin, size * margin) for _ in range(trials)] for size in _SIZES}
    sizes = [_size(size * margin, found, confidence) for size, found in replays.items()]
    cases = [*replays[0], *replays[1]]
    slower = np.arange(len(cases)) >= trials
    alarms = np.array([each.verdict == Verdict.WORSE for each in cases])
    scores = np.array([each.loss for each in cases])
    holds = _few(sum(map(_wrong, cases, slower)), len(cases), confidence)
    return {
        "false_alarms": sizes[0].detected,
        "sizes": sizes,
        "confusion_matrix": confusion_matrix(slower, alarms).tolist(),
        "roc": roc_curve(slower, scores),
        "roc_area": area_interval(slower, scores, confidence),
        "supported_margin": _smallest_margin(play, margin, confidence, holds),
    }


def _size(size: float, replays: Sequence[Replay], confidence: float) -> Size:
    alarms = sum(each.verdict == Verdict.WORSE for each in replays)
    passed = fmean(each.passed for each in replays)
    return Size(
        size,
        proportion_interval(alarms, len(replays), confidence),
        passed,
        fmean(not each.passed and each.verdict != Verdict.WORSE for each in replays),
        fmean(each.runs for each in replays),
        fmean(each.seconds for each in replays),
    )


def _wrong(replay: Replay, slower: bool) -> bool:
    return replay.verdict != Verdict.WORSE if slower else not replay.passed


def _few(mistakes: int, trials: int, confidence: float) -> bool:
    return mistakes <= (1 - confidence) * trials + 1e-9


def _smallest_margin(play: Play, margin: float, confidence: float, holds: bool) -> float | None:
    """The smallest at which the gate passes no change and catches a loss of that margin."""

    def supported(tried: float) -> bool:
        mistakes = 0
        for slower in (False, True) * _LADDER_TRIALS:
            mistakes += _wrong(play(tried, tried * slower), slower)
            if not _few(mistakes, 2 * _LADDER_TRIALS, confidence):
                return False
        return True

    if not holds:
        return next((tried for tried in MARGINS if tried > margin and supported(tried)), None)
    for tried in (each for each in reversed(MARGINS) if each < margin):
        if not supported(tried):
            break
        margin = tried
    return margin
