"""Size and time of each report, for suites of 1, 60 and 500 benchmarks.

Give a folder to keep the reports in it.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from harness.model import Design, Experiment, Run
from harness.store import Store

TRACE = Path(__file__).parent / "arena/traces/gzip-quiet.txt"
REPLICATIONS = 60
CHANGES = (0.08, 0, 0, -0.15, 0, 0, 0.01, 0, 0, 0)


def store_suite(folder: Path, benchmarks: int) -> None:
    """Recorded noise, with changes planted in some of the benchmarks."""
    rng, noise = np.random.default_rng(1), np.loadtxt(TRACE, ndmin=2)[:, 0]
    noise = noise / np.median(noise)
    names = [
        f"codec/level={i % 10}/size={4 ** (i // 10 % 6)}kB/set-{i // 60}" for i in range(benchmarks)
    ]
    design = Design(("main", "branch"), 1, tuple(names), max_replications=REPLICATIONS)
    with Store.create(folder, Experiment("suite", design)) as store:
        for index, name in enumerate(names):
            times = iter(noise[rng.integers(len(noise) - 2 * REPLICATIONS) :])
            for replication in range(REPLICATIONS):
                for position, side in enumerate(rng.permutation(2).tolist()):
                    wall = 0.02 * float(next(times)) * (1 + side * CHANGES[index % len(CHANGES)])
                    place = name, replication, design.variants[side], position, replication
                    store.append(Run(*place, metrics={"wall": wall}, of=2))


def measure(root: Path) -> None:
    for benchmarks in (1, 60, 500):
        folder = root / str(benchmarks)
        store_suite(folder, benchmarks)
        forms = ["", "json", "markdown", "junit", "csv", "html"] + ["plots"] * (benchmarks < 500)
        for form in forms:
            target = folder / f"report.{form}"
            command = [sys.executable, "-m", "harness", "compare", folder, "--fail-on", "never"]
            start = time.perf_counter()
            done = subprocess.run(
                command + [f"--{form}", target] * bool(form), check=True, capture_output=True
            )
            seconds = time.perf_counter() - start
            files = [path for path in (target, *target.glob("*")) if path.is_file()]
            size = sum(path.stat().st_size for path in files) or len(done.stdout)
            print(f"{benchmarks:3} {form or 'terminal':9}{seconds:6.2f} s {size / 1000:9,.1f} kB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1] if sys.argv[1:] else scratch))
