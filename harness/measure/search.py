"""The schedule of a search of toggles."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from harness.measure.schedule import Replication, Schedule, Slot, derive_seed
from harness.model import INSTRUCTIONS, Run
from harness.stopping.flags.search import CONFIRM, Step, ToggleSearch
from harness.stopping.states import State


class SearchSchedule:
    """Rounds of one step may be under way together. Any other step waits for all before it."""

    def __init__(
        self, state: ToggleSearch, past: Sequence[Run], announce: Callable[[str], None]
    ) -> None:
        self.state, self._announce = state, announce
        self._past = [state.renumbered(run) for run in past if run.stage == CONFIRM]
        self._ahead: Counter[tuple[str, bool]] = Counter(state.counts)
        self._rounds: dict[str, Counter[str]] = {}  # Handed out, by stage and benchmark.
        self._stage = ""
        self._confirming: Schedule | None = None

    def next(self) -> Replication | None:
        state = self.state
        if step := state.step():
            is_idle = self._ahead == state.counts
            may_start = is_idle or (step.rounds and step.stage == self._stage)
            return self._next_of(step) if may_start else None
        if not self._confirming:
            if self._ahead != state.counts or (choice := state.choice()) == state.baseline:
                return None
            self._announce(f"confirming {choice}")
            self._confirming = Schedule(state.confirming(choice), self._past)
        replication = self._confirming.next()
        return replication and tuple(map(self._stored, replication))

    def wants(self, replication: Replication) -> bool:
        """All that a stage has started counts, so that no number is left out."""
        if not self._confirming:
            return True
        first = replication[0]
        own = first.replication - self.state.shift(first.benchmark, first.replication)
        return self._confirming.wants(tuple(replace(s, replication=own) for s in replication))

    def _stored(self, slot: Slot) -> Slot:
        """With a number that the search has not used."""
        return replace(
            slot,
            replication=slot.replication + self.state.shift(slot.benchmark, slot.replication),
            stage=CONFIRM,
            checked=slot.benchmark not in self.state.unchecked,
        )

    def _next_of(self, step: Step) -> Replication | None:
        benchmark, warmup = step.benchmarks[0], not step.rounds
        if step.rounds:
            rounds = self._rounds.setdefault(
                step.stage, Counter(self.state.stages[step.stage].rounds)
            )
            if rounds[benchmark := min(step.benchmarks, key=rounds.__getitem__)] >= step.rounds:
                return None
            rounds[benchmark] += 1
            if benchmark == step.benchmarks[0] and rounds[benchmark] in (1, step.rounds):
                self._announce(
                    f"{step.stage.split()[0]}: round {rounds[benchmark]}, {len(step.variants)} sets"
                )
        self._stage, count = step.stage, self._ahead[benchmark, warmup]
        self._ahead[benchmark, warmup] += 1
        index = -1 - count if warmup else count
        own = derive_seed(self.state.design.seed, "search", benchmark, index)
        seed = own if step.seed is None else step.seed
        order = random.Random(own).sample(step.variants, len(step.variants))
        if warmup:  # The baseline's time tells how long a new set may take before it has hung.
            order.sort(key=lambda name: name != self.state.baseline)
        checked = benchmark not in self.state.unchecked
        counted = INSTRUCTIONS in self.state.design.decide_on and not warmup
        slot = partial(Slot, warmup=warmup, counted=counted, stage=step.stage, checked=checked)
        return tuple(
            slot(benchmark, index, name, position, seed, len(order), build=0)
            for position, name in enumerate(order)
        )


def schedule_of(
    state: State, past: Sequence[Run] = (), announce: Callable[[str], None] = lambda activity: None
) -> Schedule | SearchSchedule:
    if isinstance(state, ToggleSearch):
        return SearchSchedule(state, past, announce)
    return Schedule(state, past)
