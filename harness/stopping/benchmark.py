"""One benchmark's state during an experiment: what is settled, and which variants must run on."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from harness.model import Design, Run
from harness.stats.classical.means import mean_interval, moments
from harness.stopping.budget import Budget
from harness.stopping.carry_over import CONFIRMED, SUSPECTED, RunOrder
from harness.stopping.counts import CountComparison, are_wanted, is_counted
from harness.stopping.looks import Spending, next_look
from harness.stopping.ranking import SEARCH_SHARE, Search
from harness.stopping.sequential import Need, Pace, SequentialComparison, decision_for
from harness.stopping.unpaired_runs import FEWEST_PAIRS
from harness.stopping.waiting import Waiting
from harness.tracks import Subject, Track, values_of

_LONE_REPLICATIONS = 30  # With nothing to compare, as many as a pass would take.
# Carry-over is also looked for before stopping. These save the runs that would not count.
_CARRY_OVER_LOOKS = (12, 16, 20, 24, 48, 96, 192)


class BenchmarkState:
    def __init__(
        self,
        design: Design,
        benchmark: str,
        tracks: dict[Subject, dict[str, Track]],
        budget: Budget,
        gate_has_failed: Callable[[], bool],
    ) -> None:
        self.design, self.name, self.tracks = design, benchmark, tracks
        self._budget, self._gate_has_failed = budget, gate_has_failed
        self.waiting = Waiting()
        self.variants = design.variants_of(benchmark)
        self.baseline = design.variants[0]
        self.comparable = self.baseline in self.variants and len(self.variants) > 1
        self.failures: dict[str, Run] = {}
        self.first_runs: dict[str, Run] = {}  # By variant, warm-up or not.
        self.remarks: dict[str, None] = {}  # On runs that count all the same.
        self.counts: Counter[str] = Counter()  # By variant: one more than its last replication.
        self.search: Search | None = None
        self._targets = [each[benchmark] for each in design.extensions if benchmark in each]
        self.led_in = False  # Has a run had a lead-in? Only runs from then on count.
        self._discarded = 0  # The replications before that.
        self._order = RunOrder(paired=design.paired)
        self._carry_over = 0, 1.0  # How many steps were tested, and the p-value.
        self._sequentials: dict[tuple[Subject, str, str, int], SequentialComparison] = {}

    @property
    def done(self) -> int:
        """Replications so far. Unpaired variants may each be at another count."""
        return max(self.counts.values(), default=0)

    @property
    def alive(self) -> tuple[str, ...]:
        if self.baseline in self.failures:
            return ()
        return tuple(name for name in self.variants if name not in self.failures)

    @property
    def fixed_count(self) -> int | None:
        count = self._budget.fixed_count(self.name)
        if count and self._targets:
            return self._targets[-1]
        return count and count + (self._discarded if self.design.replications else 0)

    def note(self, runs: Sequence[Run], family: int) -> None:
        """Call it with each replication, once its figures are in the tracks."""
        if not self.led_in and any(run.lead_in for run in runs):
            self.led_in, self.search, self._sequentials = True, None, {}
            self._discarded, self._carry_over = self.done, (0, 1.0)
        self._order.add(runs)
        for run in runs:
            self.first_runs.setdefault(run.variant, run)
            if run.status != "ok":
                self.failures.setdefault(run.variant, run)
            elif run.message:
                self.remarks[f"{run.variant}: {run.message}."] = None
            if not run.warmup:
                self.counts[run.variant] = run.replication + 1
        if self.design.ranked and self._budget.priced(self.name) and not self.fixed_count:
            self._search_on(family)

    @property
    def needs_lead_ins(self) -> bool:
        """Is each run to follow an uncounted one of its own variant? It stays so once it is."""
        resumed = not self._carry_over[0]
        if not self.led_in and (resumed or self.done in _CARRY_OVER_LOOKS):
            self.carry_over()
        return self.led_in or self._carry_over[1] < CONFIRMED

    def carry_over(self) -> float:
        """The p-value for runs that pay for the one before them, among those that count."""
        if not self.comparable:
            return 1.0
        tested, p = self._carry_over
        if tested < len(self._order.steps) and p >= CONFIRMED:
            found = [
                self._order.p_value(tracks, self._margin(s))
                for s, tracks in self.tracks.items()
                if s.decides
            ]
            self._carry_over = len(self._order.steps), min(found, default=1.0) * max(len(found), 1)
        return self._carry_over[1]

    def wall_tracks(self) -> dict[str, Track]:
        tracks = (t for s, t in self.tracks.items() if not s.inner and s.metric.name == "wall")
        return next(tracks, {})

    def wall_times(self, variant: str) -> list[float]:
        return values_of(self.wall_tracks().get(variant, {}))

    def subjects(self, candidate: str) -> Iterator[Subject]:
        """Returns the figures that both the baseline and this candidate have."""
        for subject, tracks in self.tracks.items():
            if self.baseline in tracks and candidate in tracks:
                yield subject

    def sequential(
        self, subject: Subject, old: str, new: str, start: int = 0
    ) -> SequentialComparison:
        key = subject, old, new, start
        if key not in self._sequentials:
            self._sequentials[key] = self.comparing(subject, self.tracks[subject], old, new, start)
        return self._sequentials[key]

    def comparing(
        self, subject: Subject, tracks: dict[str, Track], old: str, new: str, start: int = 0
    ) -> SequentialComparison:
        spending = Spending(self.design, bool(self.fixed_count), len(self._targets))
        kind = CountComparison if is_counted(self.design, subject) else SequentialComparison
        return kind(subject, tracks, (old, new), spending, self._pace(old, new), start)

    def new_search(self) -> Search | None:
        """Starts a ranking on the first deciding figure that every running variant has."""
        for subject, tracks in self.tracks.items():
            if subject.decides and len(self.alive) > 2 and all(v in tracks for v in self.alive):
                return Search(
                    subject, tracks, partial(self.sequential, subject), self._margin(subject)
                )
        return None

    def confirmation(self) -> SequentialComparison | None:
        search = self.search
        if not search or search.ended_at is None or search.leader not in self.alive[1:]:
            return None
        return self.sequential(search.subject, self.baseline, search.leader, search.ended_at)

    def horizon(self, family: int) -> tuple[tuple[str, ...], int]:
        """The variants that must run on, and the count up to which runs may be started now."""
        alive = self.alive
        if len(alive) < (2 if self.comparable else 1):
            return (), 0
        if count := self.fixed_count:
            return ((), 0) if self._ends_early(family) else (alive, count)
        if not self._budget.priced(self.name):
            return alive, 1
        if self._targets and (self._behind(self._targets[-1]) or not self.design.extra_budget):
            dropped = self.search.trailing - {self.baseline} if self.search else set()
            return tuple(name for name in alive if name not in dropped), self._targets[-1]
        least = min(self.design.min_replications + self._discarded, self._budget.cap)
        if self._behind(least):
            return alive, least
        if self.out_of_budget() or self.is_moot():
            return (), 0
        running = self.unsettled(family) if self.comparable else self._imprecise()
        if self.design.paired and self.comparable:
            return running, self._budget.cap
        reached = min((self.counts[name] for name in running), default=0)
        return running, min(next_look(self.design, reached + 1)[1], self._budget.cap)

    def out_of_budget(self) -> bool:
        done = self.done if self.design.paired else self.done - self._mid_stage()
        return self._budget.used(self.name, done) >= 1

    def is_moot(self) -> bool:
        """Once the gate has failed, it runs only so far that a plain change of its own shows."""
        enough = FEWEST_PAIRS if self._budget.is_dear(self.name) else self.design.runs_for_a_pass
        is_due = self.done >= enough and self.design.paired and not self.design.decision.precision
        return is_due and not self._targets and self._gate_has_failed()

    def has_regressed(self, family: int) -> bool:
        sequentials = self._against_baseline(lambda s: s.decides and self._budget.priced(self.name))
        regressed = any(each.has_regressed(family, cheap=self._cheap) for each in sequentials)
        return regressed and self.carry_over() >= SUSPECTED

    def need(self, candidate: str, family: int) -> Need:
        needs = (
            self.sequential(subject, self.baseline, candidate).need(family, cheap=self._cheap)
            for subject in self.subjects(candidate)
            if subject.decides
        )
        most = Need.NOTHING
        for need in needs:
            if (most := max(most, need)) == Need.PAIRS:
                break
        return most

    def needs_counts(self, family: int) -> bool:
        """Counting is slow, so it ends once the counts are settled, although times may not be."""
        if not self.design.counter:
            return False
        sequentials = self._against_baseline(partial(is_counted, self.design))
        return are_wanted(self.design, self.done, sequentials, family)

    def settled(self, candidate: str, family: int) -> bool:
        return self.need(candidate, family) == Need.NOTHING

    @property
    def _cheap(self) -> bool:
        return self._budget.cheap(self.name)

    def _against_baseline(
        self, wanted: Callable[[Subject], bool]
    ) -> Iterator[SequentialComparison]:
        """The comparisons of every candidate that has not failed."""
        for candidate in self.alive[1:]:
            for subject in filter(wanted, self.subjects(candidate)):
                yield self.sequential(subject, self.baseline, candidate)

    def _pace(self, *variants: str) -> Pace:
        firsts = [self.first_runs.get(name) for name in variants]
        seeded = self.design.seeded and not all(run and run.ignores_seed for run in firsts)
        warm_ups = tuple(run for run in firsts if run and run.warmup)
        return Pace(seeded, self._budget.is_dear(self.name), warm_ups)

    def _ends_early(self, family: int) -> bool:
        """Has a count that the budget fixed become needless, since every change is clear?"""
        design = self.design
        if design.replications or self._targets or self.done < design.min_replications:
            return False
        found = [each.is_clear(family) for each in self._against_baseline(lambda s: s.decides)]
        return bool(found) and all(found)

    def _margin(self, subject: Subject) -> float:
        return decision_for(self.design, subject, fixed_count=False).margin

    def _behind(self, count: int) -> bool:
        if self.design.paired:
            return self.done < count
        return any(self.counts[name] < count for name in self.alive)

    def _mid_stage(self) -> bool:
        """Unpaired variants take turns up to each look; has one yet to get there?"""
        if self.design.paired:
            return False
        stage, before = next_look(self.design, self.done)[1], 0
        while (look := next_look(self.design, before + 1)[1]) < stage:
            before = look
        target = min(stage, self._budget.cap)
        counts = [self.counts[name] for name in self.alive]
        return self.counts[self.baseline] < target or any(before < n < target for n in counts)

    def unsettled(self, family: int) -> tuple[str, ...]:
        candidates = self.alive[1:]
        if (search := self.search) and search.ended_at is None:
            running = [name for name in candidates if name not in search.retired]
        elif search:
            fresh = self.confirmation()
            known = not fresh or (
                not fresh.need(1, cheap=self._cheap) and self.settled(search.leader, family)
            )
            running = [] if known else [search.leader]
        else:
            running = [name for name in candidates if not self.settled(name, family)]
        if running and (search or any(self.need(name, family) == Need.PAIRS for name in running)):
            return (self.baseline, *running)
        beyond_help = self.led_in and self.carry_over() < CONFIRMED
        return self.alive if self.carry_over() < SUSPECTED and not beyond_help else tuple(running)

    def _imprecise(self) -> tuple[str, ...]:
        """Variants with nothing to be compared to run for a fair summary, or to the precision."""
        precision = self.design.decision.precision

        def wanting(variant: str) -> bool:
            n = self.counts[variant]
            if precision is None or next_look(self.design, n)[1] != n:
                return n < (_LONE_REPLICATIONS if precision is None else math.inf)
            means = (
                mean_interval(moments(np.array(values_of(tracks[variant]))), level)
                for subject, tracks in self.tracks.items()
                if subject.decides and variant in tracks
            )
            return any(mean.half_width > precision * abs(mean.estimate) for mean in means)

        level = self.design.decision.confidence
        return tuple(filter(wanting, self.alive))

    def _harmless(self, subject: Subject, candidate: str, family: int) -> bool:
        """May it leave a sweep without a verdict? Where that is a gate, it must have passed."""
        if self.design.decision.fail_on == "never":
            return not self.sequential(subject, self.baseline, candidate).looks_worse()
        sequentials = (
            self.sequential(s, self.baseline, candidate) for s in self.subjects(candidate)
        )
        return all(each.has_passed(family) for each in sequentials if each.subject.decides)

    def _search_on(self, family: int) -> None:
        self.search = self.search or self.new_search()
        if not (search := self.search) or not self.alive or self._mid_stage():
            return
        search.update(
            self.alive,
            self.done,
            lambda name: name == self.baseline or self.settled(name, family),
            lambda name: name == self.baseline or self._harmless(search.subject, name, family),
            last=self._budget.used(self.name, self.done) >= SEARCH_SHARE,
        )
