"""Judges one step in a series: how sure it is, where it lies and how large it is.

How sure   The better of Mann and Whitney's rank-sum test, which sees a small step that has lasted,
           and a precedence test, which sees a large one after three points. For k new points that
           all top n old ones, the latter gives p = k! n! / (n + k)!. Early in a series there is
           also Yuen's trimmed t-test.
Where      The likelihood of each place, under a kernel estimate of the noise's density.
How large  Hodges and Lehmann's shift, which is the median of all differences new[j] - old[i].

All of it allows for noise that is not normal: timings have long tails and often two humps. The
constants that cite no theory were chosen by simulation (see detection.py).
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from harness.stats.classical.checks import ranks
from harness.stats.classical.means import critical_value
from harness.stats.estimate import Estimate, Floats, tail_area

SHORTEST = 3  # Fewer points on a new level cannot be told from outliers.
_REFERENCE = 100  # A streak is compared with at least this much noise, if the series has it.
_LONGEST_STREAK = 40  # After this many points, the rank-sum test is sure enough on its own.
_WILD_SHARE = 0.125  # Yuen's test trims this much from each end, which is about one night a week.
_LEAST_PRIOR = 0.08  # This floor keeps the p-value of three points near a 30th of the exact one.
_NORMAL_DISTRUST = 100  # Far out, real noise is taken to be this much likelier than normal noise.
# In deviations of the noise, this is how far the last points must stand out to be remarked on.
_FAR_ALONE = 5
_FAR_TOGETHER = 3
_KERNELS = 40  # This many quantiles of the noise show two humps, and keep its density cheap.
_BANDWIDTH = 1.2  # This is the factor in Silverman's rule, width = factor * scale / n^(1/5).
_MOST_COMPARED = 300  # The pairs grow with its square, and farther points hardly move the median.


def median(values: Floats) -> float:
    """This is NumPy's median without its checks, which take most of the time on short arrays."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def group_medians(values: Floats, groups: NDArray[np.intp]) -> Floats:
    """Give each value the median of its group."""
    result = np.zeros(len(values))
    for group in np.unique(groups):
        result[groups == group] = median(values[groups == group])
    return result


def spread(residuals: Floats) -> float:
    """Estimate the noise's deviation robustly: 80% of normal noise lies within 1.28 of them."""
    sizes = np.sort(np.abs(residuals))
    return float(sizes[int(0.8 * (len(sizes) - 1))] / 1.28 or sizes.mean())


def rank_p(values: Floats, shape: Floats, inflation: float) -> float:
    """Test, one-sided, whether the ranks follow `shape`. For a step, this is the rank-sum test.

    `inflation` is the factor by which dependence between neighbours widens a mean's variance.
    """
    n, centred = len(values), shape - shape.mean()
    variance = n * (n + 1) / 12 * float(centred @ centred) * inflation
    return float(special.ndtr(-abs(float(ranks(values) @ centred)) / math.sqrt(variance)))


def step_p(values: Floats, cut: int, nearby_noise: Floats, inflation: float) -> float:
    """Return the one-sided p-value of a step at `cut`, by the better of two tests.

    Ranks see a small step once it has lasted. A streak sees a large one after a few points.
    `nearby_noise` holds residuals from outside `values`, the nearest first.
    """
    lasting = rank_p(values, (np.arange(len(values)) >= cut).astype(float), inflation)
    short, long = sorted((values[cut:], values[:cut]), key=len)
    if len(short) > _LONGEST_STREAK:
        return lasting
    level = median(long)
    side = math.copysign(1, median(short) - level)
    borrowed = nearby_noise[: max(0, _REFERENCE - len(long))]
    noise = side * np.concatenate([long - level, borrowed])
    # Borrowed residuals know nothing of the error in this level.
    doubt = 2 * spread(noise) / math.sqrt(len(long)) * len(borrowed) / len(noise)
    streak = _streak_p(np.sort(side * (short - level)) - doubt, noise)
    return min(lasting, float(streak ** (1 / math.sqrt(inflation))))


