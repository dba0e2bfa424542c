"""Plays recorded noise through the real stopping loop, with a planted slowdown."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from harness.measure.loop import measure
from harness.measure.schedule import Replication, Schedule
from harness.model import Design, Run, Verdict, loss_sign
from harness.stopping.conclusion import conclude
from harness.stopping.experiment import ExperimentState

Recording = Sequence[tuple[float, float]]  # Each run's value, and the seconds that it took.
_LARGEST_LOSS = 0.9  # Where higher is better, a loss of 100% would leave nothing to measure.


@dataclass(frozen=True)
class Replay:
    verdict: Verdict
    passed: bool
    loss: float  # As estimated.
    runs: int
    seconds: float


@dataclass
class _ReplayExecutor:
    """Each run takes the next recorded value, so drift and bursts strike as they did live."""

    runs: Recording
    place: int
    metric: str
    factor: float
    capacity = 1

    def submit(self, replication: Replication) -> Iterator[Run]:
        for slot in replication:
            # Back and forth, so that wrapping around adds no jump.
            turn, index = divmod(self.place, len(self.runs))
            value, elapsed = self.runs[-1 - index if turn % 2 else index]
            self.place += 1
            value *= self.factor if slot.variant == "candidate" else 1.0
            yield slot.to_run(metrics={self.metric: value}, elapsed=elapsed)


def replay(runs: Recording, gate: Design, rng: random.Random, margin: float, loss: float) -> Replay:
    """Run one experiment with this margin, in which the candidate is worse by `loss`."""
    (metric,) = gate.metrics
    sign = loss_sign(metric.better)
    factor = 1 + sign * min(loss, _LARGEST_LOSS)
    executor = _ReplayExecutor(runs, rng.randrange(2 * len(runs)), metric.name, factor)
    decision = replace(gate.decision, margin=margin)
    state = ExperimentState(replace(gate, seed=rng.getrandbits(31), decision=decision))
    measure(Schedule(state), executor)
    (found,) = conclude(state).comparisons
    seen = sign * found.change.estimate if found.change else 0.0
    spent = state.budget.spent
    return Replay(found.verdict, found.regression_ruled_out, seen, sum(found.n), spent)
