#!/usr/bin/env python3
"""Measure the error rates of `harness.history`, on nights drawn from recorded noise.

once    200 nights, analysed once: false change points, and the placing of a step.
year    50 flat benchmarks, checked after each of 365 nights: false alarms.
raised  a 10% step where nights vary by 2%: how often it is raised within 3 nights.
week    4 flat nights and 3 slower ones, by step/noise: how often that is raised.
creep   0.05% a night where nights vary by 2%: how far it gets before it is raised.

Noises named `drift` add a wandering level to normal noise. With --otava, Apache Otava gets the
same series, at its default settings. It raises an alarm with a change point of 2% or more for the
worse in the last 10 nights.
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import harness

SUITE, YEAR, SPREAD = 50, 365, 0.02
OTAVA = """
import json, sys
from otava.analysis import compute_change_points
for line in sys.stdin:
    points = compute_change_points(json.loads(line))[0]
    print(json.dumps([[int(p.index), p.stats.forward_rel_change()] for p in points]), flush=True)
"""


class Harness:
    name = "harness"

    def places(self, values):
        return [point.index for point in harness.history(values).series[0].change_points]

    def alarms(self, values):
        return [point.index for _, point in harness.history(values).regressions]


class Otava:
    name = "otava"

    def __init__(self, python):
        pipe = subprocess.PIPE
        command = [python, "-W", "ignore", "-c", OTAVA]
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def points(self, values):
        print(json.dumps(values.tolist()), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def places(self, values):
        return [index for index, _ in self.points(values)]

    def alarms(self, values):
        return [i for i, size in self.points(values) if size >= 0.02 and i >= len(values) - 10]


def noises(folder):
    """By name, a function that draws nights around 1, and their standard deviation."""

    def recorded(trace):
        return lambda rng, n: rng.choice(trace, n) / trace.mean(), trace.std() / trace.mean()

    def drifting(share, memory=0.95):
        def draw(rng, n):
            shocks = rng.normal(0, share * np.sqrt(1 - memory**2), n + 100)
            return 1 + SPREAD * (rng.normal(size=n) + lfilter([1], [1, -memory], shocks)[100:])

        return draw, SPREAD * np.hypot(1, share)

    found = {path.stem: recorded(np.loadtxt(path)) for path in sorted(folder.glob("*.txt"))}
    return found | {"normal": drifting(0), "drift-0.5%": drifting(0.25), "drift-2%": drifting(1)}


def once(tool, draw, sd, rng, args):
    false = placed = 0
    for _ in range(args.trials):
        false += bool(tool.places(draw(rng, 200)))
        at = rng.integers(20, 180)
        stepped = draw(rng, 200) + 3 * sd * (np.arange(200) >= at)
        placed += any(abs(index - at) <= 2 for index in tool.places(stepped))
    return f"false {false / args.trials:6.1%}  placed {placed / args.trials:6.1%}"


def year(tool, draw, sd, rng, args):
    count = 0
    for _ in range(series := round(SUITE * args.years)):
        values, known = draw(rng, YEAR), []
        for n in range(6, YEAR + 1):
            for index in tool.alarms(values[:n]):
                count += all(abs(index - other) > 5 for other in known)
                known.append(index)
    return f"{count * SUITE / series:5.2f} false alarms a year ({count} in {series} series)"


def raised(tool, draw, sd, rng, args):
    def share(shortest, longest):
        hits = 0
        for _ in range(args.trials):
            at = rng.integers(shortest, longest + 1)
            values = 1 + (draw(rng, at + 3) - 1) * SPREAD / sd
            values[at:] *= 1.1
            hits += any(i >= at - 2 for k in (3, 2, 1) for i in tool.alarms(values[: at + k]))
        return f"after {shortest}-{longest} nights {hits / args.trials:6.1%}"

    return "  ".join(share(*span) for span in ((4, 14), (15, 29), (30, 59), (60, YEAR - 3)))


def week(tool, draw, sd, rng, args):
    def share(step, spread):
        def nights():
            return (1 + (draw(rng, 7) - 1) * spread / sd) * (1 + step * (np.arange(7) >= 4))

        hits = sum(4 in tool.alarms(nights()) for _ in range(args.trials))
        return f"{step:.0%}/{spread:.1%} {hits / args.trials:6.1%}"

    cases = (0.25, 0.005), (0.25, 0.02), (0.15, 0.02), (0.1, 0.005), (0.1, 0.01), (0.1, 0.02)
    return "  ".join(share(*case) for case in cases)


def creep(tool, draw, sd, rng, args):
    def reached():
        growth = 0.0005 * np.clip(np.arange(400) - 100, 0, None)
        values = (1 + (draw(rng, 400) - 1) * SPREAD / sd) * (1 + growth)
        return next((growth[n - 1] for n in range(101, 401) if tool.alarms(values[:n])), np.inf)

    sizes = np.array([reached() for _ in range(max(args.trials // 20, 1))])
    return f"raised at {np.median(sizes):.1%} (median); by 15% in {np.isfinite(sizes).mean():.0%}"


def main():
    parts = {part.__name__: part for part in (once, year, raised, week, creep)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--part", choices=parts, action="append")
    parser.add_argument("--noise", action="append", help="only the noise of this name")
    parser.add_argument("--traces", type=Path, default=Path(__file__).parent / "arena/traces")
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--years", type=float, default=2, help="of the suite, for each noise")
    parser.add_argument("--otava", metavar="PYTHON", help="an interpreter that has apache-otava")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    tools = [Harness(), *([Otava(args.otava)] if args.otava else [])]
    for part in args.part or parts:
        print(part)
        for number, (name, (draw, sd)) in enumerate(noises(args.traces).items()):
            for tool in tools if name in (args.noise or [name]) else ():
                result = parts[part](
                    tool, draw, sd, np.random.default_rng([args.seed, number]), args
                )
                print(f"  {name:14}{tool.name:9}{result}", flush=True)


if __name__ == "__main__":
    main()
