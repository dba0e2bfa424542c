"""How much measuring the budget allows."""

import math
from collections import defaultdict

from harness.model import Design, Run

DEFAULT_SECONDS = 60.0  # For each benchmark: about what a person waits at a terminal.
STRETCHED_SECONDS = 15 * 60.0  # For slow programs: about what a CI job may take.
MOST_REPLICATIONS = 10_000  # Beyond this, drift limits the answer and not the count.
FEWEST_REPLICATIONS = 3  # The first count at which a t interval is of any use.
_FEWEST_FOR_ONE_INTERVAL = 2
_FEWEST_FOR_STOPPING_EARLY = 15  # With fewer, one look at a fixed count is the sharper.
_CHEAP_SECONDS = DEFAULT_SECONDS / 2  # Until then, runs are also spent on the size of a change.

_NO_WAIT = 2.5  # Seconds, which is 30 pairs of a program that takes 40 ms.
_SLACK = 2  # A machine that gets busy after the first pair still has time for a pass.


class Budget:
    """Follows the time that runs take. It uses stored runs alone, so a replay decides the same."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self.cap = design.max_replications or max(MOST_REPLICATIONS, design.min_replications)
        self.spent = 0.0
        self._spent_on: dict[str, float] = defaultdict(float)
        self._warming: dict[str, float] = defaultdict(float)
        self._first: dict[str, dict[str, float]] = {name: {} for name in design.benchmarks}
        self._unpriced = {name for name in design.benchmarks if design.variants_of(name)}
        self._shares: dict[str, float] | None = None

    def charge(self, run: Run) -> None:
        self.spent += run.elapsed
        self._spent_on[run.benchmark] += run.elapsed
        first = self._first[run.benchmark]
        if run.replication < 0 and run.status == "ok":
            self._warming[run.benchmark] += run.elapsed
        elif run.benchmark in self._unpriced:
            first.setdefault(run.variant, run.elapsed)
            variants = self._design.variants_of(run.benchmark)
            if len(first) == len(variants) or (run.status != "ok" and run.variant == variants[0]):
                self._unpriced.remove(run.benchmark)

    def priced(self, benchmark: str) -> bool:
        """Are the first runs in, from which `fixed_count` follows?"""
        return not self._unpriced if self._design.budget else benchmark not in self._unpriced

    def fixed_count(self, benchmark: str) -> int | None:
        """The count to run, or None to stop when the answer is known."""
        design = self._design
        if design.replications:
            return design.replications
        fit = math.inf
        if self.priced(benchmark) and (cost := self._cost(benchmark)):
            fit = max(self._share(benchmark) // cost, design.min_replications)
        if min(fit, self.cap) >= _FEWEST_FOR_STOPPING_EARLY:
            return None
        return int(min(max(fit, FEWEST_REPLICATIONS, design.builds), self.cap))

    def used(self, benchmark: str, done: int) -> float:
        """The share of the time or of the replications that is gone, whichever is larger."""
        design = self._design
        if design.budget:
            time = self.spent / (design.budget + design.extra_budget)
        else:
            is_short = done < design.runs_for_a_pass
            seconds = self._stretched(benchmark) if is_short else DEFAULT_SECONDS
            time = self._spent_on[benchmark] / (seconds + design.extra_budget)
        return max(time if done >= _FEWEST_FOR_ONE_INTERVAL else 0.0, done / self.cap)

    def cheap(self, benchmark: str) -> bool:
        return self._spent_on[benchmark] < _CHEAP_SECONDS

    def is_dear(self, benchmark: str) -> bool:
        """Would the runs that a pass takes keep the user waiting?"""
        return self._design.runs_for_a_pass * self._cost(benchmark) > _NO_WAIT

    def seconds_left(self, benchmarks: list[str]) -> float:
        """Returns the most time that these benchmarks can still take."""
        design = self._design
        overrun = max(map(self._cost, benchmarks), default=0.0)  # The last replication's.
        if design.budget:
            return max(design.budget + design.extra_budget - self.spent, 0.0) + overrun
        return sum(
            max(self._stretched(name) + design.extra_budget - self._spent_on[name], 0.0)
            + self._cost(name)
            for name in benchmarks
        )

    def seconds_per_replication(self, benchmark: str, done: int) -> float:
        return (self._spent_on[benchmark] - self._warming[benchmark]) / max(done, 1)

    def _stretched(self, benchmark: str) -> float:
        needed = _SLACK * self._design.runs_for_a_pass * self._cost(benchmark)
        return min(max(needed + self._warming[benchmark], DEFAULT_SECONDS), STRETCHED_SECONDS)

    def _cost(self, benchmark: str) -> float:
        return sum(self._first[benchmark].values())

    def _share(self, benchmark: str) -> float:
        """Seconds for a benchmark: cheap ones take what they need, and the rest is split evenly."""
        if not self._design.budget:
            return STRETCHED_SECONDS - self._warming[benchmark]
        if self._shares is None:
            self._shares = {}
            left = self._design.budget - sum(self._warming.values())
            by_cost = sorted(self._design.benchmarks, key=self._cost)
            for index, name in enumerate(by_cost):
                self._shares[name] = left / (len(by_cost) - index)
                left -= min(self._shares[name], self._design.runs_for_a_pass * self._cost(name))
        return self._shares[benchmark]
