"""How often each 95% interval of `describe` holds the truth, on independent data.

    python tests/bench/coverage.py [--trials 4000] [--sizes 30 200]

A cell gives the coverage over all trials, and in brackets the share of trials in which `describe`
marked the interval unreliable. The last row counts a trial as a miss only when the worst-placed
interval both missed and was shown as reliable. Exits 1 if a promised interval covers under 93%.
"""

import argparse
import sys
from collections import defaultdict

import numpy as np
from scipy import stats

from harness.commands.describe.description import describe_sample
from harness.commands.describe.intervals import NEXT, Request
from harness.commands.describe.options import METHODS
from harness.model import Metric, Sample
from harness.stats.classical.summaries import summarise
from harness.units import quantile_of

SHAPES = {
    "normal": stats.norm(10, 1),
    "log-normal": stats.lognorm(1),
    "t, 3 df": stats.t(3, 100, 1),
}
FLOOR = 0.93
LEAD = "the interval that `describe` leads with"
WORST = "worst rate of a miss shown as reliable"
REPORTED_QUANTILES = ("median", "p95")


def truths(shape):
    """Every summary of the distribution, from a million of its evenly spaced quantiles."""
    found = summarise(shape.ppf((np.arange(1_000_000) + 0.5) / 1_000_000))
    mean, sd = shape.mean(), shape.std()
    found |= {"mean": mean, "sd": sd, "cov": sd / mean, "jain_index": 1 / (1 + (sd / mean) ** 2)}
    # The far tail of t reaches below zero, where these two have no meaning.
    if found["geometric_mean"] is None:
        bulk = summarise(shape.ppf((np.arange(10_000) + 0.5) / 10_000))
        found = {name: bulk[name] if value is None else value for name, value in found.items()}
    return found | {name: shape.ppf(quantile_of(name)) for name in REPORTED_QUANTILES}


def simulate(shape, n, trials):
    """For each interval, a row a trial: its coverage, and whether it was shown as reliable."""
    truth, rng = truths(shape), np.random.default_rng(n)
    rows = defaultdict(list)
    for trial in range(trials):
        sample = Sample("", "", Metric(""), shape.rvs(n, random_state=rng))
        found = describe_sample(sample, Request(method=METHODS["bca"], seed=trial))
        # Asking for a method changes which interval leads, so the lead has a call of its own.
        lead = describe_sample(sample, Request(seed=trial)).lead
        rows[LEAD].append((lead.holds(truth[lead.statistic]), lead.reliable))
        for interval in found.intervals:
            if interval.statistic == NEXT:
                covered = shape.cdf(interval.high) - shape.cdf(interval.low)
            elif interval.statistic in truth and "batches" not in interval.method:
                covered = interval.holds(truth[interval.statistic])
            else:
                continue
            name = f"{interval.statistic.replace('_', ' ')}, {interval.method}"
            rows[name].append((covered, interval.reliable))
    return {name: np.array(trial_rows, dtype=float) for name, trial_rows in rows.items()}


def cell(rows):
    covered, reliable = rows.mean(axis=0)
    return f"{covered:.1%}" + (f" ({1 - reliable:.0%})" if reliable < 0.9 else "")


def shortfalls(results):
    """From n = 30: order statistics and the lead everywhere; on normal data, all not marked."""
    for (shape, n), intervals in results.items():
        for name, rows in intervals.items():
            covered, reliable = rows.mean(axis=0)
            trusted = shape == "normal" and reliable > 0.5
            promised = trusted or name == LEAD or "order statistics" in name
            if promised and n >= 30 and covered < FLOOR:
                yield f"{name} covers {covered:.1%} on {shape} data at n = {n}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 200])
    args = parser.parse_args()
    results = {
        (name, n): simulate(shape, n, args.trials)
        for name, shape in SHAPES.items()
        for n in args.sizes
    }
    print("| Interval | " + " | ".join(f"{name}, n={n}" for name, n in results) + " |")
    print("|---" * (len(results) + 1) + "|")
    for name in [*sorted(next(iter(results.values())).keys() - {LEAD}), LEAD]:
        print(f"| {name} | " + " | ".join(cell(rows[name]) for rows in results.values()) + " |")
    unmarked = (
        max(((1 - rows[:, 0]) * rows[:, 1]).mean() for rows in intervals.values())
        for intervals in results.values()
    )
    print(f"| {WORST} | " + " | ".join(f"{share:.1%}" for share in unmarked) + " |")
    missed = list(shortfalls(results))
    print(*missed, sep="\n", file=sys.stderr)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
