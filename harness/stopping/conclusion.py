"""An experiment's outcome, from the state of its benchmarks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness.model import Caveat, Dependence, Metric, Run, Sample, Verdict
from harness.names import some
from harness.spec.python import FIRST_CALL
from harness.stopping import other_clocks
from harness.stopping.benchmark import BenchmarkState
from harness.stopping.doubts import CARRY_OVER, doubted
from harness.stopping.experiment import ExperimentState
from harness.stopping.limits import limits_reached, waiting_left_out
from harness.stopping.sequential import SequentialComparison
from harness.tracks import values_of
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome, Ranking, Unmatched


def conclude(state: ExperimentState) -> Outcome:
    comparisons: list[Comparison] = []
    unmatched: list[Unmatched] = []
    lone: list[Sample] = []
    rankings = []
    for benchmark in state.benchmarks.values():
        found = list(_comparisons(state, benchmark))
        comparisons += found
        unmatched += _unmatched(benchmark)
        lone += _lone(benchmark)
        if ranking := _ranking(benchmark, found):
            rankings.append(ranking)
    # These are in the baseline's copy of the spec alone.
    unmatched += [
        Unmatched(name, candidate, new=False)
        for name, candidate in state.design.absent
        if name not in state.benchmarks
    ]
    comparisons += _never_measured(state, comparisons)
    comparisons.sort(key=lambda comparison: not comparison.decides)
    caveats = list(dict.fromkeys(limits_reached(state, comparisons)))
    remarks = (each for benchmark in state.benchmarks.values() for each in benchmark.remarks)
    if led_in := [name for name, each in state.benchmarks.items() if each.led_in]:
        where = f" in {some(led_in)}" if any(led_in) else ""
        remedy = "So each counted run followed an uncounted one of its own variant."
        caveats.append(Caveat("carry-over", f"{CARRY_OVER}{where}. {remedy}"))
    if not any(each.code == other_clocks.CODE for c in comparisons for each in c.caveats):
        caveats += waiting_left_out(state)
    caveats += [Caveat("leftovers", remark) for remark in dict.fromkeys(remarks)]
    return Outcome(state.design.decision, comparisons, unmatched, lone, rankings, caveats)


def _comparisons(state: ExperimentState, benchmark: BenchmarkState) -> Iterator[Comparison]:
    if not benchmark.comparable:
        for variant, failed in benchmark.failures.items():
            yield _without_data(benchmark, variant, Verdict.FAILED, _failure(failed))
        return
    running, limit = benchmark.horizon(state.family)
    for candidate in benchmark.variants[1:]:
        unfinished = candidate in running and benchmark.counts[candidate] < limit
        sequentials = [
            benchmark.sequential(subject, benchmark.baseline, candidate)
            for subject in benchmark.subjects(candidate)
        ]
        sequentials = [sequential for sequential in sequentials if sequential.n]
        if run := benchmark.failures.get(benchmark.baseline) or benchmark.failures.get(candidate):
            yield _without_data(benchmark, candidate, Verdict.FAILED, _failure(run))
        elif not sequentials:
            yield _without_data(benchmark, candidate, Verdict.INCONCLUSIVE)
        elif not any(sequential.subject.decides for sequential in sequentials):
            why = f"{benchmark.baseline} and {candidate} have no deciding figure in common."
            yield _without_data(benchmark, candidate, Verdict.FAILED, Caveat("unmatched", why))
        else:
            for sequential in sequentials:
                yield _in_context(state, benchmark, sequential, unfinished=unfinished)


def _never_measured(state: ExperimentState, found: list[Comparison]) -> list[Comparison]:
    """A tool's figures are known only as it runs, and one that is to decide may never come."""
    design, benchmarks = state.design, state.benchmarks.values()
    seen = {subject.metric.name for each in benchmarks for subject in each.tracks}
    lacking = [name for name in design.decide_on if name not in seen]
    is_whole = all(each.done for each in benchmarks) and all(each.change for each in found)
    # Python functions have a figure for each kind of benchmark, which a suite need not have.
    if not (lacking and found and is_whole) or FIRST_CALL in design.metrics:
        return []
    why = Caveat("unmatched", f"No run gave the metric {some(lacking)}, which is to decide.")
    benchmark = state.benchmarks[found[0].group]
    failed = _without_data(benchmark, found[0].candidate, Verdict.FAILED, why)
    return [replace(failed, metric=Metric(lacking[0]))]


