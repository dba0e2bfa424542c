"""This module defines what every reader returns, and how a reader makes its samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from harness.direction import directed, meant_by_option, named_metric
from harness.errors import UsageError
from harness.model import Caveat, Dependence, Direction, Sample
from harness.names import some
from harness.readers.arrays import Indexes, Texts
from harness.stats.estimate import Floats
from harness.units import base_unit

ONE_VALUE = "one-value"


@dataclass(frozen=True)
class Source:
    """A source is the content of one file or folder."""

    format: str
    samples: tuple[Sample, ...]
    paired: bool = False  # Within a benchmark, the variants' values line up row by row.
    caveats: tuple[Caveat, ...] = ()
    when: str | None = None
    commit: str | None = None
    # By benchmark, the pair column's cell for each value, to check that two files line up.
    pair_keys: Mapping[str, Texts] = field(default_factory=dict)
    # By metric, the directions that the file states. They hold for the other files too.
    directions: Mapping[str, Direction] = field(default_factory=dict)
    # What it says of the machine, the runtime and the build, under names that all readers share.
    environment: Mapping[str, str] = field(default_factory=dict)
    # By variant, its parameters' values, where the variants are one command's scan.
    scan: Mapping[str, str] = field(default_factory=dict)
    # By benchmark, something that changes when the benchmark's own code does.
    versions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Archive:
    """An archive holds many commits' results: by machine or suite, a list with the oldest first.

    A commit's page is `commit_url` plus its id. `damage` says what could not be read.
    """

    logs: Mapping[str, list[Source]]
    commit_url: str | None = None
    damage: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class WorkloadSample(Sample):
    """Each value is that of another named workload, and not a repeat of the same one."""

    workloads: Texts = field(kw_only=True)  # The name of each value's workload.


@dataclass(frozen=True)
class Origin:
    """An origin names a file in messages, and names the variant where the file does not."""

    name: str
    variant: str

    def sample(
        self,
        benchmark: str,
        metric: str,
        unit: str,
        values: Sequence[float] | Floats,
        dependence: Dependence = Dependence.SERIAL,
        *,
        decides: bool = True,
    ) -> Sample:
        """Make a sample in base units, from values in `unit` that were measured in a row."""
        factor, base = base_unit(unit)
        with np.errstate(over="ignore"):
            scaled = np.asarray(values, dtype=np.float64) * factor
        if not np.isfinite(scaled).all():
            raise UsageError(f"{self.name}: a value of '{benchmark or metric}' is too large")
        described = named_metric(metric, base)
        return Sample(benchmark, self.variant, described, scaled, dependence, decides)

    def process_sample(
        self, benchmark: str, metric: str, unit: str, processes: Sequence[Floats]
    ) -> Sample:
        """Make a sample of each process's mean, since the values of one process are alike."""
        if len(processes) == 1:
            return self.sample(benchmark, metric, unit, processes[0])
        means = [float((values / len(values)).sum()) for values in processes]
        return self.sample(benchmark, metric, unit, means, Dependence.NONE)


def summarised(sample: Sample, n: int) -> Sample:
    """Turn a sample that holds a mean and a standard deviation into a summary of n values."""
    if n == 1:
        return replace(sample, values=sample.values[:1])
    from harness.stats.classical.means import Moments

    mean, sd = sample.values
    return replace(sample, values=np.empty(0), summary=Moments(n, float(mean), float(sd)))


def with_failures(sample: Sample, reasons: Sequence[str]) -> Sample:
    """Count a failed run for each reason, and keep the first reason for the report."""
    return replace(sample, failures=len(reasons), failure_message="".join(reasons[:1]))


def lone_values(samples: Sequence[Sample], tool: str) -> tuple[Caveat, ...]:
    """Say so, if a benchmark has one value of a noisy figure."""
    if not any(s.decides and s.n == 1 and s.dependence != Dependence.EXACT for s in samples):
        return ()
    message = (
        f"{tool}'s results hold one value for a benchmark, which is too little for an interval. "
        "`harness run --parse` repeats the tool, and `harness history` follows many such results"
    )
    return (Caveat(ONE_VALUE, message),)


def with_better(samples: Sequence[Sample], better: Direction | None) -> list[Sample]:
    """Return the samples with the direction that the user gave for the metrics that decide."""
    meant = meant_by_option(sample.metric for sample in samples if sample.decides)
    return [
        replace(s, metric=directed(s.metric, better)) if better and s.metric in meant else s
        for s in samples
    ]


def on_lines(source: str, lines: Sequence[int] | Indexes) -> str:
    return f"{source}, line{'s' * (len(lines) > 1)} {some(list(lines))}"
