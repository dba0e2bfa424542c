"""Recorded noise, played through the real stopping loop with a planted change."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.commands.calibrate.calibration import Replay
from harness.measure.loop import measure
from harness.measure.schedule import Replication, Schedule
from harness.model import Design, Run, loss_sign
from harness.stopping.conclusion import conclude
from harness.stopping.experiment import ExperimentState


class _Tape:
    """Each run takes the next recorded value, so drift and bursts strike as they did live."""

    capacity = 1

    def __init__(
        self, runs: Sequence[tuple[float, float]], start: int, metric: str, factor: float
    ) -> None:
        self._runs, self._place, self._metric, self._factor = runs, start, metric, factor

    def submit(self, replication: Replication) -> Iterator[Run]:
        for slot in replication:
            # Back and forth, so that wrapping around adds no jump.
            turn, index = divmod(self._place, len(self._runs))
            value, elapsed = self._runs[-1 - index if turn % 2 else index]
            self._place += 1
            value *= self._factor if slot.variant == "candidate" else 1.0
            yield slot.to_run(metrics={self._metric: value}, elapsed=elapsed)


def replay(
    runs: Sequence[tuple[float, float]], design: Design, loss: float, rng: random.Random
) -> Replay:
    """One experiment on `runs`, each a value and its seconds, with a candidate worse by `loss`."""
    (metric,) = design.metrics
    sign = loss_sign(metric.better)
    tape = _Tape(runs, rng.randrange(2 * len(runs)), metric.name, 1 + sign * loss)
    state = ExperimentState(
        replace(design, variants=("baseline", "candidate"), seed=rng.getrandbits(31))
    )
    measure(Schedule(state), tape)
    (found,) = conclude(state).comparisons
    seen = sign * found.change.estimate if found.change else 0.0
    spent = state.budget.spent
    return Replay(found.verdict, found.regression_ruled_out, seen, sum(found.n), spent)
