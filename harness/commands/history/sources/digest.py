"""Sums up one stored experiment: each figure's typical ratio, and what its own report said."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy import special

from harness.commands.history.nights import Reported, is_wanted, median_range
from harness.model import Design, Experiment, Metric, Run
from harness.report.document import Text
from harness.report.verdict import words
from harness.stats.change_points.ratio import typical_shift
from harness.stats.estimate import tail_area
from harness.stopping.conclusion import conclude
from harness.stopping.experiment import ExperimentState
from harness.tracks import Track, values_of
from harness.verdict.comparison import Comparison
from harness.verdict.intervals import logs_from_change

_LONGEST_REASON = 200  # The night's own report has the rest of the output.


class Figure(NamedTuple):
    """`metric` is an index into the digest's metrics. `error` is NaN where it is not known."""

    benchmark: str
    variant: str
    metric: int
    value: float
    range: tuple[float, float] | None
    ratio: float | None
    error: float
    reported: Reported | None


@dataclass(frozen=True)
class Digest:
    """This is what a history needs of an experiment. `failures` has benchmark, variant, reason."""

    name: str
    started: str
    variants: tuple[str, ...]
    benchmarks: tuple[str, ...]
    commits: dict[str, str]
    commit: str | None
    pin: str
    host: str | None
    spec_file: str | None
    spec_dir: str
    headline: Text
    failures: list[tuple[str, str, str]]
    metrics: list[Metric]
    figures: list[Figure]


def digest_of(experiment: Experiment, runs: Sequence[Run], wanted: Sequence[str] = ()) -> Digest:
    """The runs take the path of the night's own report, which leaves out waits for a CPU."""
    design, baseline = experiment.design, experiment.design.variants[0]
    state = ExperimentState(design, runs)
    for (
        benchmark
    ) in state.benchmarks.values():  # Judging the side figures would take most of the time.
        for subject in list(benchmark.tracks):
            if not (subject.decides or subject.metric.name in wanted):
                del benchmark.tracks[subject]
    outcome = conclude(state)
    reports = {(c.benchmark, c.metric.name, c.candidate): c for c in outcome.comparisons}
    kinds: dict[Metric, int] = {}
    figures = []
    for subject, tracks in (each for b in state.benchmarks.values() for each in b.tracks.items()):
        if not is_wanted(subject.metric, subject.decides, wanted):
            continue
        margin = subject.metric.margin or design.benchmark_margins.get(subject.benchmark)
        kind = kinds.setdefault(
            replace(subject.metric, margin=margin or design.decision.margin), len(kinds)
        )
        for variant in (name for name in design.variants if tracks.get(name)):
            values = values_of(tracks[variant])
            other = tracks.get(baseline, {}) if variant != baseline else {}
            own = subject.name, variant, kind, median(values), median_range(values)
            report = _reported(reports.get((subject.name, subject.metric.name, variant)))
            figures.append(Figure(*own, *_ratio(other, tracks[variant], design.paired), report))
    # A CI runner has a new name every night, so a host is known by what it is.
    facts = [str(fact) for name in ("cpu", "cores") if (fact := experiment.host.get(name))]
    return Digest(
        experiment.name,
        experiment.started,
        design.variants,
        design.benchmarks,
        dict(experiment.commits),
        experiment.commit,
        experiment.commits.get(baseline) or experiment.programs.get(baseline, ""),
        " × ".join(facts) or None,
        experiment.spec_file,
        experiment.spec_dir,
        words.headline(outcome)
        if figures or outcome.comparisons
        else Text("Nothing was measured."),
        list(_failures(design, state)),
        list(kinds),
        figures,
    )


def _failures(design: Design, state: ExperimentState) -> Iterator[tuple[str, str, str]]:
    """A baseline that fails takes the candidates' figures with it."""
    for name, benchmark in state.benchmarks.items():
        for variant in design.variants[1:] or design.variants:
            if run := benchmark.failures.get(variant) or benchmark.failures.get(benchmark.baseline):
                reason = run.message.partition("\n")[0][:_LONGEST_REASON] or run.status
                yield (
                    name,
                    variant,
                    reason if run.variant == variant else f"{run.variant}: {reason}",
                )


def _ratio(baseline: Track, candidate: Track, paired: bool) -> tuple[float | None, float]:
    shared = sorted(baseline.keys() & candidate.keys())
    old, new = (np.array([track[i][1] for i in shared]) for track in (baseline, candidate))
    if not shared or old.min() <= 0:
        return None, math.nan
    if new.min() <= 0:
        return float(np.median(new / old)), math.nan
    second = np.array([candidate[i][0].position > baseline[i][0].position for i in shared])
    shift, error = typical_shift(np.log(old), np.log(new), second if paired else None)
    return math.exp(shift), error


def _reported(comparison: Comparison | None) -> Reported | None:
    if not (comparison and (change := comparison.change)):
        return None
    error = logs_from_change(change).half_width / -float(special.ndtri(tail_area(change.level)))
    ratio = change.mapped(lambda end: 1 + end)
    return Reported(ratio.estimate, ratio.low, ratio.high, error, words.standing(comparison))
