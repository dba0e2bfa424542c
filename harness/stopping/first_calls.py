"""A Python function whose first call does all the work, and leaves the rest to a cache."""

import math
from statistics import median, quantiles

from harness.model import Caveat
from harness.spec.python import FIRST_CALL
from harness.stopping.benchmark import BenchmarkState
from harness.tracks import values_of
from harness.units import SECONDS, format_quantity
from harness.verdict.comparison import Comparison

_LOOKUP = 2e-6  # Seconds. A call that is shorter can do little but look an answer up.
_WORK = 2e-4  # Seconds. Cold code alone makes a first call take a tenth of this.
_SLOWER = 0.1  # Two first calls of the same work mostly lie closer than this.
_FEWEST = 4  # Pairs, for quartiles.


def seems_cached(first: float, later: float) -> bool:
    """From the seconds of the baseline's first call, and of the candidate's later ones."""
    return first >= _WORK and later <= _LOOKUP


def cached_answer(comparison: Comparison, benchmark: BenchmarkState) -> Comparison:
    """No pass if all that was timed is a lookup, while the work itself has become slower."""
    firsts = next((t for s, t in benchmark.tracks.items() if s.metric.name == FIRST_CALL.name), {})
    old, new = (firsts.get(name, {}) for name in (comparison.baseline, comparison.candidate))
    ratios = [new[index][1] / old[index][1] for index in old.keys() & new.keys() if old[index][1]]
    if comparison.verdict == "worse" or comparison.metric == FIRST_CALL or len(ratios) < _FEWEST:
        return comparison
    later = median(benchmark.wall_times(comparison.candidate))
    before, after = (median(values_of(track)) for track in (old, new))
    is_slower = quantiles(ratios)[0] > 1 + max(comparison.margin, _SLOWER)
    if not (is_slower and seems_cached(before, later)):
        return comparison
    times = [format_quantity(each, SECONDS, 2) for each in (before, after, later)]
    message = (
        "The first call went from {} to {}, and later ones take only {}, as if a cache answered"
        " them. Empty it in a `setup` with `number = 1`, or judge by --metric first_call. If the"
        " first call does not matter, make it in a `setup`.".format(*times)
    )
    return comparison.withheld(Caveat("first-runs", message), -1, math.inf)
