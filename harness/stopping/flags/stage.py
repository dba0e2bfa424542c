"""One stage of a search: some flag sets, each run once to check it, and then in rounds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from harness.model import Design, Run
from harness.stopping.waiting import Waiting
from harness.tracks import Subject, Track, Tracks
from harness.verdict.flags.cells import block_of, leading_subjects

_FEWEST_ROUNDS = 6  # The median of fewer is thrown by a busy moment.
_FEWEST_IN_ANY_BUDGET = 2  # It takes two to see the noise.
_MOST_ROUNDS = 200
_NOISY = 2  # Times the noise that is aimed at. It then outweighs the usual luck of a binary.
_GROWTH = 1.5  # Between looks at the noise, each of which reads all the rounds.


class Stage:
    def __init__(self, design: Design, name: str, first: Sequence[Run]) -> None:
        self._design, self.name = design, name
        self.variants = tuple(sorted({run.variant for run in first}))
        self.checked: set[str] = set()  # Benchmarks.
        self.failed: set[str] = set()
        self.rounds: Counter[str] = Counter()  # By benchmark.
        self.spent = 0.0
        self._tracks = Tracks(design)
        self._waiting = {name: Waiting() for name in design.benchmarks}
        self._measured: dict[str, None] = {}
        self._noise = 0, 0.0  # With the count of rounds that it is for.

    @property
    def done(self) -> int:
        return min(self.rounds[name] for name in self._design.benchmarks)

    @property
    def measured(self) -> list[str]:
        return sorted(name for name in self._measured if name not in self.failed)

    @property
    def is_noisy(self) -> bool:
        return self.done > 1 and self._noise_now() > (_NOISY * self._design.search_noise) ** 2

    @property
    def tracks(self) -> dict[Subject, dict[str, Track]]:
        found = self._tracks.by_benchmark.values()
        return {subject: tracks for each in found for subject, tracks in each.items()}

    def add(self, runs: Sequence[Run]) -> None:
        benchmark = runs[0].benchmark
        less_waiting = self._waiting[benchmark].can_leave_out(runs)
        for run in runs:
            self._tracks.add(run, less_waiting=less_waiting)
            self.spent += run.elapsed
        self.failed.update(run.variant for run in runs if run.status != "ok")
        if runs[0].warmup:
            self.checked.add(benchmark)
        else:
            self.rounds[benchmark] += 1
            self._measured |= dict.fromkeys(run.variant for run in runs)

    def rounds_wanted(self, seconds: float) -> int:
        """The count up to which rounds may be started now. It is `done` once there are enough."""
        design, done = self._design, self.done
        if design.replications:
            return design.replications
        most = design.max_replications or max(_MOST_ROUNDS, design.min_replications)
        least = min(max(design.min_replications, _FEWEST_IN_ANY_BUDGET), most)
        if done < least:
            return least
        if done < max(self.rounds.values()):  # A round is over once every benchmark has had it.
            return done + 1
        look = next(each for each in _looks() if each >= done)
        is_quiet = look == done and self._noise_now() <= design.search_noise**2
        if is_quiet or done >= most or self.spent * (1 + 1 / (done + 1)) > seconds:
            return done
        affordable = int(seconds / (self.spent or 1e-9) * (done + 1)) - 1
        look = next(each for each in _looks() if each > done)
        return max(min(look, most, affordable), done + 1)

    def _noise_now(self) -> float:
        if self._noise[0] != self.done:
            tracks, variants = self.tracks, self.measured
            block = block_of(tracks, leading_subjects(tracks, variants), variants)
            self._noise = self.done, block.noise if block else 0.0
        return self._noise[1]


def _looks() -> Iterator[int]:
    return (round(_FEWEST_ROUNDS * _GROWTH**index) for index in count())
