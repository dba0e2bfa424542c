"""An experiment's outcome, from the state's benchmark_state."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness.model import Caveat, Dependence, Metric, Run, Sample, Verdict
from harness.names import some
from harness.stopping.benchmark import BenchmarkState
from harness.stopping.doubts import CARRY_OVER, doubted
from harness.stopping.experiment import ExperimentState
from harness.stopping.sequential import SequentialComparison
from harness.tracks import values_of
from harness.units import format_duration, format_setting
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome, Ranking, Unmatched


def conclude(state: ExperimentState) -> Outcome:
    comparisons: list[Comparison] = []
    unmatched: list[Unmatched] = []
    lone: list[Sample] = []
    rankings = []
    for benchmark_state in state.benchmarks.values():
        found = list(_comparisons(state, benchmark_state))
        comparisons += found
        unmatched += _unmatched(benchmark_state)
        lone += _lone(benchmark_state)
        if ranking := _ranking(benchmark_state, found):
            rankings.append(ranking)
    # These are in the baseline's copy of the spec alone.
    unmatched += [
        Unmatched(benchmark, candidate, new=False)
        for benchmark, candidate in state.design.absent
        if benchmark not in state.benchmarks
    ]
    comparisons.sort(key=lambda comparison: not comparison.decides)
    caveats = list(dict.fromkeys(_limits_reached(state, comparisons)))
    remarks = (
        each for benchmark_state in state.benchmarks.values() for each in benchmark_state.remarks
    )
    if led_in := [name for name, each in state.benchmarks.items() if each.led_in]:
        where = f" in {some(led_in)}" if any(led_in) else ""
        remedy = "So each counted run followed an uncounted one of its own variant."
        caveats.append(Caveat("carry-over", f"{CARRY_OVER}{where}. {remedy}"))
    caveats += [Caveat("leftovers", remark) for remark in dict.fromkeys(remarks)]
    return Outcome(state.design.decision, comparisons, unmatched, lone, rankings, caveats)


def _comparisons(state: ExperimentState, benchmark_state: BenchmarkState) -> Iterator[Comparison]:
    if not benchmark_state.comparable:
        for variant, failed in benchmark_state.failures.items():
            yield _without_data(benchmark_state, variant, Verdict.FAILED, _failure(failed))
        return
    running, limit = benchmark_state.horizon(state.family)
    for candidate in benchmark_state.variants[1:]:
        unfinished = candidate in running and benchmark_state.counts[candidate] < limit
        sequentials = [
            benchmark_state.sequential(subject, benchmark_state.baseline, candidate)
            for subject in benchmark_state.subjects(candidate)
        ]
        sequentials = [sequential for sequential in sequentials if sequential.n]
        if run := benchmark_state.failures.get(
            benchmark_state.baseline
        ) or benchmark_state.failures.get(candidate):
            yield _without_data(benchmark_state, candidate, Verdict.FAILED, _failure(run))
        elif not sequentials:
            yield _without_data(benchmark_state, candidate, Verdict.INCONCLUSIVE)
        elif not any(sequential.subject.decides for sequential in sequentials):
            why = f"{benchmark_state.baseline} and {candidate} have no deciding figure in common."
            yield _without_data(
                benchmark_state, candidate, Verdict.FAILED, Caveat("unmatched", why)
            )
        else:
            for sequential in sequentials:
                yield _in_context(state, benchmark_state, sequential, unfinished=unfinished)


def _in_context(
    state: ExperimentState,
    benchmark_state: BenchmarkState,
    sequential: SequentialComparison,
    *,
    unfinished: bool,
) -> Comparison:
    comparison = doubted(
        sequential.comparison(state.family, unfinished=unfinished), benchmark_state
    )
    search = benchmark_state.search
    dropped = (
        search and search.leader != benchmark_state.baseline and search.trailing & search.retired
    )
    unproven = comparison.needs_more or comparison.few_runs
    harmless = comparison.passes or benchmark_state.design.decision.fail_on == "never"
    if unproven and harmless and dropped and comparison.candidate in dropped:
        # The sweep no longer asks about it.
        return replace(comparison, decides=False, more_replications=None, caveats=())
    if not comparison.more_replications:
        return comparison
    each = state.budget.seconds_per_replication(benchmark_state.benchmark, benchmark_state.done)
    return replace(comparison, more_seconds=each * comparison.more_replications)


def _without_data(
    benchmark_state: BenchmarkState, candidate: str, verdict: Verdict, *caveats: Caveat
) -> Comparison:
    design = benchmark_state.design
    name = design.decide_on[0] if design.decide_on else "parsed"
    done = sum(1 for _ in benchmark_state.subjects(candidate)) and benchmark_state.counts[candidate]
    return Comparison(
        benchmark_state.benchmark,
        next((metric for metric in design.metrics if metric.name == name), Metric(name)),
        benchmark_state.baseline,
        candidate,
        verdict,
        design.decision.margin,
        paired=design.paired,
        n=(done, done),
        more_replications=None
        if caveats
        else benchmark_state.fixed_count or design.runs_for_a_pass,
        caveats=caveats,
        group=benchmark_state.benchmark,
    )


def _failure(run: Run) -> Caveat:
    when = "its warm-up" if run.warmup else f"replication {run.replication}"
    return Caveat(run.status, f"{run.variant} failed in {when} (seed {run.seed}): {run.message}")


def _unmatched(benchmark_state: BenchmarkState) -> Iterator[Unmatched]:
    baseline = benchmark_state.baseline
    for candidate in benchmark_state.design.variants[1:]:
        if (baseline in benchmark_state.variants) != (candidate in benchmark_state.variants):
            yield Unmatched(
                benchmark_state.benchmark, candidate, new=candidate in benchmark_state.variants
            )
        elif all(
            name in benchmark_state.alive and benchmark_state.counts[name]
            for name in (baseline, candidate)
        ):
            ran = {
                i for tracks in benchmark_state.tracks.values() for i in tracks.get(candidate, ())
            }
            names: dict[tuple[str, bool], None] = {}
            for subject, tracks in benchmark_state.tracks.items():
                old, new = (tracks.get(name, {}).keys() for name in (baseline, candidate))
                # A tool may leave out a benchmark only in the runs in which it crashed.
                if subject.decides and (bool(old) != bool(new) or (old & ran) - new):
                    names[subject.name, not old] = None
            yield from (Unmatched(name, candidate, new) for name, new in names)


def _lone(benchmark_state: BenchmarkState) -> Iterator[Sample]:
    for subject, tracks in benchmark_state.tracks.items():
        if not benchmark_state.comparable or (
            benchmark_state.baseline not in tracks and benchmark_state.alive
        ):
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


def _ranking(benchmark_state: BenchmarkState, comparisons: list[Comparison]) -> Ranking | None:
    search = benchmark_state.search or benchmark_state.new_search()
    if not search or not benchmark_state.comparable:
        return None
    subject = search.subject
    changes = {
        each.candidate: each.change
        for each in comparisons
        if each.change and (each.benchmark, each.metric) == (subject.name, subject.metric)
    }
    if len(changes) < 2:
        return None
    fresh = benchmark_state.confirmation()
    confirmation = fresh.comparison(1) if fresh and fresh.n else None
    ranks = search.rank(benchmark_state.baseline, changes)
    return Ranking(subject.name, subject.metric, ranks, confirmation)


def _limits_reached(state: ExperimentState, comparisons: list[Comparison]) -> Iterator[Caveat]:
    design, budget = state.design, state.budget
    verdicts = defaultdict(set)
    for each in comparisons:
        if each.decides:
            verdicts[each.group].add(each.verdict)
    for benchmark_state in state.benchmarks.values():
        if design.replications or not benchmark_state.comparable or len(benchmark_state.alive) < 2:
            continue
        if (
            benchmark_state.fixed_count
            or not benchmark_state.out_of_budget()
            or not benchmark_state.unsettled(state.family)
        ):
            continue
        found = verdicts[benchmark_state.benchmark]
        goal = "the answer was known"
        if precision := design.decision.precision:
            goal += f" to ±{format_setting(precision)}"
        elif found == {Verdict.EQUIVALENT}:
            continue
        elif Verdict.INCONCLUSIVE not in found:
            goal = "the size of the change was known well"
        if benchmark_state.done >= budget.cap:
            limit = f"The limit of {budget.cap:,} replications"
        elif design.budget:
            limit = f"The budget of {format_duration(design.budget + design.extra_budget)}"
        else:
            limit = "The default budget"
        yield Caveat("budget", f"{limit} ended the measuring before {goal}.")
