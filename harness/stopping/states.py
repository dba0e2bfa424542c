"""The state that a design calls for, and its outcome."""

from collections.abc import Iterable
from dataclasses import replace

from harness.errors import UsageError
from harness.model import Design, Run
from harness.stopping.conclusion import conclude
from harness.stopping.experiment import ExperimentState
from harness.stopping.extension import extended
from harness.stopping.flags.conclusion import search_outcome, sweep_outcome
from harness.stopping.flags.search import ToggleSearch
from harness.stopping.flags.sweep import Sweep
from harness.verdict.outcome import BuildCost, Outcome

State = ExperimentState | ToggleSearch


def state_of(design: Design, runs: Iterable[Run] = ()) -> State:
    if design.toggles:
        return ToggleSearch(design, runs)
    return (Sweep if design.sweep and design.ranked else ExperimentState)(design, runs)


def ordinary_of(state: State) -> ExperimentState | None:
    """The part that compares variants in pairs, which in a search is the confirmation."""
    return state.confirmation if isinstance(state, ToggleSearch) else state


def outcome_of(state: State) -> Outcome:
    firsts: list[Run] = []
    if isinstance(state, ToggleSearch):
        outcome = search_outcome(state)
        firsts += state.first_runs.values()
    else:
        outcome = sweep_outcome(state) if isinstance(state, Sweep) else conclude(state)
    ordinary = ordinary_of(state)
    for benchmark in ordinary.benchmarks.values() if ordinary else ():
        firsts += benchmark.first_runs.values()
    built = {run.variant: run.built for run in reversed(firsts) if run.built}
    order = dict.fromkeys([*state.design.variants, *(run.variant for run in firsts)])
    builds = [BuildCost(v, built[v].seconds, built[v].bytes) for v in order if v in built]
    return replace(outcome, builds=builds)


def with_more(state: State, more: int) -> Design:
    """The design for `resume --more`, which in a search adds to the confirmation."""
    if not isinstance(state, ToggleSearch):
        return extended(state, more)
    if not state.confirmation:
        raise UsageError("--more adds to the confirmation, and this search has none; try --budget")
    return replace(state.design, extensions=extended(state.confirmation, more).extensions)
