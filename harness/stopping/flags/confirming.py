"""Fresh runs of a chosen set, which go on until its change over all benchmarks is known."""

import math
from collections.abc import Iterable

from harness.model import Design, Run, Verdict
from harness.stopping.doubts import doubted
from harness.stopping.experiment import ExperimentState
from harness.verdict.comparison import Comparison
from harness.verdict.flags.confirmation import overall
from harness.verdict.judgement import Judgement


class Confirming(ExperimentState):
    """A clear change is settled in a few runs, but its size still counts, and so do rare stalls."""

    def __init__(self, design: Design, runs: Iterable[Run] = ()) -> None:
        self.choice = design.variants[1] if len(design.variants) == 2 else ""
        self._is_open = -1, False  # With the count of replications that it is for.
        super().__init__(design, runs)

    def fresh_from(self, benchmark: str) -> int | None:
        """The first replication that had no part in the choice, if there is one yet."""
        return 0

    def fresh(self) -> list[Comparison]:
        found = []
        for name, benchmark in self.benchmarks.items():
            if (start := self.fresh_from(name)) is not None and self.choice in benchmark.alive:
                sequentials = (
                    benchmark.sequential(subject, benchmark.baseline, self.choice, start)
                    for subject in benchmark.subjects(self.choice)
                    if subject.decides
                )
                found += [doubted(each.comparison(1), benchmark) for each in sequentials if each.n]
        return found

    @property
    def is_over(self) -> bool:
        return all(
            each.done >= self.horizon(name)[1] or not self.horizon(name)[0]
            for name, each in self.benchmarks.items()
        )

    def horizon(self, benchmark: str) -> tuple[tuple[str, ...], int]:
        own, (variants, limit) = self.benchmarks[benchmark], super().horizon(benchmark)
        is_free = not (variants or own.fixed_count or own.out_of_budget())
        start = self.fresh_from(benchmark) if self.design.paired else None
        if is_free and start is not None and self.choice in own.alive[1:]:
            is_short = own.done - start < self.design.runs_for_a_pass
            if is_short or self._overall_is_open():
                return (own.baseline, self.choice), own.done + 1
        return variants, limit

    def _overall_is_open(self) -> bool:
        done = sum(each.counts.total() for each in self.benchmarks.values())
        if self._is_open[0] != done:
            fresh, is_open = self.fresh(), False
            # A doubt about the runs themselves is not one that more of them would lift.
            if len({each.benchmark for each in fresh}) > 1 and not any(e.caveats for e in fresh):
                metric = fresh[0].metric
                if change := overall(fresh, metric):
                    found = Judgement(change, self.design.decision.margin, metric.better)
                    is_open = found.verdict == Verdict.INCONCLUSIVE or math.isinf(change.half_width)
            self._is_open = done, is_open
        return self._is_open[1]