def _in_context(
    state: ExperimentState,
    benchmark: BenchmarkState,
    sequential: SequentialComparison,
    *,
    unfinished: bool,
) -> Comparison:
    comparison = sequential.comparison(state.family, unfinished=unfinished)
    comparison = other_clocks.by_other_clocks(
        comparison, sequential.subject, benchmark, state.family
    )
    comparison = doubted(comparison, benchmark)
    search = benchmark.search
    dropped = search and search.leader != benchmark.baseline and search.trailing & search.retired
    unproven = comparison.needs_more or comparison.few_runs
    harmless = comparison.passes or benchmark.design.decision.fail_on == "never"
    if unproven and harmless and dropped and comparison.candidate in dropped:
        # The sweep no longer asks about it.
        return replace(comparison, decides=False, more_replications=None, caveats=())
    if not comparison.more_replications:
        return comparison
    each = state.budget.seconds_per_replication(benchmark.name, benchmark.done)
    return replace(comparison, more_seconds=each * comparison.more_replications)


def _without_data(
    benchmark: BenchmarkState, candidate: str, verdict: Verdict, *caveats: Caveat
) -> Comparison:
    design = benchmark.design
    name = design.decide_on[0] if design.decide_on else "parsed"
    done = sum(1 for _ in benchmark.subjects(candidate)) and benchmark.counts[candidate]
    return Comparison(
        benchmark.name,
        next((metric for metric in design.metrics if metric.name == name), Metric(name)),
        benchmark.baseline,
        candidate,
        verdict,
        design.decision.margin,
        paired=design.paired,
        n=(done, done),
        more_replications=None if caveats else benchmark.fixed_count or design.runs_for_a_pass,
        caveats=caveats,
        group=benchmark.name,
    )


def _failure(run: Run) -> Caveat:
    when = "its warm-up" if run.warmup else f"replication {run.replication}"
    return Caveat(run.status, f"{run.variant} failed in {when} (seed {run.seed}): {run.message}")


def _unmatched(benchmark: BenchmarkState) -> Iterator[Unmatched]:
    baseline = benchmark.baseline
    for candidate in benchmark.design.variants[1:]:
        if (baseline in benchmark.variants) != (candidate in benchmark.variants):
            yield Unmatched(benchmark.name, candidate, new=candidate in benchmark.variants)
        elif all(
            name in benchmark.alive and benchmark.counts[name] for name in (baseline, candidate)
        ):
            ran = {i for tracks in benchmark.tracks.values() for i in tracks.get(candidate, ())}
            names: dict[tuple[str, bool], None] = {}
            for subject, tracks in benchmark.tracks.items():
                old, new = (tracks.get(name, {}).keys() for name in (baseline, candidate))
                # A tool may leave out a benchmark only in the runs in which it crashed.
                if subject.decides and (bool(old) != bool(new) or (old & ran) - new):
                    names[subject.name, not old] = None
            yield from (Unmatched(name, candidate, new) for name, new in names)


def _lone(benchmark: BenchmarkState) -> Iterator[Sample]:
    for subject, tracks in benchmark.tracks.items():
        if not benchmark.comparable or (benchmark.baseline not in tracks and benchmark.alive):
            for variant, track in tracks.items():
                values = np.array(values_of(track), dtype=float)
                yield Sample(
                    subject.name,
                    variant,
                    subject.metric,
                    values,
                    Dependence.UNKNOWN,
                    subject.decides,
                )


def _ranking(benchmark: BenchmarkState, comparisons: list[Comparison]) -> Ranking | None:
    search = benchmark.search or benchmark.new_search()
    if not search or not benchmark.comparable:
        return None
    subject = search.subject
    changes = {
        each.candidate: each.change
        for each in comparisons
        if each.change and (each.benchmark, each.metric) == (subject.name, subject.metric)
    }
    if len(changes) < 2:
        return None
    fresh = benchmark.confirmation()
    confirmation = fresh.comparison(1) if fresh and fresh.n else None
    ranks = search.rank(benchmark.baseline, changes)
    return Ranking(subject.name, subject.metric, ranks, confirmation)
