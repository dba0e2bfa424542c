"""Many variants: which could still be the best, and the search that drops the others early."""

from collections.abc import Callable, Sequence

from harness.model import loss_sign
from harness.stats.estimate import Estimate
from harness.stopping.sequential import SequentialComparison, trails
from harness.tracks import Subject, Track
from harness.verdict.outcome import Rank

SEARCH_SHARE = 0.75  # Of the budget. The rest is kept for confirming the winner.
_STEADY_AFTER = 8  # Replications. From then on, the leader is picked only once in so many.


class Search:
    """Holds every variant against the leader. The true best meets all its rivals, so they share
    alpha. A variant retires once it trails, or cannot beat the leader by the margin.
    """

    def __init__(
        self,
        subject: Subject,
        tracks: dict[str, Track],
        sequential: Callable[[str, str], SequentialComparison],
        margin: float,
    ) -> None:
        self.subject, self._tracks, self._sequential = subject, tracks, sequential
        self._margin = margin
        self.leader = ""
        self.retired: set[str] = set()
        self.trailing: set[str] = set()
        self.ended_at: int | None = None

    def update(
        self,
        variants: Sequence[str],
        done: int,
        settled: Callable[[str], bool],
        harmless: Callable[[str], bool],
        *,
        last: bool,
    ) -> None:
        """After a replication. `settled` says if a variant has its verdict on the baseline."""
        steady = done > _STEADY_AFTER and done % _STEADY_AFTER and self.ended_at is None
        if not steady or last or self.leader not in variants:
            self._pick_leader(variants)
        if self.ended_at is not None:
            return
        running = [name for name in variants if name not in self.retired]
        for rival in running:
            if rival == self.leader:
                continue
            found = self._sequential(self.leader, rival).standing(len(variants) - 1)
            if found and trails(found):
                self.trailing.add(rival)
            beaten = rival in self.trailing or (found and found.gain_ruled_out)
            # One that trails another candidate, and is no regression, needs no verdict.
            outrun = rival in self.trailing and self.leader != variants[0]
            if beaten and ((outrun and harmless(rival)) or settled(rival)):
                self.retired.add(rival)
        if last or self.retired >= set(running) - {self.leader}:
            self.ended_at = done

    def _pick_leader(self, variants: Sequence[str]) -> None:
        """Those that were dropped count too, since the leader's slow runs may show only later."""
        costs = {name: self._cost(variants[0], name) for name in variants}
        running = [name for name in variants if name not in self.retired | self.trailing]
        leader = self.leader
        if self.ended_at is None or leader not in variants:
            leader = min(running or variants, key=costs.__getitem__)
        best = min(variants, key=costs.__getitem__)
        if costs[best] < costs[leader] - self._margin or leader in self.retired:
            leader, self.retired, self.trailing, self.ended_at = best, set(), set(), None
        elif leader != self.leader:
            self.ended_at = None
        self.leader = leader

    def rank(self, baseline: str, changes: dict[str, Estimate]) -> tuple[Rank, ...]:
        """Orders the variants, best first. `changes` has each candidate that did not fail."""
        sign = loss_sign(self.subject.metric.better)
        costs = {baseline: 0.0} | {name: sign * change.estimate for name, change in changes.items()}
        leader = self.leader if self.leader in costs else min(costs, key=costs.__getitem__)

        def in_the_running(name: str) -> bool:
            if name == leader or name in self.trailing:
                return name == leader
            return self._sequential(leader, name).could_be_better(len(changes))

        return tuple(
            Rank(name, changes.get(name), in_the_running(name), len(self._tracks[name]))
            for name in sorted(costs, key=lambda name: (name != leader, costs[name]))
        )

    def _cost(self, baseline: str, variant: str) -> float:
        return 0.0 if variant == baseline else self._sequential(baseline, variant).loss()
