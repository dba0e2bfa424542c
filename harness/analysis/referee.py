"""Follows a whole experiment. Live runs and stored ones take the same path through it."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from harness.analysis.allowance import Allowance
from harness.analysis.runs import Tracks
from harness.analysis.standings import Standings
from harness.direction import require_direction
from harness.model import Design, Run


class Referee:
    def __init__(self, design: Design, runs: Iterable[Run] = ()) -> None:
        self.design = design
        self.allowance = Allowance(design)
        self._tracks = Tracks(design)
        self.standings = {
            name: Standings(design, name, self._tracks.by_benchmark[name], self.allowance)
            for name in design.benchmarks
        }
        self._sizes = {name: self._size(each) for name, each in self.standings.items()}
        self.family = sum(self._sizes.values())  # How many comparisons share alpha.
        for _, replication in groupby(runs, key=self._replication_of):
            self.add(list(replication))

    def add(self, runs: Sequence[Run]) -> None:
        """The runs of one whole replication."""
        standings = self.standings[runs[0].benchmark]
        known = len(standings.tracks)
        for run in runs:
            self.allowance.charge(run)
            self._tracks.add(run)
        if len(standings.tracks) != known:  # Parsed output tells its benchmarks only as it runs.
            for subject in standings.tracks:
                if subject.decides and standings.comparable:
                    require_direction(subject.metric)
            size = self._size(standings)
            self.family += size - self._sizes[standings.benchmark]
            self._sizes[standings.benchmark] = size
        standings.note(runs, self.family)

    def _size(self, standings: Standings) -> int:
        if not standings.comparable:
            return 0
        figures = sum(subject.decides for subject in standings.tracks)
        return (figures or len(self.design.decide_on) or 1) * (len(standings.variants) - 1)

    def _replication_of(self, run: Run) -> tuple[str, int, str]:
        return run.benchmark, run.replication, run.variant if run.of == 1 else ""
