"""Runs, sorted into the series of values that are compared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from harness.direction import directed, good_direction
from harness.model import Dependence, Design, Metric, Run, Sample


@dataclass(frozen=True)
class Subject:
    """One figure of one benchmark. `inner` names a benchmark within parsed output."""

    benchmark: str
    inner: str
    metric: Metric
    decides: bool
    within: str = ""  # The statistic that gave each parsed process its one value.

    @property
    def name(self) -> str:
        return "/".join(part for part in (self.benchmark, self.inner) if part)


# A subject's values in one variant: each run with its figure, by replication.
Track = dict[int, tuple[Run, float]]


class Tracks:
    """Every figure of the good runs, by benchmark, subject and variant. Warm-ups are left out."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._declares_waited = any(metric.name == "waited" for metric in design.metrics)
        self.led_in: set[str] = set()  # The benchmarks whose runs have lead-ins.
        self._by_name: dict[tuple[str, str, str], dict[str, Track]] = {}
        self.by_benchmark: dict[str, dict[Subject, dict[str, Track]]] = {
            benchmark: {} for benchmark in design.benchmarks
        }

    def add(self, run: Run, *, less_waiting: bool = False) -> None:
        if run.lead_in and run.benchmark not in self.led_in:
            # What came before measured each variant in the other's wake, and no longer counts.
            self.led_in.add(run.benchmark)
            for tracks in self.by_benchmark[run.benchmark].values():
                for track in tracks.values():
                    track.clear()
        if run.warmup or run.status != "ok":
            return
        for inner, metric, value in figures(run):
            if (inner, metric) == ("", "waited") and not self._declares_waited:
                continue
            if less_waiting and (inner, metric) == ("", "wall"):
                value = run.own_time
            key = run.benchmark, inner, metric
            if key not in self._by_name:
                subject = subject_of(self._design, run, inner, metric)
                subjects = self.by_benchmark.setdefault(run.benchmark, {})
                self._by_name[key] = subjects[subject] = {}
            self._by_name[key].setdefault(run.variant, {})[run.replication] = run, value


def tracks_of(design: Design, runs: Iterable[Run]) -> dict[Subject, dict[str, Track]]:
    tracks = Tracks(design)
    for run in runs:
        tracks.add(run)
    return {
        subject: {variant: track for variant, track in by_variant.items() if track}
        for each in tracks.by_benchmark.values()
        for subject, by_variant in each.items()
    }


def figures(run: Run) -> Iterator[tuple[str, str, float]]:
    """The inner benchmark, the metric and the value of all that a run measured."""
    for name, value in run.metrics.items():
        yield "", name, value
    for reading in run.readings:
        yield reading.benchmark, reading.metric, reading.value


def subject_of(design: Design, run: Run, inner: str, name: str) -> Subject:
    declared = next((m for m in design.metrics if m.name == name), Metric(name, directed=False))
    if not inner and name in run.metrics:
        metric = replace(declared, unit=run.units.get(name, declared.unit))
        if not metric.directed:
            metric = directed(metric, good_direction(name, metric.unit))
        return Subject(run.benchmark, "", metric, name in design.decide_on)
    reading = next(r for r in run.readings if (r.benchmark, r.metric) == (inner, name))
    decides = name in design.decide_on if design.decide_on else reading.decides
    metric = Metric(name, reading.unit, reading.better, declared.margin, reading.directed)
    if declared.directed:
        metric = directed(metric, declared.better)
    return Subject(run.benchmark, inner, metric, decides, reading.statistic)


def values_of(track: Track) -> list[float]:
    return [track[replication][1] for replication in sorted(track)]


def samples_of(design: Design, runs: Iterable[Run]) -> list[Sample]:
    """One sample for each subject and variant."""
    runs = list(runs)
    failed = defaultdict(list)
    for run in runs:
        if run.status != "ok":
            failed[run.benchmark, run.variant].append(run.message)
    return [
        Sample(
            subject.name,
            variant,
            subject.metric,
            np.array(values_of(tracks[variant]), dtype=float),
            Dependence.UNKNOWN,  # Shuffling protects a comparison, not one variant's own series.
            subject.decides,
            failures=len(failed[subject.benchmark, variant]),
            failure_message=next(iter(failed[subject.benchmark, variant]), ""),
        )
        for subject, tracks in tracks_of(design, runs).items()
        for variant in design.variants
        if variant in tracks
    ]
