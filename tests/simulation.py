"""Seeded noise and experiments, for the quick tests and the long simulations in tests/bench."""

import math
import random
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from scipy.stats import binom

from harness.measure.loop import measure
from harness.measure.schedule import Schedule
from harness.model import WALL, Decision, Design
from harness.stopping.conclusion import conclude
from harness.stopping.experiment import ExperimentState
from harness.stopping.extension import extended

TRACES = Path(__file__).parent / "bench" / "arena" / "traces"


def at_most(limit, share, trials):
    """A limit is met unless the count is too high to be chance."""
    allowed = binom.ppf(0.99, trials, limit)
    assert not limit or binom.sf(allowed, trials, 3 * limit) > 0.8, "too few trials to ever fail"
    return round(share * trials) <= allowed


def _heavy(rng):
    return rng.gauss(0, 1) / math.sqrt(rng.gammavariate(1, 1))  # Student's t with 2 df.


def _drifting(rng):
    level = 0.0
    for step in count():
        level = 0.98 * level + rng.gauss(0, 0.01)
        yield math.exp(level + 0.0002 * step + rng.gauss(0, 0.01))


def _independent(draw):
    return lambda rng: (draw(rng) for _ in count())


# Each gives a machine's successive times, around 1.
NOISES = {
    "normal": _independent(lambda rng: rng.gauss(1, 0.03)),
    "log-normal": _independent(lambda rng: 0.95 + 0.03 * rng.lognormvariate(0, 1)),
    "two-humped": _independent(lambda rng: rng.gauss(1 + 0.12 * (rng.random() < 0.3), 0.01)),
    "heavy-tailed": _independent(lambda rng: math.exp(max(-1, min(3, 0.015 * _heavy(rng))))),
    "tied": _independent(lambda rng: round(rng.gauss(25, 0.6)) / 25),
    "drifting": _drifting,
}
QUIET = _independent(lambda rng: rng.gauss(1, 0.005))


def normal(sd):
    return _independent(lambda rng: math.exp(rng.gauss(0, sd)))


def recorded(path):
    values = np.loadtxt(path).tolist()
    values += values[::-1]
    return lambda rng: (values[i % len(values)] for i in count(rng.randrange(len(values))))


def stalling(share, factor, otherwise=1.0):
    return lambda rng: otherwise * (factor if rng.random() < share else 1.0)


class Experiment:
    """`noises` is by benchmark. `factors` is by variant, or by benchmark and variant."""

    capacity = 1

    def __init__(self, rng, noises, factors, *, seconds=0.001, decision=None, **design):
        noises = noises if isinstance(noises, dict) else {"": noises}
        self._streams = {name: noise(rng) for name, noise in noises.items()}
        self._rng, self._factors, self._seconds = rng, factors, seconds
        names = tuple(dict.fromkeys(key[1] if isinstance(key, tuple) else key for key in factors))
        design = {"warmup": 0, "max_replications": 1200, **design}
        self.runs = []
        self.finish(
            Design(
                tuple(dict.fromkeys(("old", *names))),
                rng.getrandbits(31),
                tuple(noises),
                (WALL,),
                decision=Decision(**decision or {}),
                **design,
            )
        )

    def submit(self, replication):
        for slot in replication:
            factor = self._factors.get((slot.benchmark, slot.variant))
            factor = factor or self._factors.get(slot.variant, 1.0)
            value = next(self._streams[slot.benchmark])
            value *= factor(self._rng) if callable(factor) else factor
            yield slot.to_run(metrics={"wall": value}, elapsed=self._seconds)

    def finish(self, design):
        self.state = ExperimentState(design, self.runs)
        measure(Schedule(self.state, self.runs), self, self.runs.append)
        self.outcome = conclude(self.state)
        return self

    def more(self, replications):
        return self.finish(extended(self.state, replications))

    def with_budget(self, seconds):
        return self.finish(replace(self.state.design, extra_budget=seconds))

    @property
    def verdict(self):
        return self.outcome.verdict

    @property
    def comparison(self):
        return self.outcome.comparisons[0]


def experiments(trials, noise, factor, seed=1, **settings):
    rng = random.Random(seed)
    factors = factor if isinstance(factor, dict) else {"new": factor}
    return [Experiment(rng, noise, factors, **settings) for _ in range(trials)]


def shares(found):
    """Of each verdict; `passed` is exit code 0."""
    tally = Counter(str(each.verdict) for each in found)
    tally["passed"] = sum(each.outcome.exit_code == 0 for each in found)
    return Counter({name: number / len(found) for name, number in tally.items()})


def share_settled(trials, noise, factor, seed=1, **settings):
    """Of the inconclusive experiments, after doing what they ask; and the median that they ask."""
    open_ones = [
        each
        for each in experiments(trials, noise, factor, seed, **settings)
        if each.verdict == "inconclusive"
    ]
    asked = [each.comparison.more_replications for each in open_ones]
    settled = [
        each.more(n).verdict != "inconclusive" for each, n in zip(open_ones, asked, strict=True)
    ]
    return (np.mean(settled), np.median(asked), len(asked)) if asked else (1.0, 0, 0)


def serial_slices(path, n, trials, seed=1):
    """All of one variant's runs and then all of the other's, as other tools measure."""
    rng, noise = random.Random(seed), recorded(path)
    for _ in range(trials):
        values = np.fromiter(noise(rng), float, 2 * n)
        yield values[:n], values[n:]


def hyperfine_export(old, new):
    return {
        "results": [
            {"command": name, "mean": times.mean(), "times": times.tolist()}
            for name, times in (("old", old), ("new", new))
        ]
    }
