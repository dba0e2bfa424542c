"""Error rates and speed of `--python` and `harness.timed`, on real processes.

    python -m tests.bench.functions gate REPO SUITE OLD NEW [--only NAME ...] [--load]
    python -m tests.bench.functions asv 'asv continuous -f 1.05 OLD NEW' [--load]
    python -m tests.bench.functions timeit
    python -m tests.bench.functions flush

`gate` repeats a comparison of two revisions of any project, and counts which benchmarks were called
worse. `asv` does the same for that command. Give two like revisions for false alarms, and one with
a planted slowdown for the power.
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
from itertools import count
from pathlib import Path
from statistics import median

import harness
from tests.bench.programs import bursty_load


def by_harness(args):
    command = [sys.executable, "-m", "harness", "run", "--git", args.old, "--git", args.new]
    command += ["--python", args.suite, "--margin", "5%", "--json", "-"]
    command += [f"--only={name}" for name in args.only]
    given = {key: getattr(args, key) for key in ("build", "interpreter", "budget")}
    command += [f"--{key}={value}" for key, value in given.items() if value]
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run([*command, "--out", out], cwd=args.repo, capture_output=True)
    assert done.returncode in (0, 1, 3), done.stdout + done.stderr
    deciding = [each for each in json.loads(done.stdout)["comparisons"] if each["decides"]]
    worse = [each["benchmark"] for each in deciding if each["verdict"] == "worse"]
    return done.returncode, worse, Counter(each["verdict"] for each in deciding)


def by_asv(args):
    done = subprocess.run(args.command, shell=True, capture_output=True, text=True)
    assert re.search("CHANGED|PERFORMANCE", done.stdout), done.stdout + done.stderr
    changed = re.findall(r"^\| ([-+]) .*\| (\S+) *\|$", done.stdout, re.MULTILINE)
    worse = [name for sign, name in changed if sign == "+"]
    return done.returncode, worse, Counter(worse=len(worse), better=len(changed) - len(worse))


def gate(args):
    seconds, codes, worse, verdicts = [], Counter(), Counter(), Counter()
    with bursty_load(os.cpu_count() * args.load):
        while len(seconds) < args.trials and sum(seconds) < args.seconds:
            started = time.perf_counter()
            code, names, found = args.tool(args)
            seconds.append(round(time.perf_counter() - started, 1))
            codes[code] += 1
            worse.update(names)
            verdicts += found
        cpu = sum(os.times()[2:4]) / len(seconds)  # The load counts only once it has ended.
    print(
        f"{len(seconds)} suites, median {median(seconds):.1f} s of {seconds}; {cpu:.1f} CPU s each"
    )
    print(f"exit codes {dict(codes)}; verdicts {dict(verdicts)}; worse {dict(worse)}")


def against_timeit(args):
    source = "def bench_short():\n    return abs(1) + max(1, 2)\n"
    exec(source, scope := {})
    ratios, references = {"--python": [], "harness.timed": []}, []

    def by_timeit():
        return median(timeit.repeat(scope["bench_short"], number=50_000, repeat=15)) / 50_000

    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "short.py")).write_text(source)
        for trial in range(args.trials):
            spec = {"python": str(file), "interpreter": sys.executable}
            result = harness.run(spec, replications=10, out=Path(folder, str(trial)))
            wall = next(each for each in result.outcome.lone if each.metric.name == "wall")
            references.append(by_timeit())  # Between the two, since the machine drifts.
            timed = harness.timed(scope["bench_short"])
            ratios["--python"].append(median(wall.values) / references[-1])
            ratios["harness.timed"].append(median(map(timed, range(15))) / references[-1])
    for name, found in ratios.items():
        spread = f"{min(found):.3f} to {max(found):.3f}"
        print(f"{name}: {median(found):.3f} ({spread}) times timeit")
    print(f"timeit: {1e9 * median(references):.0f} ns")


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
    (ours := commands.add_parser("gate")).set_defaults(run=gate, tool=by_harness)
    for name in ("repo", "suite", "old", "new", "--build", "--interpreter", "--budget"):
        ours.add_argument(name)
    ours.add_argument("--only", action="append", default=[])
    (peer := commands.add_parser("asv")).set_defaults(run=gate, tool=by_asv)
    peer.add_argument("command")
    for each in (ours, peer):
        each.add_argument("--load", action="store_true", help="bursts of work on every core")
        each.add_argument("--seconds", type=float, default=float("inf"), help="then start no more")
    arguments = parser.parse_args()
    arguments.run(arguments)
