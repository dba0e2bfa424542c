"""A verdict from a few pairs, for a slow program whose change is far beyond its noise.

The default rule's bets cannot be won in under seven pairs. So the first looks also try a t interval
on the log ratios, with a small share of alpha. See docs/verdicts.md.
"""

from dataclasses import replace

import numpy as np

from harness.model import Verdict
from harness.verdict import intervals
from harness.verdict.judgement import Judgement
from harness.verdict.observations import Observations
from harness.verdict.typical import mean_disagrees

SHARE = 0.1  # Of alpha. At three pairs t must then pass 20, and close calls take 3% more runs.
FEWEST, MOST = 3, 13  # Pairs. With more, the bets do as well.
_CLEAR = 0.1  # The least change that is taken on a t interval's word at so few pairs.


def clear_change(
    data: Observations, alpha: float, margin: float, warm_up: float | None
) -> Judgement | None:
    """`alpha` is for all looks together, and the k-th gets 1 / (k (k + 1)) of it.

    `warm_up` is the change in the pair that was not counted, if there was one.
    """
    if not data.positive or not FEWEST <= len(data.a) <= MOST:
        return None
    look = len(data.a) - FEWEST + 1
    change = intervals.geometric_by_t(data, 1 - alpha / (look * (look + 1)))
    found = Judgement(change, margin, data.baseline.metric.better)
    least = max(_CLEAR, margin)
    if -least <= change.high and change.low <= least:
        return None
    # A loser that was always second may only be paying for the winner's runs. The first time
    # that it is not, it follows itself, since the warm-up has the first pair's order reversed.
    second = [each == (found.verdict == Verdict.WORSE) for each in data.candidate_second]
    if all(second) or mean_disagrees(np.array([data.a, data.b]), found):
        return None
    # Noise with two humps can make three pairs alike, and so can one order for them all.
    is_borne_out = warm_up is not None and warm_up * np.sign(change.estimate) > least
    if (look == 1 or not any(second)) and not is_borne_out:
        return None
    return replace(found, change=replace(change, method="t on logarithms, at a strict level"))
