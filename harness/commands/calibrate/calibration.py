"""Finds the smallest slowdown that a machine can show, by replaying its recorded noise.

The gate is scored as a classifier, whose job is to tell no change from a slowdown of the margin.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from random import Random
from statistics import fmean

import numpy as np

from harness.commands.calibrate.replay import Recording, Replay, replay
from harness.model import Design, Metric, Verdict
from harness.stats.classical.classifiers import RocCurve, area_interval, confusion_matrix, roc_curve
from harness.stats.classical.proportions import proportion_interval
from harness.stats.estimate import Estimate

# These round margins are tried in the search for the smallest one that the machine supports.
MARGINS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5)
_SIZES = (0, 0.5, 1, 2.5)  # In margins: no slowdown, a harmless one, a borderline one, a clear one.
_SEARCH_TRIALS = 40  # At 95%, a margin may then make four mistakes, so one mishap does not sink it.


@dataclass(frozen=True)
class PlantedSlowdown:
    """`detected` is the share of replays called worse. At size zero, those are false alarms."""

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
    budget: float | None
    max_replications: int | None
    recorded_runs: int
    noise: float  # The median gap between one run and the next, as a share of a run.
    trials: int
    false_alarms: Estimate
    sizes: Sequence[PlantedSlowdown]
    confusion_matrix: Sequence[Sequence[int]]
    roc_area: Estimate
    supported_margin: float | None
    roc: RocCurve = field(repr=False)


def score_gate(recording: Recording, gate: Design, trials: int, rng: Random) -> Calibration:
    margin, confidence = gate.decision.margin, gate.decision.confidence
    play = partial(replay, recording, gate, rng)
    replays = {size: [play(margin, size * margin) for _ in range(trials)] for size in _SIZES}
    sizes = [_summary(size * margin, found, confidence) for size, found in replays.items()]
    cases = [*replays[0], *replays[1]]
    slower = np.arange(len(cases)) >= trials
    alarms = np.array([each.verdict == Verdict.WORSE for each in cases])
    scores = np.array([each.loss for each in cases])
    holds = _few(sum(map(_wrong, cases, slower)), len(cases), confidence)
    return Calibration(
        gate.metrics[0],
        margin,
        confidence,
        gate.budget,
        gate.max_replications,
        recorded_runs=len(recording),
        noise=float(np.median(np.abs(np.diff(np.log([value for value, _ in recording]))))),
        trials=trials,
        false_alarms=sizes[0].detected,
        sizes=sizes,
        confusion_matrix=confusion_matrix(slower, alarms).tolist(),
        roc_area=area_interval(slower, scores, confidence),
        supported_margin=_smallest_margin(play, margin, confidence, holds),
        roc=roc_curve(slower, scores),
    )


def _summary(size: float, replays: Sequence[Replay], confidence: float) -> PlantedSlowdown:
    alarms = sum(each.verdict == Verdict.WORSE for each in replays)
    return PlantedSlowdown(
        size,
        proportion_interval(alarms, len(replays), confidence),
        fmean(each.passed for each in replays),
        fmean(not each.passed and each.verdict != Verdict.WORSE for each in replays),
        fmean(each.runs for each in replays),
        fmean(each.seconds for each in replays),
    )


def _wrong(replay: Replay, slower: bool) -> bool:
    return replay.verdict != Verdict.WORSE if slower else not replay.passed


def _few(mistakes: int, trials: int, confidence: float) -> bool:
    return mistakes <= (1 - confidence) * trials + 1e-9


def _smallest_margin(
    play: Callable[[float, float], Replay], margin: float, confidence: float, holds: bool
) -> float | None:
    """Find the smallest margin at which no change passes, and a loss of that size is caught."""

    def supported(tried: float) -> bool:
        mistakes = 0
        for slower in (False, True) * _SEARCH_TRIALS:
            mistakes += _wrong(play(tried, tried * slower), slower)
            if not _few(mistakes, 2 * _SEARCH_TRIALS, confidence):
                return False
        return True

    if not holds:
        return next((tried for tried in MARGINS if tried > margin and supported(tried)), None)
    finer = (tried for tried in reversed(MARGINS) if tried < margin)
    return min([margin, *takewhile(supported, finer)])
