"""A verdict from a few pairs, for a slow program whose change is far beyond its noise.

The default rule's bets cannot be won in under seven pairs. So the first looks also try a t interval
on the log ratios, with a small share of alpha. See docs/verdicts.md.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from harness.model import Verdict
from harness.verdict import intervals
from harness.verdict.judgement import Judgement
from harness.verdict.observations import Observations
from harness.verdict.typical import mean_disagrees

SHARE = 0.02  # Of alpha. At four pairs, t must then pass 16.
FEWEST, MOST = 4, 13  # Pairs. Fewer cannot show noise with two humps, and with more the bets do.
_CLEAR = 0.1  # The least change that is taken on a t interval's word at so few pairs.


def clear_change(data: Observations, alpha: float, margin: float) -> Judgement | None:
    """`alpha` is for all looks together, and the k-th gets 1 / (k (k + 1)) of it."""
    if not data.positive or not FEWEST <= len(data.a) <= MOST:
        return None
    look = len(data.a) - FEWEST + 1
    change = intervals.geometric_by_t(data, 1 - alpha / (look * (look + 1)))
    found = Judgement(change, margin, data.baseline.metric.better)
    least = max(_CLEAR, margin)
    if -least <= change.high and change.low <= least:
        return None
    # Unless the loser has once followed itself, it may only be paying for the winner's runs.
    loser_second = [each == (found.verdict == Verdict.WORSE) for each in data.candidate_second]
    followed_itself = any(last and not then for last, then in pairwise(loser_second))
    if not followed_itself or mean_disagrees(np.array([data.a, data.b]), found):
        return None
    return replace(found, change=replace(change, method="t on logarithms, at a strict level"))
