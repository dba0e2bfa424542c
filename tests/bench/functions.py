"""Error rates and speed of `--python` and `harness.timed`, on real processes.

    python tests/bench/functions.py gate REPO SUITE OLD NEW [--only NAME ...] [--load]
    python tests/bench/functions.py gate ... --asv 'asv continuous -f 1.05 OLD NEW'
    python tests/bench/functions.py timeit
    python tests/bench/functions.py flush

`gate` repeats a comparison of two revisions of any project, and counts which benchmarks were called
worse. With `--asv` it does the same for that command. Give two like revisions for false alarms, and
one with a planted slowdown for the power.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from collections import Counter
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from statistics import median

import harness

# Busy and idle in turn, for 50 ms each on average.
BURSTS = """
import random, time
while True:
    end = time.time() + random.expovariate(20)
    while time.time() < end:
        pass
    time.sleep(random.expovariate(20))
"""


@contextmanager
def load(wanted):
    with ExitStack() as stack:
        for _ in range(os.cpu_count() * wanted):
            stack.callback(subprocess.Popen([sys.executable, "-c", BURSTS]).kill)
        yield


def by_harness(args):
    command = [sys.executable, "-m", "harness", "run", "--git", args.old, "--git", args.new]
    command += ["--python", args.suite, "--margin", "5%", "--json", "-"]
    command += [f"--only={name}" for name in args.only]
    command += [f"--build={args.build}"] * bool(args.build)
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run([*command, "--out", out], cwd=args.repo, capture_output=True)
    assert done.returncode in (0, 1, 3), done.stdout + done.stderr
    deciding = [each for each in json.loads(done.stdout)["comparisons"] if each["decides"]]
    return done.returncode, [each["benchmark"] for each in deciding if each["verdict"] == "worse"]


def by_asv(args):
    done = subprocess.run(args.asv, shell=True, capture_output=True, text=True)
    assert re.search("CHANGED|PERFORMANCE", done.stdout), done.stdout + done.stderr
    return done.returncode, re.findall(r"^\| \+ .*\| (\S+) *\|$", done.stdout, re.MULTILINE)


def gate(args):
    seconds, codes, worse = [], Counter(), Counter()
    with load(args.load):
        for _ in range(args.trials):
            started = time.perf_counter()
            code, names = (by_asv if args.asv else by_harness)(args)
            seconds.append(round(time.perf_counter() - started, 1))
            codes[code] += 1
            worse.update(names)
    print(f"median {median(seconds):.1f} s of {seconds}")
    print(f"exit codes {dict(codes)}; worse {dict(worse)}")


def against_timeit(args):
    source = "def bench_short():\n    return abs(1) + len('a') + max(1, 2)\n"
    exec(source, scope := {})
    ratios = {"--python": [], "harness.timed": []}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "short.py")).write_text(source)
        for trial in range(args.trials):
            reference = median(timeit.repeat(scope["bench_short"], number=200_000, repeat=9)) / 2e5
            spec = {"python": str(file), "interpreter": sys.executable}
            result = harness.run(spec, out=Path(folder, str(trial)))
            wall = next(each for each in result.outcome.lone if each.metric.name == "wall")
            ratios["--python"].append(median(wall.values) / reference)
            timed = harness.timed(scope["bench_short"])
            ratios["harness.timed"].append(median(map(timed, range(30))) / reference)
    for name, found in ratios.items():
        spread = f"{min(found):.3f} to {max(found):.3f}"
        print(f"{name}: {median(found):.3f} ({spread}) times timeit's {1e9 * reference:.0f} ns")


def flush(args):
    def flushing(period, added):
        calls = count(1)

        def call():
            for _ in range(1 + round(added * period) * (next(calls) % period == 0)):
                sum(range(300))

        return harness.timed(call)

    for period, added in [(50, 0), (50, 5), (5000, 5), (50, 0.1), (5000, 0.1)]:
        pairs = ({"old": flushing(period, 0), "new": flushing(period, added)} for _ in count())
        results = [
            harness.sample(next(pairs), margin="5%", alternative="worse")
            for _ in range(args.trials)
        ]
        passes = sum(not result.exit_code for result in results)
        print(f"{added:+.0%} in every {period}th call: {passes} of {args.trials} pass")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("timeit").set_defaults(run=against_timeit)
    commands.add_parser("flush").set_defaults(run=flush)
    (gating := commands.add_parser("gate")).set_defaults(run=gate)
    for name in ("repo", "suite", "old", "new", "--build", "--asv"):
        gating.add_argument(name)
    gating.add_argument("--only", action="append", default=[])
    gating.add_argument("--load", action="store_true", help="bursts of work on every core")
    arguments = parser.parse_args()
    arguments.run(arguments)
