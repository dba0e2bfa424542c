"""A correction of the times never makes a pass that another clock contradicts."""

import random
from dataclasses import replace
from statistics import fmean

import pytest

from harness.model import BUILT_IN_METRICS
from tests.simulation import Experiment, at_most, normal


class Timed(Experiment):
    """Each variant is a function that draws a run's wall time, its wait and its width."""

    def __init__(self, rng, old, new, **design):
        self._draws = {"old": old, "new": new}
        super().__init__(rng, normal(0), {"new": 1}, seeded=False, warmup=1, **design)

    def finish(self, design):
        return super().finish(replace(design, metrics=BUILT_IN_METRICS))

    def submit(self, replication):
        for slot in replication:
            wall, waited, width, *cpu = self._draws[slot.variant](self._rng)
            metrics = {"wall": wall, "waited": waited, "cpu": cpu[0] if cpu else wall - waited}
            yield slot.to_run(metrics=metrics, width=width, elapsed=0.2)


def towards_a_deadline(seconds, work):
    """Its waits for a CPU come out of its sleep, and do not delay it."""
    return lambda rng: (seconds * rng.gauss(1, 0.003), work * rng.gauss(1, 0.02), 1)


def computing(seconds, width=1):
    def draw(rng):
        own, waited = seconds * rng.gauss(1, 0.005), seconds * rng.random()
        return own + waited, waited, width

    return draw


@pytest.mark.parametrize(("seconds", "work"), [(1.2, 0.5), (1.05, 0.1), (1.3, 1)])
def test_waits_that_delayed_nothing_hide_no_slowdown(seconds, work):
    rng, old = random.Random(1), towards_a_deadline(1, 0.05)
    for _ in range(5):
        found = Timed(rng, old, towards_a_deadline(seconds, work)).outcome
        (comparison,) = found.deciding
        assert (found.exit_code, comparison.change.holds(seconds - 1)) == (1, True)
        assert [each.code for each in (*comparison.caveats, *found.caveats)] == ["clock"]


def on_one_free_core(width, work=2):
    return lambda rng: (wall := work * rng.gauss(1, 0.005), wall - work / width, width)


def test_a_load_that_hides_lost_parallelism_gives_no_pass():
    found = Timed(random.Random(1), on_one_free_core(2), on_one_free_core(1)).outcome
    assert (found.exit_code, found.deciding[0].change.estimate) == (1, pytest.approx(1))


@pytest.mark.parametrize(("work", "code"), [(2, 3), (1.9, 3), (1, 0)])
def test_on_full_cores_a_parallel_program_passes_only_by_a_large_gain(work, code):
    found = Timed(random.Random(1), on_one_free_core(2), on_one_free_core(2, work))
    assert found.outcome.exit_code == code


def test_the_raw_times_of_a_busy_machine_raise_no_false_alarm():
    rng = random.Random(1)
    found = [Timed(rng, computing(1), computing(1)).outcome for _ in range(100)]
    assert at_most(0.05, fmean(each.exit_code != 0 for each in found), 100)


@pytest.mark.parametrize(
    ("share", "sleep", "width", "passes"),
    [(0, 0, 1, True), (0.25, 1, 1, False), (1, 0.01, 1, False), (0.25, 0, 0, False)],
    ids=["the same", "a stall", "a short sleep", "threads"],
)
def test_together_cpu_time_hides_no_sleep(share, sleep, width, passes):
    def sharing(share):
        def draw(rng):
            cpu, is_odd = rng.gauss(1, 0.001), rng.random() < share
            return 2 * cpu + sleep * is_odd, cpu, width if is_odd else 1, cpu

        return draw

    keys = {"together": True, "decide_on": ("cpu",), "decision": {"margin": 0.005}}
    found = Timed(random.Random(1), sharing(0), sharing(share), **keys).outcome
    assert found.exit_code == (0 if passes else 3)
