#!/usr/bin/env python3
"""Time `harness history` on a large suite, kept as tables, as Go's output and as experiments."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from harness.files import RUNS_FILE
from harness.model import Design, Experiment
from harness.store import Store


def write_tables(folder, days, names, levels):
    rows = list(zip(days, levels, strict=True))
    wide = [f"{day}," + ",".join(f"{x:.5f}" for x in row) for day, row in rows]
    (folder / "wide.csv").write_text("\n".join(["date," + ",".join(names), *wide]))
    long = [f"{day},{n},{x:.5f}" for day, row in rows for n, x in zip(names, row, strict=True)]
    (folder / "long.csv").write_text("\n".join(["date,benchmark,seconds", *long]))


def write_night(folder, day, names, times):
    rows = list(zip(names, times.tolist(), strict=True))
    go = [f"Benchmark{name}-2 1000 {x * 1e6:.0f} ns/op\n" for name, row in rows for x in row[:10]]
    (folder / "go" / f"{day}.txt").write_text("".join(go))
    results = [{"command": name, "times": row} for name, row in rows]
    (folder / "hyperfine" / f"{day}.json").write_text(json.dumps({"results": results}))
    experiment = Experiment("nightly", Design(("v1", "main"), 1, tuple(names)), f"{day}T02:00:00Z")
    Store.create(home := folder / "results" / str(day), experiment).close()
    with (home / RUNS_FILE).open("w") as file:
        for name, row in rows:
            for i, x in enumerate(row):
                variant, wall = ("main", f"{x:.6f}") if i % 2 else ("v1", "1.0")
                file.write(
                    f'{{"benchmark": "{name}", "replication": {i // 2}, "variant": "{variant}", '
                    f'"position": {i % 2}, "seed": 912, "warmup": false, "status": "ok", '
                    f'"exit_code": 0, "metrics": {{"wall": {wall}, "cpu": {wall}, "user": {wall}, '
                    f'"system": 0.001, "memory": 2187264}}, "elapsed": {wall}, "of": 2}}\n'
                )


def write_all(folder, nights, benchmarks, runs):
    rng, shape = np.random.default_rng(0), (nights, benchmarks)
    steps = rng.normal(0, 0.1, shape) * (rng.random(shape) < 0.003)
    levels = np.exp(steps.cumsum(axis=0) + rng.normal(0, 0.02, shape))
    days = [date(2022, 1, 1) + timedelta(days=i) for i in range(nights)]
    names = [f"Job{i}" for i in range(benchmarks)]
    write_tables(folder, days, names, levels)
    (folder / "go").mkdir()
    (folder / "hyperfine").mkdir()
    for day, row in zip(days, levels, strict=True):
        write_night(folder, day, names, row[:, None] * rng.normal(1, 0.01, (len(row), runs)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=1000)
    parser.add_argument("--benchmarks", type=int, default=50)
    parser.add_argument("--runs", type=int, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_all(folder := Path(name), args.nights, args.benchmarks, args.runs)
        environment = os.environ | {"HARNESS_CACHE": str(folder / "cache")}
        for words in (
            *("wide.csv", "long.csv", "go", "hyperfine", "results", "results"),
            "wide.csv --html page.html",
        ):
            start = time.perf_counter()
            command = [sys.executable, "-m", "harness", "history", *words.split()]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
            assert done.returncode in (0, 1), done.stderr
            print(f"{words:28}{time.perf_counter() - start:6.1f} s", flush=True)
        print(f"page.html: {(folder / 'page.html').stat().st_size / 1e3:.0f} kB")


if __name__ == "__main__":
    main()
