"""The speed targets, each side by side with its peer: python -m tests.bench.speed [PART ...]

It needs hyperfine, GNU time and a C compiler, and a machine that does nothing else meanwhile.
"""

import argparse
import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median

import numpy as np
from scipy import stats

from tests.bench import history_speed, reports
from tests.bench.arena import arena
from tests.bench.programs import PROGRAMS, bursty_load, seconds, with_slowdown
from tests.simulation import TRACES, experiments, normal, recorded
from tests.workbench import figures

HARNESS = [str(Path(sys.executable).with_name("harness"))]


def show(what, figure, target):
    print(f"{what:58} {figure:44} target: {target}", flush=True)


def side_by_side(*commands, rounds=7):
    """The median seconds of each, run in turn."""
    times = [[checked(command)[0] for command in commands] for _ in range(rounds)]
    return [median(each) for each in zip(*times, strict=True)]


def checked(command):
    took, done = seconds(command)
    assert done.returncode in (0, 1, 3), done.stderr
    return took, done


def ratio(ours, theirs):
    return f"{ours / theirs:.2f}x ({ours:.3g} s against {theirs:.3g} s)"


def hyperfine(*arguments):
    took, _ = checked(["hyperfine", "-N", "--export-json", "peer.json", *arguments])
    return took, [each["times"] for each in json.loads(Path("peer.json").read_text())["results"]]


def runs(trials):
    for seed in (1, 2, 3):
        leads, errors = [], []
        for path in sorted(TRACES.iterdir()):
            trace = arena.load(path)
            peer = min(arena.score_rule(rule, trace, seed)[0] for rule in arena.PEERS)
            score = arena.score_harness(trace, 60 * trials, seed)
            leads.append(peer / score.pop("runs"))
            errors.append(list(score.values()))
        wrong = " ".join(f"{rate:.1%}" for rate in np.mean(errors, axis=0))
        show(
            f"fewer runs than the best peer, seed {seed}",
            f"{stats.gmean(leads):.2f}x, wrong {wrong}",
            "3x, 5%",
        )


def verdict(trials):
    cases = []
    for program in PROGRAMS.values():
        same, slower = with_slowdown(program, 0.05)
        cases += [(same, same, "equivalent"), (same, slower, "worse")]
    for neighbours, machine in ((0, "quiet"), (2, "bursty load")):
        leads, ours, theirs = [], [], []
        with bursty_load(neighbours):
            for old, new, truth in cases:
                took, times = hyperfine(old, new)
                test = stats.ttest_ind(times[1], times[0], equal_var=False)
                theirs.append(
                    test.pvalue > 0.05 if old == new else test.pvalue <= 0.05 < test.statistic
                )
                tries = [checked([*HARNESS, "run", old, new, "--json", "-"]) for _ in range(trials)]
                ours += [json.loads(done.stdout)["verdict"] == truth for _, done in tries]
                leads.append(took / fmean(time for time, _ in tries))
        right = f"right {sum(ours)}/{len(ours)}, hyperfine {sum(theirs)}/{len(theirs)}"
        show(
            f"sooner than hyperfine, {machine}",
            f"{stats.gmean(leads):.2f}x, {right}",
            "3x quiet, 95%",
        )


def budgets(trials):
    traces = [recorded(path) for path in sorted(TRACES.iterdir())]
    noises = [*traces, *map(normal, (0.003, 0.006, 0.01, 0.02))] * 2
    suites = experiments(4 * trials, dict(zip(map(str, range(20)), noises, strict=True)), 1.0)
    counts = [[c.n[0] for c in each.outcome.deciding] for each in suites]
    show(
        "fewer runs, 20 benchmarks of mixed noise",
        f"{fmean(max(n) / fmean(n) for n in counts):.2f}x",
        "2x",
    )
    factors = {f"v{index}": factor for index, factor in enumerate(np.linspace(0.88, 1.12, 15))}
    sweeps = [e for noise in traces for e in experiments(trials, noise, factors, ranked=True)]
    ranks = [each.outcome.rankings[0].ranks for each in sweeps]
    saved = fmean(max(r.runs for r in each) / fmean(r.runs for r in each) for each in ranks)
    kept = fmean(any(r.variant == "v0" and r.could_be_best for r in each) for each in ranks)
    show("fewer runs, 16 variants", f"{saved:.2f}x, the best kept in {kept:.0%}", "2x")


