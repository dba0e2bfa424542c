"""The notes on what held an experiment's measuring up, or ended it before its answer."""

from collections import defaultdict
from collections.abc import Iterator

from harness.model import Caveat, Verdict
from harness.stopping.benchmark import BenchmarkState
from harness.stopping.experiment import ExperimentState
from harness.units import format_duration, format_setting
from harness.verdict.comparison import Comparison

_LONG_ENOUGH = 0.1  # Seconds. Shorter runs get too few turns on a shared core to meet one drift.


def limits_reached(state: ExperimentState, comparisons: list[Comparison]) -> Iterator[Caveat]:
    verdicts = defaultdict(set)
    for each in comparisons:
        if each.decides:
            verdicts[each.group].add(each.verdict)
    for benchmark in state.benchmarks.values():
        if state.design.replications or not benchmark.comparable or len(benchmark.alive) < 2:
            continue
        is_open = Verdict.INCONCLUSIVE in verdicts[benchmark.name]
        ran_out = not benchmark.fixed_count and benchmark.out_of_budget()
        if is_open and not benchmark.fixed_count and benchmark.is_moot():
            yield Caveat("moot", "Open comparisons were not measured on, as the gate had failed.")
            continue
        if ran_out and benchmark.unsettled(state.family):
            yield from _budget(state, benchmark, verdicts[benchmark.name])
        if is_open and (ran_out or benchmark.fixed_count) and _would_gain(benchmark):
            yield Caveat("try-together", "--together may settle this in far fewer runs.")


def _budget(
    state: ExperimentState, benchmark: BenchmarkState, found: set[Verdict]
) -> Iterator[Caveat]:
    design, goal = state.design, "the answer was known"
    if precision := design.decision.precision:
        goal += f" to ±{format_setting(precision)}"
    elif found == {Verdict.EQUIVALENT}:
        return
    elif Verdict.INCONCLUSIVE not in found:
        goal = "the size of the change was known well"
    if benchmark.done >= state.budget.cap:
        limit = f"The limit of {state.budget.cap:,} replications"
    elif design.budget:
        limit = f"The budget of {format_duration(design.budget + design.extra_budget)}"
    else:
        limit = "The default budget"
    yield Caveat("budget", f"{limit} ended the measuring before {goal}.")


def waiting_left_out(state: ExperimentState) -> Iterator[Caveat]:
    share = max(each.waiting.share for each in state.benchmarks.values())
    if share > state.design.decision.margin and "wall" in state.design.decide_on:
        up_to = "up to " * (len(state.benchmarks) > 1)
        yield Caveat(
            "waited",
            f"The runs spent {up_to}{share:.0%} of their time waiting for a CPU that other programs"
            " held. That is left out of the times.",
        )


def _would_gain(benchmark: BenchmarkState) -> bool:
    """Are these programs of the kind whose noise falls when they share a core?"""
    design = benchmark.design
    runs = [run for track in benchmark.wall_tracks().values() for run, _ in track.values()]
    fit = sum(run.computes and run.own_time > _LONG_ENOUGH for run in runs)
    is_plain = design.decide_on in (("wall",), ("cpu",)) and not design.together
    return is_plain and fit > len(runs) / 2
