"""How far an experiment has come."""

from dataclasses import dataclass

from harness.stopping.experiment import ExperimentState
from harness.verdict.comparison import Comparison


@dataclass(frozen=True)
class Progress:
    done: int
    total: int | None  # Known only where every count is fixed.
    benchmarks: int
    open: int
    seconds_left: float
    comparison: Comparison | None = None  # One that is still being measured, as it stands.


def progress_of(state: ExperimentState, *, with_interval: bool = True) -> Progress:
    everyone, budget = state.benchmarks.values(), state.budget
    horizons = ((each, *each.horizon(state.family)) for each in everyone)
    running = [(each, variants) for each, variants, limit in horizons if each.done < limit]
    counts = [each.fixed_count or 0 for each in everyone]
    seconds = budget.seconds_left([e.name for e, _ in running if not e.fixed_count]) + sum(
        (each.fixed_count - each.done) * budget.seconds_per_replication(each.name, each.done)
        for each, _ in running
        if each.fixed_count
    )
    sequentials = (
        each.sequential(subject, each.baseline, candidate)
        for each, variants in running
        if with_interval and each.comparable and budget.priced(each.name)
        for candidate in variants
        if candidate != each.baseline
        for subject in each.subjects(candidate)
        if subject.decides
    )
    sequential = next((each for each in sequentials if each.n), None)
    return Progress(
        sum(each.done for each in everyone),
        sum(counts) if all(counts) else None,
        len(everyone),
        len(running),
        seconds,
        sequential.comparison(state.family) if sequential else None,
    )
