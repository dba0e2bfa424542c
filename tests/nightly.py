"""Nights of a pinned baseline against tonight's commit, made from a stream of runs' times."""

import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from harness.files import RUNS_FILE
from harness.model import WALL, Design, Experiment, Run
from harness.store import Store

PIN = "f" * 40


def commit_of(night):
    return f"{night:04}" + "a" * 36


def day_of(night):
    return date(2025, 1, 1) + timedelta(days=night)


def replications(rng, rows, factor=1.0, benchmark=""):
    """`rows` has `wall`, `waited` and `width` for each run. Each pair runs in a random order."""
    runs = []
    for number, pair in enumerate(rows.reshape(-1, 2, 3).tolist()):
        order = ("pinned", "tonight")[:: rng.choice((1, -1))]
        for position, (variant, (wall, waited, width)) in enumerate(zip(order, pair, strict=True)):
            scale = (factor() if callable(factor) else factor) if variant == "tonight" else 1
            metrics = {"wall": wall * scale, "waited": waited * scale}
            runs.append(
                Run(benchmark, number, variant, position, 0, metrics=metrics, of=2, width=width)
            )
    return runs


def normal_rows(rng, sd, count=30):
    return np.exp(rng.normal(0, sd, (2 * count, 1))) * [1, 0, 0]


def experiment_of(night, benchmarks=("",), count=30, name="nightly", **more):
    design = Design(("pinned", "tonight"), 1, tuple(benchmarks), (WALL,), replications=count)
    more = {"commits": {"pinned": PIN, "tonight": commit_of(night)}, **more}
    return Experiment(name, design, f"{day_of(night)}T02:00:00Z", **more)


def store_night(night, runs, name="nightly", **more):
    benchmarks = dict.fromkeys(run.benchmark for run in runs)
    count = max(run.replication for run in runs) + 1
    folder = Path("results", name, str(day_of(night)))
    Store.create(folder, experiment_of(night, benchmarks, count, name, **more)).close()
    fields = Run.__dataclass_fields__
    lines = (json.dumps({name: getattr(run, name) for name in fields}) + "\n" for run in runs)
    (folder / RUNS_FILE).write_text("".join(lines))
    return folder
