"""How far an experiment has come."""

from dataclasses import dataclass

from harness.analysis.referee import Referee
from harness.stats.estimate import Estimate


@dataclass(frozen=True)
class Progress:
    done: int
    total: int | None  # Known only where every count is fixed.
    benchmarks: int
    open: int
    seconds_left: float
    candidate: str = ""  # One that is still being measured, and its interval so far.
    change: Estimate | None = None


def progress_of(referee: Referee, *, with_interval: bool = True) -> Progress:
    everyone, allowance = referee.standings.values(), referee.allowance
    horizons = ((each, *each.horizon(referee.family)) for each in everyone)
    running = [(each, variants) for each, variants, limit in horizons if each.done < limit]
    counts = [each.fixed_count or 0 for each in everyone]
    seconds = allowance.seconds_left([e.benchmark for e, _ in running if not e.fixed_count]) + sum(
        (each.fixed_count - each.done)
        * allowance.seconds_per_replication(each.benchmark, each.done)
        for each, _ in running
        if each.fixed_count
    )
    contests = (
        (candidate, each.contest(subject, each.baseline, candidate))
        for each, variants in running
        if with_interval and each.comparable and allowance.priced(each.benchmark)
        for candidate in variants
        if candidate != each.baseline
        for subject in each.subjects(candidate)
        if subject.decides
    )
    candidate, contest = next(((name, c) for name, c in contests if c.n), ("", None))
    return Progress(
        sum(each.done for each in everyone),
        sum(counts) if all(counts) else None,
        len(everyone),
        len(running),
        seconds,
        candidate,
        contest.comparison(referee.family).change if contest else None,
    )
