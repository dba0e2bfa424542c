"""Works out how large a sample must be. Every size is a total, rounded up.

The sizes for an accuracy follow Jain, The Art of Computer Systems Performance Analysis, chapter 13.
"""

import math
from bisect import bisect_left
from collections.abc import Callable

from scipy import special

from harness.stats.classical.means import critical_value
from harness.stats.classical.proportions import NORMAL_NEEDS
from harness.stats.classical.quantiles import values_needed_for_quantile
from harness.stats.estimate import Sides, tail_area

LARGEST = 10**18  # Stands for "more than anyone can run".


def for_mean(spread: float, level: float, sides: Sides = "both", *, z: bool = False) -> int:
    """`spread` is the standard deviation over the half-width that is wanted."""
    tail = tail_area(level, sides)
    return _smallest(lambda n: critical_value(tail, math.inf if z else n - 1) * spread <= n**0.5)


def for_change(
    spread: float,
    level: float,
    power: float,
    sides: Sides = "both",
    *,
    paired: bool,
    z: bool = False,
) -> int:
    """Return the pairs, or the values a side, that give a t-test this power to detect a change.

    `spread` is the standard deviation (of the differences, if paired) over the change.
    """
    tail, groups = tail_area(level, sides), 1 if paired else 2

    def enough(n: int) -> bool:
        shift, df = math.sqrt(n / groups) / max(spread, 1e-3), groups * (n - 1)
        if z or df > 1e7:  # By then t is z to seven digits.
            return shift >= critical_value(tail) + critical_value(1 - power)
        # Far in its tail, where the power is all but 1, SciPy's noncentral t gives NaN.
        return not special.nctdtr(df, shift, critical_value(tail, df)) > 1 - power

    return _smallest(enough)


def for_proportion(rate: float, half_width: float, level: float, sides: Sides = "both") -> int:
    """Use the normal formula or, if that expects under ten events, Wilson's farther bound."""
    rate = min(rate, 1 - rate)
    size = for_mean(math.sqrt(rate * (1 - rate)) / half_width, level, sides, z=True)
    if size * rate >= NORMAL_NEEDS:
        return size
    far = min(rate + half_width, 0.5)
    return for_mean(math.sqrt(far * (1 - far)) / half_width, level, sides, z=True)


def for_intervals_apart(a: float, b: float, level: float, sides: Sides = "both") -> int:
    """Return the trials a side at which the normal intervals of two rates stop overlapping."""
    spread = (math.sqrt(a * (1 - a)) + math.sqrt(b * (1 - b))) / abs(b - a)
    return for_mean(spread, level, sides, z=True)


def for_two_proportions(
    a: float, b: float, level: float, power: float, sides: Sides = "both"
) -> int:
    """Return the trials a side for a test to tell two rates apart with this power."""
    pooled = (a + b) / 2
    if_equal = critical_value(tail_area(level, sides)) * math.sqrt(2 * pooled * (1 - pooled))
    if_apart = critical_value(1 - power) * math.sqrt(a * (1 - a) + b * (1 - b))
    return _smallest(lambda n: abs(b - a) * math.sqrt(n) >= if_equal + if_apart)


def for_quantile(q: float, level: float, sides: Sides = "both") -> int:
    """Return the size of the smallest sample whose order statistics bound the quantile."""
    if sides == "both":
        return values_needed_for_quantile(q, level)
    return _smallest(lambda n: (q if sides == "upper" else 1 - q) ** n <= 1 - level)


def _smallest(enough: Callable[[int], bool]) -> int:
    """Search from 2, since one value has no spread. `LARGEST` means that no size is enough."""
    return bisect_left(range(LARGEST), True, lo=2, key=enough)
