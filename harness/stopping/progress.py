"""How far an experiment has come."""

from dataclasses import dataclass

from harness.stats.estimate import Estimate
from harness.stopping.experiment import ExperimentState


@dataclass(frozen=True)
class Progress:
    done: int
    total: int | None  # Known only where every count is fixed.
    benchmarks: int
    open: int
    seconds_left: float
    candidate: str = ""  # One that is still being measured, and its interval so far.
    change: Estimate | None = None


def progress_of(state: ExperimentState, *, with_interval: bool = True) -> Progress:
    everyone, budget = state.benchmarks.values(), state.budget
    horizons = ((each, *each.horizon(state.family)) for each in everyone)
    running = [(each, variants) for each, variants, limit in horizons if each.done < limit]
    counts = [each.fixed_count or 0 for each in everyone]
    seconds = budget.seconds_left([e.benchmark for e, _ in running if not e.fixed_count]) + sum(
        (each.fixed_count - each.done) * budget.seconds_per_replication(each.benchmark, each.done)
        for each, _ in running
        if each.fixed_count
    )
    sequentials = (
        (candidate, each.sequential(subject, each.baseline, candidate))
        for each, variants in running
        if with_interval and each.comparable and budget.priced(each.benchmark)
        for candidate in variants
        if candidate != each.baseline
        for subject in each.subjects(candidate)
        if subject.decides
    )
    candidate, sequential = next(((name, c) for name, c in sequentials if c.n), ("", None))
    return Progress(
        sum(each.done for each in everyone),
        sum(counts) if all(counts) else None,
        len(everyone),
        len(running),
        seconds,
        candidate,
        sequential.comparison(state.family).change if sequential else None,
    )
