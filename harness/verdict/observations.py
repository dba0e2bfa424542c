"""Two samples side by side, and what every method derives from them."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from harness.model import Dependence, Design, Sample
from harness.stats.classical import bootstrap, checks
from harness.stats.classical.means import Moments, TTest, moments, one_sample_t, welch_t
from harness.stats.estimate import Check, Estimate, Floats, Sides, magnitude
from harness.tracks import Subject, Track, values_of

_NEGLIGIBLE = 1e-150  # Of the largest value. A ratio to anything smaller could overflow.


@dataclass(frozen=True, eq=False)
class Observations:
    """`a` and `b` are the baseline's and the candidate's values, in units of `scale`."""

    baseline: Sample
    candidate: Sample
    paired: bool
    candidate_second: tuple[bool, ...] = ()  # By pair, where the order is known.

    @property
    def raw(self) -> bool:
        """Are the values themselves known, and not just summaries?"""
        return not (self.baseline.summary or self.candidate.summary)

    @cached_property
    def scale(self) -> float:
        return magnitude(
            *(
                np.array([side.summary.mean, side.summary.sd]) if side.summary else side.values
                for side in (self.baseline, self.candidate)
            )
        )

    @cached_property
    def a(self) -> Floats:
        return self.baseline.values / self.scale

    @cached_property
    def b(self) -> Floats:
        return self.candidate.values / self.scale

    @cached_property
    def differences(self) -> Floats:
        return self.b - self.a

    @cached_property
    def moments(self) -> tuple[Moments, Moments]:
        def of(side: Sample, values: Floats) -> Moments:
            if known := side.summary:
                return Moments(known.n, known.mean / self.scale, known.sd / self.scale)
            return moments(values)

        return of(self.baseline, self.a), of(self.candidate, self.b)

    @cached_property
    def positive(self) -> bool:
        """Do ratios and logarithms make sense?"""
        lowest = [values.min() for values in (self.a, self.b) if len(values)]
        return bool(min(*lowest, *(side.mean for side in self.moments)) > _NEGLIGIBLE)

    @cached_property
    def mean_replicates(self) -> Floats:
        """Bootstrap replicates of the two means, as two rows."""
        rng = np.random.default_rng(bootstrap.SEED)
        if self.paired:
            return bootstrap.mean_replicates(np.array([self.a, self.b]), rng)
        # Drawn in an order that a swap of the variants does not change, so the verdict mirrors.
        step = 1 if self.moments[0].mean <= self.moments[1].mean else -1
        return np.array([bootstrap.mean_replicates(v, rng) for v in (self.a, self.b)[::step]])[
            ::step
        ]

    @cached_property
    def autocorrelations(self) -> list[Check]:
        """Check the differences, or each side. This sorts all the values, so it is done once."""
        series = [self.differences] if self.paired else [self.a, self.b]
        return list(map(checks.autocorrelation, series))

    def t_test(self, level: float, sides: Sides = "both") -> TTest:
        if self.paired:
            return one_sample_t(moments(self.differences), level, sides)
        return welch_t(*self.moments, level, sides)

    def relative(self, difference: Estimate) -> Estimate:
        """A difference as a share of the baseline's size, for values that have no ratio."""
        size = float(np.abs(self.a).mean()) if len(self.a) else abs(self.moments[0].mean)

        def share(value: float) -> float:
            if size > _NEGLIGIBLE:
                return value / size
            return math.copysign(math.inf, value) if value else 0.0

        return difference.mapped(share)

    def first(self, n: int) -> "Observations":
        old, new = (replace(s, values=s.values[:n]) for s in (self.baseline, self.candidate))
        return Observations(old, new, self.paired)


def observations_of(design: Design, subject: Subject, tracks: Mapping[str, Track]) -> Observations:
    """From the two variants' runs. With several builds, each build's mean is one value."""

    def sample(variant: str, track: Track) -> Sample:
        values = values_of(track)
        if design.builds > 1:
            by_build = defaultdict(list)
            for run, value in track.values():
                by_build[run.build].append(value)
            values = [float(np.mean(by_build[build])) for build in sorted(by_build)]
        array = np.array(values, float)
        return Sample(
            subject.name, variant, subject.metric, array, Dependence.NONE, subject.decides
        )

    old, new = tracks.values()
    order: tuple[bool, ...] = ()
    if design.paired and design.builds == 1:
        order = tuple(new[index][0].position > old[index][0].position for index in old)
    baseline, candidate = (sample(*each) for each in tracks.items())
    return Observations(baseline, candidate, design.paired, order)
