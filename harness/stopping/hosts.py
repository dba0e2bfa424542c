"""Whether the hosts of a cluster tell the same story."""

from collections import defaultdict

import numpy as np

from harness.model import Caveat
from harness.stats.classical.quantiles import difference_of, quantile_interval
from harness.tracks import Track
from harness.units import format_percent

_ALPHA = 0.05  # The usual level. This test only adds a note.


def disagreement(baseline: Track, candidate: Track, margin: float) -> list[Caveat]:
    """Hosts whose median change is off the middle host's by more than chance and the margin."""
    changes = defaultdict(list)
    for index in baseline.keys() & candidate.keys():
        (old_run, old), (new_run, new) = baseline[index], candidate[index]
        if old_run.host and old_run.host == new_run.host and old > 0:
            changes[old_run.host].append(new / old - 1)
    medians = {
        host: quantile_interval(np.array(values), 0.5, 1 - _ALPHA / len(changes))
        for host, values in changes.items()
    }
    ordered = sorted(medians, key=lambda host: medians[host].estimate)
    caveats = []
    for host in ordered:
        middle = ordered[(len(ordered) - 1) // 2]
        gap = difference_of(medians[middle], medians[host])
        if not gap.holds(0) and abs(gap.estimate) > margin:
            here, there = (format_percent(medians[h].estimate, signed=True) for h in (host, middle))
            message = f"Host {host} measured {here}, and {middle} {there}."
            caveats.append(Caveat("host", f"{message} The change depends on the machine."))
    return caveats
