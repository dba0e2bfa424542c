"""Error rates of the verdicts, by seeded simulation: python -m tests.bench.verdicts [PART ...]"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import fmean

import harness
from tests.simulation import (
    NOISES,
    QUIET,
    TRACES,
    experiments,
    hyperfine_export,
    normal,
    recorded,
    serial_slices,
    share_settled,
    shares,
    stalling,
)


def row(*cells):
    print("| " + " | ".join(f"{c:.1%}" if isinstance(c, float) else str(c) for c in cells) + " |")


def false_alarms(trials):
    row("false `worse`", 5, 30, 200, "auto", "auto, unpaired", "30 and ten times 10 more")
    for name, noise in NOISES.items():
        settings = [{"replications": n} for n in (5, 30, 200, None)]
        settings.append({"paired": False, "max_replications": 200})
        found = [experiments(trials, noise, 1.0, **each) for each in settings]
        ever = 0
        for each in experiments(trials // 2, noise, 1.0, replications=30):
            ever += each.verdict == "worse" or any(
                each.more(10).verdict == "worse" for _ in range(10)
            )
        row(name, *(float(shares(each)["worse"]) for each in found), ever / (trials // 2))
    noisier = experiments(trials, QUIET, lambda rng: rng.lognormvariate(0, 0.05))
    row("a candidate 10 times as noisy", "", "", "", float(shares(noisier)["worse"]), "", "")


def coverage(trials):
    factors = (1.0, 1.01, 1.02, 1.05, 2.0)
    row("auto's interval holds", *(f"{factor - 1:+.0%}" for factor in factors), "+2% passes")
    for name, noise in NOISES.items():
        found = {factor: experiments(trials // 2, noise, factor) for factor in factors}
        held = (
            fmean(
                e.comparison.change.low - 1e-9 <= f - 1 <= e.comparison.change.high + 1e-9
                for e in each
            )
            for f, each in found.items()
        )
        row(name, *held, float(shares(found[1.02])["passed"]))


def run_more(trials):
    row("settled (median asked)", "no change", "+2%", "+5%", "auto, no change", "auto, +2%")
    for name, noise in {**NOISES, "normal, sd 15%": normal(0.15)}.items():
        cases = [(factor, {"replications": 30}) for factor in (1.0, 1.02, 1.05)]
        cases += [(factor, {"max_replications": 30}) for factor in (1.0, 1.02)]
        found = (share_settled(trials // 10, noise, factor, **each) for factor, each in cases)
        row(name, *(f"{share:.0%} of {n} ({asked:.0f})" for share, asked, n in found))


def stalls(trials):
    cases = {
        "2x in 1 of 5": (stalling(0.2, 2), {}),
        "2x in 1 of 10": (stalling(0.1, 2), {}),
        "the same, else 5% faster": (stalling(0.1, 2, 0.95), {}),
        "1.2x in 1 of 4": (stalling(0.25, 1.2), {}),
        "2x in 1 of 10, fixed 30": (stalling(0.1, 2), {"replications": 30}),
    }
    row("passed", *cases)
    noises = {"quiet": QUIET, **NOISES, "gzip-busy": recorded(TRACES / "gzip-busy.txt")}
    for name, noise in noises.items():
        found = (
            experiments(trials, noise, factor, max_replications=200, **each)
            for factor, each in cases.values()
        )
        row(name, *(float(shares(each)["passed"]) for each in found))


def slow_jobs(trials):
    row("budget for 3 replications", "2x is worse", "no change is worse")
    for name, noise in {**NOISES, "gzip-busy": recorded(TRACES / "gzip-busy.txt")}.items():
        found = (experiments(trials, noise, f, seconds=10, budget=65) for f in (2.0, 1.0))
        row(name, *(float(shares(each)["worse"]) for each in found))


def suites(trials):
    mixed = {f"b{i}": [*NOISES.values()][i % len(NOISES)] for i in range(20)}
    same = experiments(trials // 5, mixed, 1.0)
    slower = experiments(trials // 5, mixed, {"new": 1.0, ("b3", "new"): 1.05})
    hits = ([c.benchmark for c in each.outcome.deciding if c.verdict == "worse"] for each in slower)
    row("suites of 20", "any false `worse`", "the one 5% slower is found")
    row(len(same), float(shares(same)["worse"]), fmean("b3" in each for each in hits))


def serial_files(trials):
    row("hyperfine files", "false verdicts", "plain Welch", "10% slower is found")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "times.json")

        def compared(old, new):
            path.write_text(json.dumps(hyperfine_export(old, new)))
            return harness.compare(path).comparisons[0]

        for n in (30, 170):
            slices = [s for t in sorted(TRACES.iterdir()) for s in serial_slices(t, n, trials // 4)]
            same = [compared(old, new) for old, new in slices]
            row(
                f"{n} a side",
                fmean(each.verdict in ("better", "worse") for each in same),
                fmean(each.observations.t_test(0.95).p < 0.05 for each in same),
                fmean(compared(old, new * 1.1).verdict == "worse" for old, new in slices),
            )


PARTS = {
    f.__name__: f
    for f in (false_alarms, coverage, run_more, stalls, slow_jobs, suites, serial_files)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--trials", type=int, default=400)
    args = parser.parse_args()
    for part in args.parts or PARTS:
        PARTS[part](args.trials)
        print(flush=True)
