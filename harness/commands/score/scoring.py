"""Finds how often each system is wrong about the labelled cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from harness.commands.score.cases import Cases
from harness.errors import UsageError
from harness.model import Decision, FailOn
from harness.stats.classical import classifiers, proportions, sample_size
from harness.stats.classical.classifiers import Counts, Flags, RocCurve
from harness.stats.classical.proportions import NORMAL_NEEDS, ProportionMethod, normal_applies
from harness.stats.estimate import Estimate, Floats

# Scores from 0 to 1 are probabilities, so this is more likely than not.
PROBABILITY_THRESHOLD = 0.5


@dataclass(frozen=True)
class Scoring:
    """`accuracy` is the half-width, in absolute terms, that an error rate should be known to."""

    confidence: float = Decision.confidence
    margin: float = Decision.margin
    method: ProportionMethod = "wilson"
    threshold: float | None = None
    accuracy: float = 0.01
    fail_on: FailOn = field(default=Decision.fail_on, repr=False)


@dataclass(frozen=True)
class ClassScore:
    """Recall is the share of the class that was found. Precision is the share of right finds."""

    label: str
    n: int
    recall: Estimate | None
    precision: Estimate | None


@dataclass(frozen=True)
class System:
    """Scores without a threshold have only an ROC area, and predicted labels have no area."""

    name: str
    threshold: float | None = None
    errors: int | None = None
    error_rate: Estimate | None = None
    labels: Sequence[str] = ()
    confusion: Sequence[Sequence[int]] = ()  # True classes in rows.
    classes: Sequence[ClassScore] = ()
    cases_needed: int | None = None
    more_cases: int | None = None
    area: Estimate | None = None
    roc: RocCurve | None = field(default=None, repr=False)
    scores: Floats | None = field(default=None, repr=False)
    wrong: Flags | None = field(default=None, repr=False)


def score_system(name: str, cases: Cases, scoring: Scoring) -> System:
    outputs = cases.systems[name]
    if outputs.dtype.kind != "f":
        return _with_errors(System(name), cases.truth, outputs.astype(int), cases.classes, scoring)
    scores, positive = outputs.astype(float), cases.truth == cases.positive
    threshold = scoring.threshold
    if threshold is None and 0 <= scores.min() <= scores.max() <= 1:
        threshold = PROBABILITY_THRESHOLD
    area = classifiers.area_interval(positive, scores, scoring.confidence)
    roc = classifiers.roc_curve(positive, scores)
    system = System(name, threshold, area=area, roc=roc, scores=scores)
    if threshold is None:
        return system
    label, others = cases.classes[cases.positive or 0], np.unique(cases.truth[~positive])
    labels = [cases.classes[others[0]] if len(others) == 1 else f"not {label}", label]
    return _with_errors(system, positive, scores >= threshold, labels, scoring)


def _with_errors(
    system: System,
    truth: Counts | Flags,
    predicted: Counts | Flags,
    labels: Sequence[str],
    scoring: Scoring,
) -> System:
    confusion = classifiers.confusion_matrix(truth, predicted, len(labels))
    n, errors, level = len(truth), int((truth != predicted).sum()), scoring.confidence
    if scoring.method == "normal" and not normal_applies(errors, n):
        raise UsageError(
            f"{system.name}: the normal interval takes {NORMAL_NEEDS} right and {NORMAL_NEEDS} "
            "wrong cases; leave out --method"
        )

    def share(count: int, of: int) -> Estimate | None:
        usable = scoring.method != "normal" or normal_applies(count, of)
        method = scoring.method if usable else "wilson"
        return proportions.proportion_interval(count, of, level, method=method) if of else None

    totals = (x.tolist() for x in (confusion.diagonal(), confusion.sum(1), confusion.sum(0)))
    needed = sample_size.for_proportion(errors / n, scoring.accuracy, level)
    return replace(
        system,
        errors=errors,
        error_rate=share(errors, n),
        labels=labels,
        confusion=confusion.tolist(),
        classes=[
            ClassScore(label, actual, share(right, actual), share(right, called))
            for label, right, actual, called in zip(labels, *totals, strict=True)
        ],
        cases_needed=needed,
        more_cases=max(needed - n, 0),
        wrong=truth != predicted,
    )
