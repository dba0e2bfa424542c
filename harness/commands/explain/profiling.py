"""Which of an experiment's comparisons get a profile, and the taking of those."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

from harness.errors import HarnessError
from harness.measure.extra_runs import ExtraRuns
from harness.measure.profilers.recording import Recording, Request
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


def profiles_of(
    comparisons: Sequence[Comparison],
    state: ExperimentState,
    outcome: Outcome,
    runs: ExtraRuns,
    profiler: ProfilerChoice | None,
    budget: float | None = None,
) -> Iterator[Profile]:
    for each in comparisons:
        runs.space.steps.announce(f"profiling {each.group} {each.candidate}".replace("  ", " "))
        request = Request(
            each.group,
            (each.baseline, each.candidate),
            measured_in(outcome, each.group, each.candidate),
            median(state.benchmarks[each.group].wall_times(each.candidate)),
            counted=each.metric.name == INSTRUCTIONS,
            profiler=profiler or runs.space.workload.spec.profiler,
        )
        profile = Recording(runs, replace(request, budget=budget or request.budget)).profile()
        notes = [_PARSED] * (each.benchmark != each.group)
        if not _is_work(each) and not request.profiler:
            notes.append(f"A profile shows where the time goes, and not the {each.metric.name}.")
        yield replace(profile, notes=(*profile.notes, *notes))


def after_measuring(machines: Machines, state: ExperimentState, folder: Path) -> None:
    """What `run --explain` adds. Nothing that happens here may cost the verdict."""
    outcome, profiles = conclude(state), []
    wanted = one_each([each for each in changed(outcome) if _may_show(each, outcome, machines)])
    try:
        if not isinstance(machines, Runner):
            raise HarnessError("only commands that run on this machine can be profiled")
        for profile in profiles_of(wanted[:MOST], state, outcome, machines.extra_runs, None):
            profiles.append(profile)  # One by one, so that an interrupt keeps the earlier ones.
    except (HarnessError, KeyboardInterrupt) as error:
        profiles += [without_profile(c, error).profile for c in wanted[len(profiles) :][:1]]
    if len(wanted) > MOST:
        more = f"{len(wanted) - MOST} more changes have no profile; see `harness explain --only`."
        profiles[-1] = replace(profiles[-1], notes=(*profiles[-1].notes, more))
    with suppress(HarnessError):  # The disk is full, which writing the reports will tell.
        store.save(folder, profiles) if profiles else None


def without_profile(each: Comparison, error: BaseException) -> Explanation:
    why = f"There is no profile: {str(error) or 'the profiling was interrupted'}."
    return Explanation(Profile(*key_of(each), notes=(why,)), Measured())


def _is_work(each: Comparison) -> bool:
    """Is its figure a time, a rate or a count of instructions?"""
    return SECONDS in each.metric.unit.split("/") or each.metric.name == INSTRUCTIONS


def _may_show(each: Comparison, outcome: Outcome, machines: Machines) -> bool:
    """A change in memory or in size is worth a profile of time only if the time has changed too."""
    has_own = isinstance(machines, Runner) and machines.extra_runs.space.workload.spec.profiler
    return bool(
        _is_work(each) or has_own or measured_in(outcome, each.group, each.candidate).seconds
    )
