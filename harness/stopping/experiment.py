"""Follows a whole experiment. Live runs and stored ones take the same path through it."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from harness.direction import require_direction
from harness.model import Design, Run
from harness.stopping.benchmark import BenchmarkState
from harness.stopping.budget import Budget
from harness.tracks import Tracks


class ExperimentState:
    def __init__(self, design: Design, runs: Iterable[Run] = ()) -> None:
        self.design = design
        self.budget = Budget(design)
        self._tracks = Tracks(design)
        self.latest_seconds = 0.0  # What the last replication took.
        self._changed: set[str] = set()  # Benchmarks with runs since the gate was last looked at.
        self._regressed: set[str] = set()
        self.benchmarks = {
            name: BenchmarkState(
                design, name, self._tracks.by_benchmark[name], self.budget, self.gate_has_failed
            )
            for name in design.benchmarks
        }
        self._sizes = {name: self._size(each) for name, each in self.benchmarks.items()}
        self.family = sum(self._sizes.values())  # How many comparisons share alpha.
        for _, replication in groupby(runs, key=self._replication_of):
            self.add(list(replication))

    def add(self, runs: Sequence[Run]) -> None:
        """Takes in the runs of one whole replication."""
        benchmark = self.benchmarks[runs[0].benchmark]
        known = len(benchmark.tracks)
        self.latest_seconds = sum(run.elapsed for run in runs)
        less_waiting = benchmark.waiting.can_leave_out(runs)
        for run in runs:
            self.budget.charge(run)
            self._tracks.add(run, less_waiting=less_waiting)
        if len(benchmark.tracks) != known:  # Parsed output tells its benchmarks only as it runs.
            for subject in benchmark.tracks:
                if subject.decides and benchmark.comparable:
                    require_direction(subject.metric)
            size = self._size(benchmark)
            self.family += size - self._sizes[benchmark.name]
            self._sizes[benchmark.name] = size
        benchmark.note(runs, self.family)
        self._changed.add(benchmark.name)

    def horizon(self, benchmark: str) -> tuple[tuple[str, ...], int]:
        return self.benchmarks[benchmark].horizon(self.family)

    def gate_has_failed(self) -> bool:
        """Has a regression been established, so that no other verdict can change the exit code?"""
        if self.design.decision.fail_on == "never" or self.design.ranked:
            return False
        while self._changed:
            name = self._changed.pop()
            has_regressed = self.benchmarks[name].has_regressed(self.family)
            (self._regressed.add if has_regressed else self._regressed.discard)(name)
        return bool(self._regressed)

    def _size(self, benchmark: BenchmarkState) -> int:
        if not benchmark.comparable:
            return 0
        figures = sum(subject.decides for subject in benchmark.tracks)
        return (figures or len(self.design.decide_on) or 1) * (len(benchmark.variants) - 1)

    def _replication_of(self, run: Run) -> tuple[str, int, str]:
        return run.benchmark, run.replication, run.variant if run.of == 1 else ""
