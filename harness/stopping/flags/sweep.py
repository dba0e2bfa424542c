"""A sweep as one race over all benchmarks, which ends in one set to confirm on fresh runs."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import fmean

from harness.model import Built, Design, Run, loss_sign
from harness.stats.estimate import Estimate
from harness.stopping.benchmark import BenchmarkState
from harness.stopping.flags.confirming import Confirming
from harness.stopping.ranking import SEARCH_SHARE, Search
from harness.tracks import Subject
from harness.verdict.flags.cells import Block, Cell, block_of, leading_subjects
from harness.verdict.flags.effects import Measurements, Model
from harness.verdict.intervals import logs_from_change
from harness.verdict.outcome import Rank

_WHOLE_ROUNDS = 10  # No set is dropped before these, which the effects are worked out from.
_GROWTH = 1.15  # Between looks at the rivals, each of which reads all the runs.
_STEADY_AFTER = 16  # Rounds. From then on, the costs are worked out only once in so many.
_FRESH_SHARE = 1 / 3  # Of a fixed count: its last replications have no part in the choice.
_LARGEST_MODEL = 4e7  # Values squared times sets. The columns of all pairs then take 160 MB.
_LUCKY = 3 * math.sqrt(2)  # In standard deviations of one binary: how far apart two may lie.


class Leg(Search):
    """One benchmark's part in the race, which tells it who leads and who is beaten."""

    def __init__(self, race: "Sweep", benchmark: BenchmarkState, subject: Subject) -> None:
        self._parts = (
            subject,
            benchmark.tracks[subject],
            partial(benchmark.sequential, subject),
            0.0,
        )
        super().__init__(*self._parts)
        self._race = race
        self.follow: Callable[[], None] = lambda: None

    def update(
        self,
        variants: Sequence[str],
        done: int,
        settled: Callable[[str], bool],
        harmless: Callable[[str], bool],
        *,
        last: bool,
    ) -> None:
        """The race has yet to see this replication, so the work waits for its call of `follow`."""
        race = self._race

        def follow() -> None:
            if self.ended_at is not None:
                return
            for rival in race.beaten - self.retired:
                outrun = rival in self.trailing and self.leader != variants[0]
                if (outrun and harmless(rival)) or settled(rival):
                    self.retired.add(rival)
            if race.choice and (last or self.retired >= set(variants) - {race.choice}):
                self.ended_at = done

        self.follow = follow

    def rank(self, baseline: str, changes: dict[str, Estimate]) -> tuple[Rank, ...]:
        """By this benchmark alone, whose best set need not be the best over all."""
        own = Search(*self._parts)
        if len(self._race.benchmarks) == 1:
            own.leader, own.trailing = self._race.leader, self.trailing
        return own.rank(baseline, changes)


