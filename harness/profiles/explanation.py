"""A profile together with the change that it is to explain."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from harness.errors import UsageError
from harness.model import INSTRUCTIONS, WALL, Verdict
from harness.profiles import store
from harness.profiles.blame import FunctionChange, changes
from harness.profiles.matching import Costs, matched
from harness.profiles.model import COUNTED, Profile
from harness.stats.classical.means import moments, welch_t
from harness.units import SECONDS
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome

_LEAST = 0.5  # Of the margin. A function that changes the whole by less is not worth naming.
_MOST_LEAST = 0.01  # Of the whole. Under a wide margin, several such changes may make up a verdict.
_WAITING = 1 / 3  # Of a change. From here on, the functions alone would tell a wrong story.
_SURE = 0.99  # That the waiting has changed at all.
_DIRECTIONS = {Verdict.WORSE: 1, Verdict.BETTER: -1}  # Of the two, a loss is explained first.


@dataclass(frozen=True)
class Measured:
    """What the experiment found. Changes are for one run, and are 0 unless they are clear."""

    least_share: float = _MOST_LEAST
    seconds: float = 0.0
    waiting: float = 0.0  # The part of `seconds` that was not spent computing.
    instructions: float = 0.0
    direction: int = 0  # 1 if the verdict is `worse`, and -1 if it is `better`.

    def in_unit(self, unit: str) -> float:
        return {SECONDS: self.seconds, COUNTED: self.instructions}.get(unit, 0.0)


@dataclass(frozen=True)
class Explanation:
    profile: Profile
    measured: Measured
    functions: Sequence[FunctionChange] = ()  # One for each row of `costs`.
    costs: Costs | None = field(default=None, repr=False, compare=False)

    @property
    def direction(self) -> int:
        """-1 if a gain is to be explained, or else 1."""
        blamed: float = sum(f.change for f in self.functions if f.changed)
        return self.measured.direction or (-1 if blamed < 0 else 1)

    @property
    def blamed(self) -> list[FunctionChange]:
        """The functions that have changed, with those first that account for the change."""
        sign = self.direction
        return sorted((f for f in self.functions if f.changed), key=lambda f: -sign * f.change)

    @property
    def unchanged(self) -> list[FunctionChange]:
        """The other functions that have a cost of their own, with the dearest first."""
        others = (f for f in self.functions if not f.changed and (f.baseline or f.candidate))
        return sorted(others, key=lambda f: -max(f.baseline, f.candidate))


def explanation_of(profile: Profile, measured: Measured) -> Explanation:
    if not profile.profiler:
        return Explanation(profile, measured)
    total = (
        measured.instructions if profile.unit == COUNTED else measured.seconds - measured.waiting
    )
    costs = matched(profile)
    found = changes(costs, profile.unit, measured.least_share, int(np.sign(total)))
    in_both = set(profile.in_both)
    found = [replace(each, status="") if each.function in in_both else each for each in found]
    return Explanation(profile, measured, found, costs)


def stored_in(folder: Path, outcome: Outcome) -> tuple[Explanation, ...]:
    """Explains the comparisons that have a profile. A damaged file does not cost the verdict."""
    try:
        profiles = store.load(folder)
    except UsageError as error:
        return (Explanation(Profile("", "", "", notes=(str(error),)), Measured()),)
    # `compare` may have picked another baseline.
    known = {(each.group, each.baseline, each.candidate) for each in outcome.comparisons}
    return tuple(
        explanation_of(each, measured_in(outcome, each.benchmark, each.candidate))
        for each in profiles
        if each.key in known
    )


def measured_in(outcome: Outcome, benchmark: str, candidate: str) -> Measured:
    own = [c for c in outcome.comparisons if (c.group, c.candidate) == (benchmark, candidate)]
    # Parsed benchmarks have longer names, and their figures are not the process's.
    figures = {each.metric.name: each for each in own if each.benchmark == benchmark}
    least = min([_MOST_LEAST, *(_LEAST * each.margin for each in own if each.decides)])
    verdicts = {each.verdict for each in own if each.decides}
    # A side figure often moves by chance, so it counts only where it bears the verdict out.
    verdict = next((each for each in _DIRECTIONS if each in verdicts), None)
    if not verdict:
        return Measured(least)
    wall, cpu = figures.get(WALL.name), figures.get("cpu")
    by_cpu = cpu and cpu.decides and not (wall and wall.decides)
    seconds = _size(cpu if by_cpu else wall, verdict)
    waiting = _waiting(wall, cpu, seconds) if seconds and wall and cpu and not by_cpu else 0.0
    instructions = _size(figures.get(INSTRUCTIONS), verdict)
    return Measured(least, seconds, waiting, instructions, _DIRECTIONS[verdict])


def _size(each: Comparison | None, verdict: Verdict) -> float:
    if not each or each.verdict != verdict:
        return 0.0
    assert each.change and each.observations
    typical = np.mean if each.statistic == "mean" else np.median
    return float(
        np.nan_to_num(each.change.estimate * typical(each.observations.baseline.values), posinf=0)
    )


def _waiting(wall: Comparison, cpu: Comparison, seconds: float) -> float:
    clock, computing = wall.observations, cpu.observations
    if not (
        clock
        and computing
        and clock.a.shape + clock.b.shape == computing.a.shape + computing.b.shape
    ):
        return 0.0
    sides = (clock.baseline, computing.baseline), (clock.candidate, computing.candidate)
    old, new = (moments(whole.values - busy.values) for whole, busy in sides)
    found = welch_t(old, new, _SURE).difference
    share = found.estimate / seconds
    return min(share, 1.0) * seconds if share >= _WAITING and not found.holds(0) else 0.0
