"""Signs that an experiment's runs did not measure the program, whatever their interval says."""

import math
from statistics import median

from harness.model import Caveat
from harness.stopping.benchmark import BenchmarkState
from harness.stopping.carry_over import CONFIRMED, SUSPECTED
from harness.stopping.first_calls import cached_answer
from harness.units import SECONDS, format_quantity
from harness.verdict.comparison import Comparison

CARRY_OVER = "A run's result seems to depend on which variant ran before it"
_SLIVER = 1 / 5  # Of the first run. Cold caches alone seldom make all variants' so much longer.
_LONE_SLIVER, _LONE_SECONDS = 1 / 20, 0.1  # For one variant's, which may just have come first.
_APART = 1.5  # The ratio of two single runs that a busy machine seldom makes.
_SLOWER = 0.1  # Two first runs of the same work mostly lie closer than this.


def doubted(comparison: Comparison, benchmark: BenchmarkState) -> Comparison:
    if not comparison.decides or not comparison.change:
        return comparison
    for check in (_one_observation, _first_runs, cached_answer, _carry_over):
        comparison = check(comparison, benchmark)
    return comparison


def _one_observation(comparison: Comparison, benchmark: BenchmarkState) -> Comparison:
    """No clock reads the same twice, so a time that never varies was measured once."""
    data, design = comparison.observations, benchmark.design
    is_timed = SECONDS in comparison.metric.unit.split("/")
    if not (data and is_timed and design.prebuilt and design.builds == 1 and len(data.a) > 2):
        return comparison
    if all(values.min() < values.max() for values in (data.a, data.b)):
        return comparison
    sides = zip((data.a, data.b), (comparison.baseline, comparison.candidate), strict=True)
    shares = [values[0] / median(benchmark.wall_times(name) or [1]) for values, name in sides]
    if comparison.metric.unit == SECONDS and all(1 / 2 < share < 1.1 for share in shares):
        return comparison  # It fits the runs' own time, so it is a coarse clock's.
    message = (
        f"Every run printed the same {comparison.metric.name}, so that is one observation, and its"
        " noise is unknown. If the build or the setup measured it, do that in `command`."
    )
    return comparison.withheld(Caveat("one-observation", message), -1, math.inf)


def _first_runs(comparison: Comparison, benchmark: BenchmarkState) -> Comparison:
    """`make` does its work in the warm-up, and then has nothing left to do."""
    data, names = comparison.observations, (comparison.baseline, comparison.candidate)
    if not data or comparison.verdict == "worse" or comparison.metric.name not in ("wall", "cpu"):
        return comparison
    firsts = [benchmark.first_runs[name] for name in names]
    old, new = (run.own_time if "wall" in run.metrics else 0.0 for run in firsts)
    later = [median(benchmark.wall_times(name) or [math.inf]) for name in names]
    if not min(old, new, *later):
        return comparison
    shares = later[0] / old, later[1] / new
    slower = new > old * (1 + max(benchmark.design.decision.margin, _SLOWER))
    apart = max(shares) >= _APART * min(shares)
    times = " and ".join(format_quantity(each, SECONDS, 2) for each in (old, new))
    message = (
        f"The first runs took {times}, and the later ones only a sliver of that. If a run leaves"
        " the next one nothing to do, undo its work in `prepare` (-p). If it only fills a cache,"
        " fill that in `setup` (-s)."
    )
    caveat = Caveat("first-runs", message)
    is_stark = min(shares) < _LONE_SLIVER and max(old, new) > _LONE_SECONDS
    if max(shares) < _SLIVER and (apart or (is_stark and slower)):
        return comparison.withheld(caveat, -1, math.inf)
    return comparison.noting(caveat) if is_stark else comparison


def _carry_over(comparison: Comparison, benchmark: BenchmarkState) -> Comparison:
    p = benchmark.carry_over()
    if p >= (SUSPECTED if comparison.regression_ruled_out else CONFIRMED):
        return comparison
    remedy = "If that holds, further runs will each follow an uncounted one of their variant."
    more = benchmark.design.replications or benchmark.design.runs_for_a_pass
    if benchmark.led_in and p < CONFIRMED:
        remedy, more = "Give each run an input of its own, with --unpaired.", 0
    caveat = Caveat("carry-over", f"{CARRY_OVER}, so these runs cannot tell. {remedy}")
    return comparison.withheld(caveat, -1, math.inf, more=more or None)
