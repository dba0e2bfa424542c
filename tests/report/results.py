"""Results for the tests of the reports."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from harness.model import Design, Experiment, Run
from harness.store import Store

DATA = Path(__file__).parents[2] / "configs/data"
AWKWARD = [
    "<script>alert(1)</script><img src=x onerror=alert(1)>",
    "a|b `c` *d* _e_ [f](g) ~~h~~ \\ &amp; </details>",
    "$x^{$ and $\\frac{$",
    "=1+1;@SUM(A1)",
    "[bold red]\x1b[31m\x07 two\nlines",
    "@team #12 :tada: https://example.com/x",
    "名前 " * 30,
    "- 1. " + "long/" * 60,
]


def store(folder, changes, *, variants=("old", "new"), noise=0.005, n=20, **experiment):
    """A stored experiment. `changes` gives each benchmark's true change; None makes it fail."""
    rng = np.random.default_rng(0)
    design = Design(variants, 1, tuple(changes), replications=n, warmup=0)
    with Store.create(Path(folder), Experiment("suite", design, **experiment)) as stored:
        for name, change in changes.items():
            spread = noise.get(name, 0.005) if isinstance(noise, dict) else noise
            for replication in range(1 if change is None else n):
                for side, variant in enumerate(variants):
                    place = name, replication, variant, side, replication
                    if change is None and side:
                        stored.append(
                            Run(*place, status="failed", message="exit 1\n```\n<b>", of=2)
                        )
                        continue
                    wall = 0.02 * (1 + side * (change or 0)) * rng.lognormal(0, spread)
                    stored.append(Run(*place, metrics={"wall": wall}, of=len(variants)))
    return folder


def program(name):
    """The path of an outside program. Without it the test is skipped, except in CI."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path
