"""An experiment's outcome, from the referee's standings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness.analysis.comparison import Comparison
from harness.analysis.contest import Contest
from harness.analysis.doubts import CARRY_OVER, doubted
from harness.analysis.outcome import Outcome, Unmatched
from harness.analysis.ranking import Ranking
from harness.analysis.referee import Referee
from harness.analysis.runs import values_of
from harness.analysis.standings import Standings
from harness.model import Caveat, Dependence, Metric, Run, Sample, Verdict
from harness.names import some
from harness.units import format_duration, format_setting


def conclude(referee: Referee) -> Outcome:
    comparisons: list[Comparison] = []
    unmatched: list[Unmatched] = []
    lone: list[Sample] = []
    rankings = []
    for standings in referee.standings.values():
        found = list(_comparisons(referee, standings))
        comparisons += found
        unmatched += _unmatched(standings)
        lone += _lone(standings)
        if ranking := _ranking(standings, found):
            rankings.append(ranking)
    # These are in the baseline's copy of the spec alone.
    unmatched += [
        Unmatched(benchmark, candidate, new=False)
        for benchmark, candidate in referee.design.absent
        if benchmark not in referee.standings
    ]
    comparisons.sort(key=lambda comparison: not comparison.decides)
    caveats = list(dict.fromkeys(_limits_reached(referee, comparisons)))
    remarks = (each for standings in referee.standings.values() for each in standings.remarks)
    if led_in := [name for name, each in referee.standings.items() if each.led_in]:
        where = f" in {some(led_in)}" if any(led_in) else ""
        remedy = "So each counted run followed an uncounted one of its own variant."
        caveats.append(Caveat("carry-over", f"{CARRY_OVER}{where}. {remedy}"))
    caveats += [Caveat("leftovers", remark) for remark in dict.fromkeys(remarks)]
    return Outcome(referee.design.decision, comparisons, unmatched, lone, rankings, caveats)


def _comparisons(referee: Referee, standings: Standings) -> Iterator[Comparison]:
    if not standings.comparable:
        for variant, failed in standings.failures.items():
            yield _without_data(standings, variant, Verdict.FAILED, _failure(failed))
        return
    running, limit = standings.horizon(referee.family)
    for candidate in standings.variants[1:]:
        unfinished = candidate in running and standings.counts[candidate] < limit
        contests = [
            standings.contest(subject, standings.baseline, candidate)
            for subject in standings.subjects(candidate)
        ]
        contests = [contest for contest in contests if contest.n]
        if run := standings.failures.get(standings.baseline) or standings.failures.get(candidate):
            yield _without_data(standings, candidate, Verdict.FAILED, _failure(run))
        elif not contests:
            yield _without_data(standings, candidate, Verdict.INCONCLUSIVE)
        elif not any(contest.subject.decides for contest in contests):
            why = f"{standings.baseline} and {candidate} have no deciding figure in common."
            yield _without_data(standings, candidate, Verdict.FAILED, Caveat("unmatched", why))
        else:
            for contest in contests:
                yield _in_context(referee, standings, contest, unfinished=unfinished)


def _in_context(
    referee: Referee, standings: Standings, contest: Contest, *, unfinished: bool
) -> Comparison:
    comparison = doubted(contest.comparison(referee.family, unfinished=unfinished), standings)
    search = standings.search
    dropped = search and search.leader != standings.baseline and search.trailing & search.retired
    unproven = comparison.needs_more or comparison.few_runs
    harmless = comparison.passes or standings.design.decision.fail_on == "never"
    if unproven and harmless and dropped and comparison.candidate in dropped:
        # The sweep no longer asks about it.
        return replace(comparison, decides=False, more_replications=None, caveats=())
    if not comparison.more_replications:
        return comparison
    each = referee.allowance.seconds_per_replication(standings.benchmark, standings.done)
    return replace(comparison, more_seconds=each * comparison.more_replications)


def _without_data(
    standings: Standings, candidate: str, verdict: Verdict, *caveats: Caveat
) -> Comparison:
    design = standings.design
    name = design.decide_on[0] if design.decide_on else "parsed"
    done = sum(1 for _ in standings.subjects(candidate)) and standings.counts[candidate]
    return Comparison(
        standings.benchmark,
        next((metric for metric in design.metrics if metric.name == name), Metric(name)),
        standings.baseline,
        candidate,
        verdict,
        design.decision.margin,
        paired=design.paired,
        n=(done, done),
        more_replications=None if caveats else standings.fixed_count or design.runs_for_a_pass,
        caveats=caveats,
        group=standings.benchmark,
    )


def _failure(run: Run) -> Caveat:
    when = "its warm-up" if run.warmup else f"replication {run.replication}"
    return Caveat(run.status, f"{run.variant} failed in {when} (seed {run.seed}): {run.message}")


def _unmatched(standings: Standings) -> Iterator[Unmatched]:
    baseline = standings.baseline
    for candidate in standings.design.variants[1:]:
        if (baseline in standings.variants) != (candidate in standings.variants):
            yield Unmatched(standings.benchmark, candidate, new=candidate in standings.variants)
        elif all(
            name in standings.alive and standings.counts[name] for name in (baseline, candidate)
        ):
            ran = {i for tracks in standings.tracks.values() for i in tracks.get(candidate, ())}
            names: dict[tuple[str, bool], None] = {}
            for subject, tracks in standings.tracks.items():
                old, new = (tracks.get(name, {}).keys() for name in (baseline, candidate))
                # A tool may leave out a benchmark only in the runs in which it crashed.
                if subject.decides and (bool(old) != bool(new) or (old & ran) - new):
                    names[subject.name, not old] = None
            yield from (Unmatched(name, candidate, new) for name, new in names)


def _lone(standings: Standings) -> Iterator[Sample]:
    for subject, tracks in standings.tracks.items():
        if not standings.comparable or (standings.baseline not in tracks and standings.alive):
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


def _ranking(standings: Standings, comparisons: list[Comparison]) -> Ranking | None:
    search = standings.search or standings.new_search()
    if not search or not standings.comparable:
        return None
    subject = search.subject
    changes = {
        each.candidate: each.change
        for each in comparisons
        if each.change and (each.benchmark, each.metric) == (subject.name, subject.metric)
    }
    if len(changes) < 2:
        return None
    fresh = standings.confirmation()
    confirmation = fresh.comparison(1) if fresh and fresh.n else None
    ranks = search.rank(standings.baseline, changes)
    return Ranking(subject.name, subject.metric, ranks, confirmation)


def _limits_reached(referee: Referee, comparisons: list[Comparison]) -> Iterator[Caveat]:
    design, allowance = referee.design, referee.allowance
    verdicts = defaultdict(set)
    for each in comparisons:
        if each.decides:
            verdicts[each.group].add(each.verdict)
    for standings in referee.standings.values():
        if design.replications or not standings.comparable or len(standings.alive) < 2:
            continue
        if (
            standings.fixed_count
            or not standings.out_of_budget()
            or not standings.unsettled(referee.family)
        ):
            continue
        found = verdicts[standings.benchmark]
        goal = "the answer was known"
        if precision := design.decision.precision:
            goal += f" to ±{format_setting(precision)}"
        elif found == {Verdict.EQUIVALENT}:
            continue
        elif Verdict.INCONCLUSIVE not in found:
            goal = "the size of the change was known well"
        if standings.done >= allowance.cap:
            limit = f"The limit of {allowance.cap:,} replications"
        elif design.budget:
            limit = f"The budget of {format_duration(design.budget + design.extra_budget)}"
        else:
            limit = "The default budget"
        yield Caveat("budget", f"{limit} ended the measuring before {goal}.")
