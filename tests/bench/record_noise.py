"""Record a machine's noise: python -m tests.bench.record_noise FOLDER NAME [--neighbours N]

Each program is run against itself. Its trace has a line for each run, in the order of running,
with the run's `wall`, `waited` and `width`.
"""

import argparse
import contextlib
import tempfile
from pathlib import Path

import numpy as np

import harness
from harness import store
from tests.bench.programs import PROGRAMS, bursty_load


def record(program, seconds):
    command, runs = program(1), []
    while sum(run.elapsed for run in runs) < seconds:
        out = Path(tempfile.mkdtemp(dir="."))
        harness.run({"variants": {"a": command, "b": command}}, replications=150, out=out)
        runs += [run for run in store.load(out)[1] if not run.warmup]
    return [(run.metrics["wall"], run.metrics.get("waited", 0), run.width) for run in runs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("name", help="what the machine was doing meanwhile")
    parser.add_argument("--neighbours", type=int, default=0, help="bursty programs to run beside")
    parser.add_argument("--program", choices=PROGRAMS, action="append")
    parser.add_argument("--seconds", type=float, default=45, help="for each program")
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in args.program or PROGRAMS:
            with bursty_load(args.neighbours):
                rows = record(PROGRAMS[name], args.seconds)
            path = args.folder / f"{name.lower().replace(' ', '-')}-{args.name}.txt.gz"
            np.savetxt(path, rows, "%.6f %.6f %.2f", header=f"wall waited width: {name}")


if __name__ == "__main__":
    main()