def _streak_p(streak: Floats, noise: Floats) -> float:
    """Return the chance that noise alone puts a sorted streak, or three quarters of it, this high.

    The share of noise above a height has a beta posterior. With a prior count of 1 this is the
    exact precedence test, which could confirm no streak of three before 50 points are in. So the
    count shrinks, to a floor, where a whole streak is far out by the ordinary standard deviation.
    """
    k, n = len(streak), len(noise)
    sd, height = float(noise.std(ddof=1)), float(streak[:2].mean() - noise.mean())
    normal_tail = float(special.stdtr(n - 1, -height / sd)) if sd else float(height <= 0)
    prior = min(1.0, max(_LEAST_PRIOR / (k - SHORTEST + 1) ** 2, _NORMAL_DISTRUST * normal_tail))
    beyond = int(np.count_nonzero(noise > 2 * streak[-1] - streak[0] + 2 * spread(noise)))
    chances = []
    for misses in {0, k // 4}:
        above = int(np.count_nonzero(noise >= streak[misses]))
        # Stalls far beyond a tight streak do not explain it, so they count as one.
        a = above + 1 if misses else above - max(beyond - 1, 0) + prior
        b = max(n - above, 1)
        low = np.arange(misses + 1)
        terms = special.betaln(a + k - low, b + low) - special.betaln(a, b)
        chances.append(float(special.binom(k, low) @ np.exp(terms)))
    return min(chances)


def height_p(before: Floats, after: Floats, inflation: float) -> float:
    """Return Student's one-sided p-value, for two stretches that stand clear of each other.

    Unlike a test of ranks, it can be sure of a tall step that has few points before it. Stalls
    come in threes more often than normal noise does, so the degrees of freedom grow only with the
    new level's points. That keeps the tails heavy however long the old level lasted.
    """
    side = math.copysign(1, median(after) - median(before))
    # Once the new level has lasted, a stall on either side is no reason for doubt.
    share = _WILD_SHARE * (len(after) > 2 * SHORTEST)
    low, low_squares = _trimmed(side * before, share)
    high, high_squares = _trimmed(side * after, share)
    if (gap := float(high[0] - low[-1])) <= 0:
        return 1.0
    m, k = len(low), len(high)
    variance = (low_squares + high_squares) / (m + k - 2)
    if 2 * (len(np.unique(low)) + len(np.unique(high))) <= m + k:
        variance += gap**2 / 12  # Equal values may be a coarse clock's, and the gap one tick.
    error = math.sqrt(variance * (1 / m + 1 / k) * inflation)
    t = float(high.mean() - low.mean()) / error if error else 0.0
    return float(special.stdtr(k + min(m - 2, 2), -t))


def _trimmed(values: Floats, share: float) -> tuple[Floats, float]:
    """Return the sorted values without their ends, and Yuen's sum of squares for these."""
    n, cut = len(values), int(share * len(values) + 0.5)
    kept = np.sort(values)[cut : n - cut]
    return kept, float(np.clip(values, kept[0], kept[-1]).var()) * n


def ends_high(values: Floats, least: float) -> bool:
    """Do the last points stand clear above the rest, by over `least`? This is a hint, no test."""
    n = len(values)
    if n <= SHORTEST:
        return False
    cuts = np.arange(SHORTEST, n)
    rise = -np.cumsum(ranks(values) - ranks(values).mean())[cuts - 1] / np.sqrt(cuts * (n - cuts))
    for cut in {*cuts[-SHORTEST:], cuts[np.argmax(rise)]}:
        old, new = np.sort(values[:cut]), np.sort(values[cut:])
        # One or two points must top all the others. A longer streak may overlap with stalls.
        if new[len(new) // 4] > old[-1 - (len(new) >= SHORTEST) * ((cut + 6) // 10)]:
            noise = spread(old - median(old))
            far = _FAR_ALONE if len(new) == 1 else _FAR_TOGETHER
            if median(new) - median(old) > max(least, far * noise):
                return True
    return False


def _place_scores(values: Floats, cut: int) -> Floats:
    """Return, for each index, the log likelihood that it is the first changed one."""
    before, after = values - median(values[:cut]), values - median(values[cut:])
    noise = np.sort(np.concatenate([before[:cut], after[cut:]]))
    count = min(len(noise), _KERNELS)
    centres = noise[((np.arange(count) + 0.5) * len(noise) / count).astype(int)]
    width = _BANDWIDTH * (median(np.abs(noise)) or spread(noise)) / count**0.2
    width = max(width, 1e-9 * float(np.ptp(values))) or 1.0

    def log_density(residuals: Floats) -> Floats:
        # Student kernels, whose tails keep one outlier from deciding.
        closeness = 1 / (3 + ((residuals[:, None] - centres) / width) ** 2)
        return np.asarray(np.log((closeness * closeness).sum(axis=1)), dtype=float)

    return np.concatenate([[0.0], np.cumsum(log_density(before) - log_density(after))])


def best_place(values: Floats, cut: int) -> int:
    """Return where the step near `cut` fits best."""
    return SHORTEST + int(np.argmax(_place_scores(values, cut)[SHORTEST:-SHORTEST]))


def place_interval(values: Floats, cut: int, level: float) -> tuple[int, int]:
    """Return the earliest and the latest index that may be the first changed one."""
    return likely_places(_place_scores(values, cut)[1:-1], cut, level)


def likely_places(score: Floats, cut: int, level: float) -> tuple[int, int]:
    """Do the same from the log likelihood of each index, starting with the index 1."""
    share = np.cumsum(np.exp(score - score.max()))
    # A quarter of each tail, because the two levels are estimates too.
    tail = tail_area(level) / 4
    first, last = 1 + np.searchsorted(share / share[-1], [tail, 1 - tail])
    return min(int(first), cut), max(int(last), cut)


def step_size(before: Floats, after: Floats, level: float, inflation: float) -> Estimate:
    """Give Hodges and Lehmann's shift, with the interval that inverts the rank test."""
    before, after = before[-_MOST_COMPARED:], after[:_MOST_COMPARED]
    differences = np.sort((after[:, None] - before).ravel())
    pairs = len(differences)
    deviation = math.sqrt(pairs * (len(before) + len(after) + 1) / 12 * inflation)
    rank = max(0, int(pairs / 2 - critical_value(tail_area(level)) * deviation) - 1)
    low, high = float(differences[rank]), float(differences[-1 - rank])
    return Estimate(median(differences), low, high, level, "Hodges-Lehmann")
