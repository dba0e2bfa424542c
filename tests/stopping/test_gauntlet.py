"""The quick form of tests/bench/gauntlet.py, and properties that hold whatever the data are."""

import random

import numpy as np
import pytest

import harness
from tests.bench import gauntlet
from tests.simulation import at_most


@pytest.mark.parametrize("case", gauntlet.CASES, ids=lambda case: case.name)
def test_the_gauntlet(case):
    trials = {0.05: 100, 0.1: 50, 0: 20}[case.limit]
    # A wrong pass comes early, while a right `worse` can take hundreds of replications.
    most = 80 if case.wrong is gauntlet.passed else 400
    machine = gauntlet.Machine(1)
    results = [gauntlet.play(case, machine, most) for _ in range(trials)]
    assert at_most(case.limit, sum(map(case.wrong, results)) / trials, trials)
    assert not [found for each in results[:20] for found in gauntlet.contradictions(each)]


def mixed_variant(rng, sizes, log):
    """A cost that may depend on the input, stall, have two humps, or tick coarsely."""
    factor = rng.choice([1, 1, 0.99, 1.015, 0.9, 1.1, 0.5])
    on_large, stall = rng.choice([1, 1, 1.3, 0.7]), rng.choice([1, 1, 0.03, 1.2, 2, 10])
    share, sd, tick = rng.uniform(0, 0.7), rng.choice([0, 0.002, 0.02, 0.2]), rng.random() < 0.1

    def cost(seed):
        value = factor * (sizes * on_large if gauntlet.place(seed) < 0.2 else 1)
        value *= (stall if rng.random() < share else 1) * rng.lognormvariate(0, sd)
        log.append(int(value * 5 + 1) if tick else value)
        return log[-1]

    return cost


PATHS = {
    "auto": {"max_replications": 80},
    "a gate": {"max_replications": 80, "alternative": "worse"},
    "a short budget": {"max_replications": 9},
    "a fixed count": {"replications": 25},
    "unpaired": {"max_replications": 50, "paired": False},
    "a ranking": {"max_replications": 60, "rank": True},
    "files": {"replications": 20},
}


@pytest.mark.parametrize("path", PATHS)
def test_a_report_agrees_with_itself_and_no_pass_hides_a_worse_mean(path):
    rng = random.Random(path)
    for _ in range(60):
        sizes, logs = rng.choice([1, 20]), [[] for _ in range(3 if path == "a ranking" else 2)]
        variants = {f"v{i}": mixed_variant(rng, sizes, log) for i, log in enumerate(logs)}
        options = {
            "margin": rng.choice([0.005, 0.02, 0.1]),
            "better": rng.choice(["lower", "higher"]),
        }
        result = harness.sample(
            variants, warmup=0, seed=rng.getrandbits(31), **options, **PATHS[path]
        )
        if path == "files":
            result = harness.compare(*logs, paired=rng.random() < 0.5, **options)
        assert not list(gauntlet.contradictions(result)), str(result)
        if result.exit_code == 0 and len(logs) == 2 and "uncounted" not in str(result):
            change = np.mean(logs[1]) / np.mean(logs[0]) - 1
            assert (change if options["better"] == "lower" else -change) < options["margin"]
