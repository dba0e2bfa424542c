"""Measure the alarms on nights with a pinned baseline: python -m tests.bench.nights

A night is 30 replications: 60 runs in a row from a random place in a recorded trace, with each
pair in a random order. It is summed up and judged by the code that `harness history` runs.

first  A 10% step: how often it is raised on its first night, by the nights before it.
three  A 3% step: how often it is raised within three nights.
year   Flat series, checked after each of 365 nights: false alarms a year for 50 benchmarks.

No threshold was chosen on the traces in night_traces. To tune one, record others with record_noise.

With --otava, Apache Otava gets the same nights' ratios, as in tests/bench/history.py.
"""

import argparse
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from harness.commands.history.nights import NightLog, ReadOptions
from harness.commands.history.sources.digest import digest_of
from harness.commands.history.sources.experiments import night_of
from harness.commands.history.suite import Criteria, analyse
from harness.readers.options import AUTOMATIC
from tests.bench.history import SUITE, YEAR, Otava
from tests.nightly import day_of, experiment_of, replications

AGES = (3, 3), (4, 14), (15, 60)
HOW = ReadOptions(AUTOMATIC, None, None)


class Machine:
    """`between` is a deviation that each night has beyond its runs', as a new build may."""

    def __init__(self, path, between, rng):
        trace = np.loadtxt(path, ndmin=2)
        self.trace = np.pad(trace, ((0, 0), (0, 3 - trace.shape[1])))
        self.between, self.rng = between, rng

    def night(self, number, factor=1.0):
        start = self.rng.integers(len(self.trace) - 60)
        factor *= np.exp(self.rng.normal(0, self.between))
        runs = replications(self.rng, self.trace[start : start + 60], factor)
        return night_of(digest_of(experiment_of(number), runs), Path(), str(day_of(number)))


class Harness:
    name = "harness"

    def alarms(self, nights):
        suite, _ = analyse({"": NightLog(nights)}, Criteria(), HOW, [], None)
        return [point.index for _, point in suite.having("regression")]


class OtavaOnRatios(Otava):
    def alarms(self, nights):
        return super().alarms(np.array([*chain(*(night.ratios.values() for night in nights))]))


def raised(tools, machine, args, step, within):
    """The nights before a step come from a stock, since making them takes most of the time."""
    stock, shares = [machine.night(0) for _ in range(max(args.trials * 2, AGES[-1][1]))], {}
    for youngest, oldest in AGES:
        hits = dict.fromkeys(tools, 0)
        for _ in range(args.trials):
            at = int(machine.rng.integers(youngest, oldest + 1))
            drawn = enumerate(machine.rng.choice(len(stock), at, replace=False))
            nights = [replace(stock[i], label=str(day_of(number))) for number, i in drawn]
            nights += [machine.night(at + k, 1 + step) for k in range(within)]
            for tool in tools:
                looks = (tool.alarms(nights[: at + k]) for k in range(within, 0, -1))
                hits[tool] += any(index >= at - 2 for index in chain.from_iterable(looks))
        for tool in tools:
            share = f"after {youngest}-{oldest} nights {hits[tool] / args.trials:6.1%}"
            shares[tool] = f"{shares.get(tool, '')}{share}  "
    return shares


def first(tools, machine, args):
    return raised(tools, machine, args, 0.1, 1)


def three(tools, machine, args):
    return raised(tools, machine, args, 0.03, 3)


def year(tools, machine, args):
    counts = dict.fromkeys(tools, 0)
    for _ in range(args.series):
        nights = [machine.night(number) for number in range(YEAR)]
        for tool in tools:
            known = []
            for index in chain(*(tool.alarms(nights[:n]) for n in range(1, YEAR + 1))):
                counts[tool] += all(abs(index - other) > 5 for other in known)
                known.append(index)
    return {
        tool: f"{count * SUITE / args.series:6.2f} a year ({count} in {args.series} series)"
        for tool, count in counts.items()
    }


def main():
    parts = {part.__name__: part for part in (first, three, year)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--part", choices=parts, action="append")
    parser.add_argument("--traces", type=Path, default=Path(__file__).parent / "night_traces")
    parser.add_argument("--noise", default="*", help="a pattern for the traces' names")
    parser.add_argument("--between", type=float, default=0, help="such as 0.01")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--series", type=int, default=25, help="for the year, on each trace")
    parser.add_argument("--otava", metavar="PYTHON", help="an interpreter that has apache-otava")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    tools = [Harness(), *([OtavaOnRatios(args.otava)] if args.otava else [])]
    for part in args.part or parts:
        for path in sorted(args.traces.glob(f"{args.noise}.txt*")):
            name = path.name.partition(".")[0]
            machine = Machine(
                path, args.between, np.random.default_rng([args.seed, *name.encode()])
            )
            for tool, result in parts[part](tools, machine, args).items():
                print(f"{part:6}{name:16}{tool.name:9}{result}", flush=True)


if __name__ == "__main__":
    main()
