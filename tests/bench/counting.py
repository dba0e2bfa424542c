"""How soon do counts of instructions settle 0.5% more work, and a change to the README alone?

    python -m tests.bench.counting [--programs c python] [--load] [--trials N]

Each trial compares two commits at a margin of 0.2%. It needs a C compiler and valgrind.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir

import harness
from tests.workbench import commit

C = "int main(void) { static volatile long sum; for (long i = 0; i < %d; i++) sum += i * i; }"
PYTHON = "words = {f'word {n % 5000}' for n in range(%d)}\nprint(len(sorted(words)))\n"
PROGRAMS = {
    "c": ("app.c", C, 100_000_000, {"build": "cc -O2 app.c -o app", "command": ["./app"]}),
    "python": (
        "app.py",
        PYTHON.replace("% 5", "%% 5"),
        600_000,
        {"command": [sys.executable, "app.py"]},
    ),
}


def cachegrinds(keys, seed=0):
    subprocess.run(keys.get("build", "true"), shell=True, check=True)
    tool = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    env = os.environ | {"PYTHONHASHSEED": str(seed)}
    said = subprocess.run([*tool, *keys["command"]], capture_output=True, text=True, env=env).stderr
    return int(re.search(r"I\s+refs:\s+([\d,]+)", said)[1].replace(",", ""))


def try_program(name, trials):
    file, source, size, keys = PROGRAMS[name]
    commit({file: source % (size // 2)})
    half = cachegrinds(keys)
    base = commit({file: source % size})
    whole = cachegrinds(keys)
    readme = commit({"README.md": "Only this has changed.\n"})
    # Starting up is work too, so the loop has to grow by a little more than 0.5%.
    slower = commit({file: source % (size + 0.005 * whole / (whole - half) * size / 2)})
    for label, revision in [("README", readme), ("0.5% more", slower)] * trials:
        started = time.perf_counter()
        result = harness.run(keys, git=[base, revision], decide_on="instructions", margin="0.2%")
        found = result.comparisons[0]
        apart = abs(found.observations.baseline.values / whole - 1).max()
        print(
            f"{name:7} {label:10} {found.verdict:11} {found.change.estimate:+.4%} after"
            f" {found.n[1]} replications, {time.perf_counter() - started:4.1f} s; the baseline is"
            f" within {apart:.4%} of cachegrind's own count",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    parser.add_argument("--load", action="store_true", help="keep every core busy meanwhile")
    parser.add_argument("--trials", type=int, default=1)
    options = parser.parse_args()
    with ExitStack() as stack:
        for _ in range(os.cpu_count() * options.load):
            stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
        for name in options.programs:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                try_program(name, options.trials)


if __name__ == "__main__":
    main()
