"""Whether the hosts of a cluster tell the same story."""

from collections import defaultdict

import numpy as np

from harness.analysis.runs import Track
from harness.model import Caveat
from harness.stats.quantiles import difference_of, quantile_interval
from harness.units import format_percent

_ALPHA = 0.05


def disagreement(baseline: Track, candidate: Track, margin: float) -> list[Caveat]:
    """Hosts whose median change is off the others' by more than chance and the margin."""
    changes = defaultdict(list)
    for index in baseline.keys() & candidate.keys():
        (old_run, old), (new_run, new) = baseline[index], candidate[index]
        if old_run.host and old_run.host == new_run.host and old > 0:
            changes[old_run.host].append(new / old - 1)
    caveats = []
    for host in sorted(changes) if len(changes) > 1 else ():
        rest = [change for other, found in changes.items() if other != host for change in found]
        here, elsewhere = (
            quantile_interval(np.array(values), 0.5, 1 - _ALPHA / len(changes))
            for values in (changes[host], rest)
        )
        gap = difference_of(elsewhere, here)
        if not gap.holds(0) and abs(gap.estimate) > margin:
            message = (
                f"Host {host} measured {format_percent(here.estimate, signed=True)}, the others"
                f" {format_percent(elsewhere.estimate, signed=True)}: the change depends on the"
                " machine."
            )
            caveats.append(Caveat("host", message))
    return caveats[:1] if len(changes) == 2 else caveats