class Sweep(Confirming):
    def __init__(self, design: Design, runs: Iterable[Run] = ()) -> None:
        self.leader = ""
        self.beaten: set[str] = set()
        self.ties: tuple[str, ...] = ()
        self._trailing: set[str] = set()
        self._legs: dict[str, Leg] = {}
        self._built: dict[tuple[str, int], Built] = {}
        self._costs: dict[str, float] = {}
        self._handicap = 0.0  # By how much the choice trailed the leader when it was made.
        self._standings: dict[tuple[Subject, str, str], Estimate] = {}
        self._replications = 0
        self._next_look = _WHOLE_ROUNDS
        super().__init__(design, runs)

    @property
    def alive(self) -> list[str]:
        failed = {name for each in self.benchmarks.values() for name in each.failures}
        variants = self.design.variants
        return [] if variants[0] in failed else [name for name in variants if name not in failed]

    def fresh_from(self, benchmark: str) -> int | None:
        """With one candidate there is no winner to pick, so all its runs are as good as fresh."""
        if not self._legs:
            return 0
        return self._legs[benchmark].ended_at if benchmark in self._legs else None

    def figures(self) -> list[tuple[BenchmarkState, Subject]]:
        """What the geometric mean is taken over. Nothing, until every benchmark has a figure."""
        alive = self.alive
        found = [
            [(each, subject) for subject in leading_subjects(each.tracks, alive)]
            for each in self.benchmarks.values()
            if each.variants == self.design.variants
        ]
        return [figure for each in found for figure in each] if alive and all(found) else []

    def add(self, runs: Sequence[Run]) -> None:
        self._built |= {(run.variant, run.build): run.built for run in runs if run.built}
        if leg := self._legs.get(runs[0].benchmark):
            leg.follow = lambda: None
        super().add(runs)
        self._replications += 1
        if not self._legs and len(alive := self.alive) < 3:
            self.choice = "".join(alive[1:])
            return
        if leg and self.benchmarks[runs[0].benchmark].search is not leg:
            self.benchmarks[runs[0].benchmark].search = leg  # Lead-ins have voided its runs.
            self._start_anew("")
        if not (figures := self.figures()):
            return
        for benchmark, subject in figures:
            if benchmark.name not in self._legs:
                benchmark.search = self._legs[benchmark.name] = Leg(self, benchmark, subject)
        last = not self.choice and any(self._has_had_its_share(each) for each, _ in figures)
        if last or self.leader not in self.alive or self._replications % len(self._legs) == 0:
            self._race(figures, last=last)
        for leg in self._legs.values():
            leg.follow()

    def model(self) -> Model | None:
        design, alive, figures = self.design, self.alive, self.figures()
        tracks = {subject: benchmark.tracks[subject] for benchmark, subject in figures}
        blocks: list[Block] = []
        cells = {}
        for build in range(design.builds):
            if block := block_of(tracks, list(tracks), alive, build):
                for name in alive:
                    built = self._built.get((name, build))
                    binary = (built.binary or f"{name} {build}") if built else ""
                    cells[name, build] = Cell(design.sweep[name], len(blocks), name, binary)
                blocks.append(block)
        values = {item for name in alive for item in design.sweep[name].items()}
        reference = design.sweep[design.variants[0]]
        too_large = len(values) ** 2 * len(cells) > _LARGEST_MODEL
        if not blocks or len(values) == len(reference) or too_large:
            return None
        data = Measurements(list(tracks), blocks, [*cells.values()], reference, bool(self._built))
        return Model(data, 1 - design.decision.confidence)

    def complexity(self, variant: str) -> tuple[int, int]:
        """Its count of flags, and then how many of its values are not the baseline's."""
        own, reference = (self.design.sweep[name] for name in (variant, self.design.variants[0]))
        return len(" ".join(own.values()).split()), len(own.items() - reference.items())

    def _has_had_its_share(self, benchmark: BenchmarkState) -> bool:
        if not self.budget.priced(benchmark.name):
            return False
        if count := self.budget.fixed_count(benchmark.name):
            searched = min(benchmark.counts[name] for name in self.alive)
            return searched >= count - max(math.ceil(_FRESH_SHARE * count), 2)
        return self.budget.used(benchmark.name, benchmark.done) >= SEARCH_SHARE

    def _race(self, figures: Sequence[tuple[BenchmarkState, Subject]], *, last: bool) -> None:
        alive, margin = self.alive, self.design.decision.margin
        rounds = min(benchmark.done for benchmark, _ in figures)
        is_fixed = any(benchmark.fixed_count for benchmark, _ in figures)
        is_lost = any(name not in alive for name in (self.leader, self.choice or self.leader))
        if (
            last
            or is_lost
            or (not is_fixed and (rounds < _STEADY_AFTER or not rounds % _STEADY_AFTER))
        ):
            self._costs = costs = {name: self._cost(figures, name) for name in alive}
            best = min(alive, key=costs.__getitem__)
            # Those that were dropped count too, since the leader's slow runs may show only later.
            ahead = self.choice or self.leader
            if is_lost or costs[ahead] - self._handicap - costs[best] > margin:
                self._start_anew(best)
            elif not self.choice:
                running = [name for name in alive if name not in self.beaten]
                self.leader = min(running, key=costs.__getitem__)
        if self.choice:
            return
        if last or (rounds >= self._next_look and not is_fixed):
            self._next_look = math.ceil(rounds * _GROWTH) if self.design.paired else rounds
            self._judge_rivals(figures)
        if last or self.beaten >= set(alive) - {self.leader}:
            self._choose()
        for name, leg in self._legs.items():
            leg.leader = self.choice or self.leader
            leg.trailing = self._trailing - {leg.leader}
            if self.choice:
                leg.retired = set()
            if self.choice and (benchmark := self.benchmarks[name]).fixed_count:
                leg.ended_at = benchmark.done

    def _start_anew(self, leader: str) -> None:
        self.leader, self.choice, self._handicap = leader, "", 0.0
        self.beaten, self._trailing, self._standings = set(), set(), {}
        self._next_look = _WHOLE_ROUNDS
        for leg in self._legs.values():
            leg.retired, leg.ended_at = set(), None

    def _cost(self, figures: Sequence[tuple[BenchmarkState, Subject]], variant: str) -> float:
        baseline = self.design.variants[0]
        if variant == baseline:
            return 0.0
        losses = (
            (loss_sign(subject.metric.better), each.sequential(subject, baseline, variant).loss())
            for each, subject in figures
        )
        return fmean(sign * math.log(max(1 + sign * loss, 1e-300)) for sign, loss in losses)

    def _judge_rivals(self, figures: Sequence[tuple[BenchmarkState, Subject]]) -> None:
        """A rival is beaten once it trails the leader, or cannot beat it by the margin."""
        alive = self.alive
        for rival in (name for name in alive if name != self.leader and name not in self._trailing):
            centre, doubts = 0.0, dict.fromkeys(self._legs, 0.0)
            for benchmark, subject in figures:
                key = subject, self.leader, rival
                sequential = benchmark.sequential(*key)
                if found := sequential.standing(len(alive) - 1):
                    # Rough bounds only tell the side of zero, which is not enough to add up.
                    exact = len(figures) > 1 and sequential.comparison(len(alive) - 1).change
                    self._standings[key] = logs_from_change(exact or found.change)
                logs = self._standings.get(key, Estimate(0.0, -math.inf, math.inf, 0.0, ""))
                sign = loss_sign(subject.metric.better)
                centre += sign * logs.estimate
                # Errors add up in full within a benchmark, and in squares across them.
                doubts[benchmark.name] += abs((logs.low if sign > 0 else logs.high) - logs.estimate)
            least = (centre - math.hypot(*doubts.values())) / len(figures)
            if least > 0:
                self._trailing.add(rival)
            if least > -self.design.decision.margin:
                self.beaten.add(rival)

    def _choose(self) -> None:
        """Of the sets that cannot be told from the leader, the one with the fewest flags."""
        model, margin, sweep = self.model(), self.design.decision.margin, self.design.sweep
        luck = math.sqrt(model.fit.luck_seen) if model and model.has_luck else 0.0
        reach = min(max(_LUCKY * luck, margin), 2 * margin)
        alpha = 1 - self.design.decision.confidence

        def ties(name: str) -> bool:
            if self._costs[name] - self._costs[self.leader] >= reach:
                return False
            if not (model and model.has_luck):
                return name not in self._trailing
            # More runs of two binaries only measure their luck, so the flags' effects must tell.
            return model.difference(sweep[name], sweep[self.leader]).interval(alpha).low <= 0

        alike = [name for name in self.alive if name == self.leader or ties(name)]
        self.choice = min(alike, key=lambda name: (self.complexity(name), self._costs[name]))
        self.ties = tuple(name for name in alike if name != self.choice)
        self._handicap = max(self._costs[self.choice] - self._costs[self.leader], 0.0)
        self.beaten = set(self.alive) - {self.choice}
