"""Which of an experiment's comparisons get a profile, and the taking of those."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from harness.errors import HarnessError
from harness.measure.functions.runner import FunctionRunner
from harness.measure.profilers.recording import DEFAULT_SECONDS, Looping, Recording, Request
from harness.measure.recording import Machines
from harness.measure.runner import Runner
from harness.model import INSTRUCTIONS, Verdict
from harness.profiles import store
from harness.profiles.explanation import Explanation, Measured, measured_in
from harness.profiles.model import Profile
from harness.report.verdict.tables import worst_first
from harness.spec.profiler import ProfilerChoice
from harness.stopping.conclusion import conclude
from harness.stopping.experiment import ExperimentState
from harness.units import SECONDS
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome

MOST = 5  # Profiles, unless they are asked for by name. One cause often slows a whole suite.
_PATIENCE = 300.0  # Seconds for all of them. A CI job that runs out of time would lose its verdict.
_PARSED = (
    "A benchmark tool that picks its own number of repeats hides a change from a profile. Fix that"
    " number in the command."
)


def key_of(each: Comparison) -> tuple[str, str, str]:
    return each.group, each.baseline, each.candidate


def measured(outcome: Outcome) -> list[Comparison]:
    """The deciding comparisons that have figures, with the worst first."""
    return worst_first([each for each in outcome.deciding if each.change])


def changed(outcome: Outcome) -> list[Comparison]:
    """Those that are not equivalent. A gate stops at a pass, and leaves nothing to explain."""
    is_gate = outcome.decision.alternative == "worse"
    return [
        each
        for each in measured(outcome)
        if each.verdict != Verdict.EQUIVALENT
        and not (is_gate and each.verdict == Verdict.INCONCLUSIVE and each.regression_ruled_out)
    ]


def one_each(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """All the figures of one process share a profile, which is for the first of them."""
    firsts: dict[object, Comparison] = {}
    for each in comparisons:
        firsts.setdefault(key_of(each), each)
    return list(firsts.values())


@dataclass(frozen=True)
class Profiling:
    machines: Machines
    state: ExperimentState
    outcome: Outcome
    profiler: ProfilerChoice | None = None
    budget: float = DEFAULT_SECONDS
    deadline: float = math.inf  # By `time.monotonic`, for a profiler that nobody has named.

    def profile(self, each: Comparison) -> Profile:
        """Whatever goes wrong becomes a note, since a verdict may be waiting to be reported."""
        try:
            return self._recorded(each)
        except Exception as error:
            return without_profile(each, error).profile

    def _recorded(self, each: Comparison) -> Profile:
        if not isinstance(runner := self.machines, Runner):
            raise HarnessError("only commands that run on this machine can be profiled")
        runs, profiler = runner.extra_runs, self.profiler or _own_profiler(runner)
        runs.space.steps.announce(f"profiling {each.group} {each.candidate}".replace("  ", " "))
        entry, looping = _job_of(runner, each)
        request = Request(
            each.group,
            entry,
            (each.baseline, each.candidate),
            measured_in(self.outcome, each.group, each.candidate),
            median(self.state.benchmarks[each.group].wall_times(each.candidate)),
            counted=each.metric.name == INSTRUCTIONS,
            profiler=profiler,
            budget=self.budget,
            patience=math.inf if profiler else self.deadline - time.monotonic(),
            looping=looping,
        )
        profile = Recording(runs, request).profile()
        notes = [_PARSED] * (each.benchmark != each.group)
        if not _is_work(each) and not profiler:
            notes.append(f"A profile shows where the time goes, and not the {each.metric.name}.")
        return replace(profile, notes=(*profile.notes, *notes))


def after_measuring(machines: Machines, state: ExperimentState, folder: Path) -> None:
    """What `run --explain` adds. Nothing that happens here may cost the verdict."""
    outcome, profiles = conclude(state), []
    has_own = _own_profiler(machines)
    wanted = one_each([each for each in changed(outcome) if may_show(each, outcome) or has_own])
    profiling = Profiling(machines, state, outcome, deadline=time.monotonic() + _PATIENCE)
    for each in wanted[:MOST]:
        try:
            profiles.append(profiling.profile(each))
        except KeyboardInterrupt as interrupt:
            profiles.append(without_profile(each, interrupt).profile)
            break
    if left := len(wanted) - len(profiles):
        more = f"{left} more changes have no profile; see `harness explain --only`."
        profiles[-1] = replace(profiles[-1], notes=(*profiles[-1].notes, more))
    with suppress(HarnessError):  # The disk is full, which writing the reports will tell.
        store.save(folder, profiles) if profiles else None


def without_profile(each: Comparison, error: BaseException) -> Explanation:
    why = str(error) if isinstance(error, HarnessError) else repr(error)
    why = "the profiling was interrupted" if isinstance(error, KeyboardInterrupt) else why
    return Explanation(Profile(*key_of(each), notes=(f"There is no profile: {why}.",)), Measured())


def _job_of(runner: Runner, each: Comparison) -> tuple[str, Looping | None]:
    """The benchmark's entry in the spec, and for a Python function the loop that calls it."""
    if not isinstance(runner, FunctionRunner) or (entry := runner.entry_of(each.group)) is None:
        return each.group, None
    if each.metric.name not in ("wall", "cpu"):
        raise HarnessError(f"repeated calls tell nothing of a function's {each.metric.name}")
    return entry, lambda slot, seconds: runner.looping(replace(slot, benchmark=each.group), seconds)


def _own_profiler(machines: Machines) -> ProfilerChoice | None:
    if not isinstance(machines, Runner):
        return None
    return machines.extra_runs.space.workload.spec.profiler


def _is_work(each: Comparison) -> bool:
    """Is its figure a time, a rate or a count of instructions?"""
    return SECONDS in each.metric.unit.split("/") or each.metric.name == INSTRUCTIONS


def may_show(each: Comparison, outcome: Outcome) -> bool:
    """A change in memory or in size is worth a profile of time only if the time has changed too."""
    return _is_work(each) or bool(measured_in(outcome, each.group, each.candidate).seconds)
