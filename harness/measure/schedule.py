"""Which replication runs next, in what order and with which seeds."""

import hashlib
import random
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from harness.model import Run
from harness.stopping.experiment import ExperimentState

_NOT_STORED = ("counted", "checked")  # They are orders to the runner, and no facts of a run.


@dataclass(frozen=True)
class Slot:
    """A run that has yet to happen."""

    benchmark: str
    replication: int
    variant: str
    position: int
    seed: int
    of: int
    build: int
    warmup: bool = False
    counted: bool = False  # Its instructions are to be counted too.
    stage: str = ""
    checked: bool = True  # False once a search has found that outputs cannot be compared.

    def to_run(self, **outcome: object) -> Run:
        kept = {name: value for name, value in vars(self).items() if name not in _NOT_STORED}
        return Run(**kept, **outcome)  # type: ignore[arg-type]


Replication = tuple[Slot, ...]  # In the order to run. An unpaired design has one variant in each.


def derive_seed(*parts: object) -> int:
    """A seed that fits a signed 32-bit integer, the same on every machine and in every order."""
    return int.from_bytes(hashlib.blake2s(repr(parts).encode(), digest_size=4).digest()) >> 1


class Schedule:
    """Hands out replications while the state wants them. Several may be under way at once."""

    def __init__(self, state: ExperimentState, past: Sequence[Run] = ()) -> None:
        self.state = state
        self._design = design = state.design
        self._queue = deque(design.benchmarks)
        self._turn = 1 if design.sweep and design.ranked else design.turn  # A race runs in step.
        self._issued = {name: Counter(each.counts) for name, each in state.benchmarks.items()}
        self._warm_ups_left = dict.fromkeys(design.benchmarks, design.warmup)
        self._last_warm_up = dict.fromkeys(design.benchmarks, 0)
        for run in past:
            self._last_warm_up[run.benchmark] = min(
                self._last_warm_up[run.benchmark], run.replication
            )

    def next(self) -> Replication | None:
        """None means that nothing can start until the replications under way are in."""
        for _ in range(len(self._queue)):
            benchmark = self._queue[0]
            replication = self._next_of(benchmark)
            if not replication or (replication[0].replication % self._turn == 0):
                self._queue.rotate(-1)
            if replication:
                return replication
        return None

    def wants(self, replication: Replication) -> bool:
        """False for one that was started ahead, if the answer has come in since."""
        slot = replication[0]
        variants, limit = self.state.horizon(slot.benchmark)
        return slot.replication < limit and any(each.variant in variants for each in replication)

    def _next_of(self, benchmark: str) -> Replication | None:
        variants, limit = self.state.horizon(benchmark)
        issued = self._issued[benchmark]
        index = max(issued.values(), default=0)
        left = [limit - (index if self._design.paired else issued[name]) for name in variants]
        if max(left, default=0) <= 0:
            return None
        if self._warm_ups_left[benchmark]:
            self._warm_ups_left[benchmark] -= 1
            self._last_warm_up[benchmark] -= 1
            return self._paired(benchmark, self._last_warm_up[benchmark], variants)
        if self._design.paired:
            for name in variants:
                issued[name] = index + 1
            return self._paired(benchmark, index, variants)
        # Drawing by what each has left shuffles all the runs up to the limit.
        position = issued.total()
        rng = random.Random(derive_seed(self._design.seed, "order", benchmark, position))
        variant = rng.choices(variants, [max(count, 0) for count in left])[0]
        index = issued[variant]
        issued[variant] += 1
        seed = derive_seed(self._design.seed, benchmark, index, variant)
        return self._slots(benchmark, index, [variant], seed, position)

    def _paired(self, benchmark: str, index: int, variants: Sequence[str]) -> Replication:
        design = self._design
        order = list(variants)
        random.Random(derive_seed(design.seed, "order", benchmark, max(index, 0))).shuffle(order)
        if index < 0:  # A variant then follows itself at once, which a clear change has to show.
            order.reverse()
        return self._slots(benchmark, index, order, derive_seed(design.seed, benchmark, index))

    def _slots(
        self, benchmark: str, index: int, order: Sequence[str], seed: int, first: int = 0
    ) -> Replication:
        kinds = [(seed, index < 0)]
        if index >= 0 and self.state.benchmarks[benchmark].needs_lead_ins:
            # On inputs of their own, so that they leave no answer in a cache. Their number is
            # drawn, or a stall in every tenth call could always fall on one of them.
            lead_ins = range(1 + derive_seed(seed, "lead-ins") % 2)
            kinds[:0] = ((derive_seed(seed, "lead-in", each), True) for each in lead_ins)
        runs, build = list(product(order, kinds)), index % self._design.builds
        counted = self.state.benchmarks[benchmark].needs_counts(self.state.family)
        return tuple(
            Slot(benchmark, index, variant, at, own, len(runs), build, warm, counted and not warm)
            for at, (variant, (own, warm)) in enumerate(runs, first)
        )