def launching(trials):
    true = shutil.which("true")

    def ours(*options):
        shutil.rmtree("out", ignore_errors=True)
        took, _ = checked([*HARNESS, "run", true, true, "--out", "out", *options])
        return took, figures(true) + figures(f"{true} #2")

    pairs = [
        (median(ours("-r", "500")[1]), median(hyperfine("-r", "1000", true)[1][0]))
        for _ in range(3 * trials)
    ]
    middle = sorted(pairs, key=lambda pair: pair[0] / pair[1])[len(pairs) // 2]
    show("time read for `true`, against hyperfine", ratio(*middle), "1.05x")
    for options in (("-r",), ("--precision", "0.00001%", "-M")):
        fixed_cost = ours(*options, "20")[0]
        for count in (1000, 10_000):
            took, times = ours(*options, str(count))
            own = (took - fixed_cost - sum(times)) / len(times)
            kind = "fixed" if options == ("-r",) else "auto"
            show(
                f"our own time a run, report included, {count:,} {kind}",
                f"{own * 1000:.2f} ms",
                "1 ms",
            )


def commands(trials):
    python, rng = [sys.executable, "-c"], np.random.default_rng(1)
    show(
        "--help, against import numpy",
        ratio(*side_by_side([*HARNESS, "--help"], [*python, "import numpy"])),
        "3x",
    )
    for size in (30, 100_000, 1_000_000):
        for name in "ab":
            np.savetxt(f"{name}{size}", rng.lognormal(0, 0.3, size), "%.6f")
    small = [*HARNESS, "compare", "a30", "b30"]
    show(
        "small compare, against import scipy.stats",
        ratio(*side_by_side(small, [*python, "import scipy.stats"])),
        "1.5x",
    )
    for name in "ab":
        lines = (
            f"BenchmarkB{i}-2 1 {rng.normal(1000, 9):.1f} ns/op\n"
            for i in range(500)
            for _ in range(30)
        )
        Path(f"{name}.txt").write_text("".join(lines))
    reports.store_suite(Path("suite"), 500)
    history_speed.write_all(Path(), 1000, 50, 30)
    for words, target in (
        ("compare a.txt b.txt", "10x"),
        ("compare suite", "10x"),
        *(
            (f"history {source}", "30x")
            for source in ("long.csv", "hyperfine", "results", "results")
        ),
    ):
        took = checked([*HARNESS, *words.split()])[0]
        show(
            f"{words}, against the small compare",
            ratio(took, side_by_side(small, rounds=3)[0]),
            target,
        )
    for command in ("compare", "describe"):
        timed = ["/usr/bin/time", "-f%M", *HARNESS, command]
        sizes = [checked([*timed, f"a{size}", f"b{size}"]) for size in (1_000_000, 100_000)]
        large, less = (int(done.stderr.split()[-1]) / 1024 for _, done in sizes)
        figure = f"{ratio(sizes[0][0], sizes[1][0])}, {large / less:.1f}x ({large:.0f} MB)"
        show(f"{command} of 1,000,000 against 100,000", figure, "12x, 12x, 1 GB")


PARTS = {part.__name__: part for part in (runs, verdict, budgets, launching, commands)}


def main(parts, description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--trials", type=int, default=5)
    args = parser.parse_args()
    for part in args.parts or parts:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ["HARNESS_CACHE"] = str(Path(folder, "cache"))
            parts[part](args.trials)


if __name__ == "__main__":
    main(PARTS, __doc__)
