"""Tells the machine from the code in a series whose nights name their hosts.

Both functions rest on one fact: only a host that ran before and after a change can show it.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harness.stats.change_points.detection import Shift, running_median
from harness.stats.change_points.shifts import SHORTEST, group_medians, median
from harness.stats.estimate import Floats

_REACH = 7  # A level is the median of so many points on either side, as in detection.py.
_UNKNOWN = -1


def host_codes(hosts: Sequence[str | None]) -> NDArray[np.intp] | None:
    """Number the hosts. There is nothing to learn from one name, or from a new one every night."""
    places = {name: i for i, name in enumerate(dict.fromkeys(filter(None, hosts)))}
    if not 2 <= len(places) <= sum(map(bool, hosts)) / 2:
        return None
    return np.array([places.get(host or "", _UNKNOWN) for host in hosts])


def host_offsets(values: Floats, codes: NDArray[np.intp]) -> Floats:
    """Return how far each value's host lies from the commonest, for the hosts that take turns.

    A first guess comes from the jumps between neighbouring visits, which no step disturbs much.
    """
    edges = [0, *(np.flatnonzero(np.diff(codes)) + 1), len(codes)]
    pool, offsets = _pool(codes, edges), np.zeros(len(values))
    if len(pool) < 2:
        return offsets
    visits, parts = codes[edges[:-1]], [values[a:b] for a, b in pairwise(edges)]
    jumps = np.array([median(b[:_REACH]) - median(a[-_REACH:]) for a, b in pairwise(parts)])
    settled = visits == pool[0]
    for code in pool[1:]:
        own, left = visits == code, jumps - np.diff(offsets[edges[:-1]])
        gaps = np.append(left[settled[:-1] & own[1:]], -left[own[:-1] & settled[1:]])
        offsets[codes == code] = median(gaps) if len(gaps) else 0.0
        settled |= own
    offsets = group_medians(values - running_median(values - offsets, _REACH), codes)
    return np.where(np.isin(codes, pool), offsets - offsets[codes == pool[0]][0], 0.0)


def _pool(codes: NDArray[np.intp], edges: list[int]) -> list[int]:
    """Return the hosts that came back, and those that stood in meanwhile, the commonest first."""
    between = np.zeros(len(codes), dtype=bool)
    for code in np.flatnonzero(np.bincount(codes[edges[:-1]] - _UNKNOWN) > 1) + _UNKNOWN:
        own = np.flatnonzero(codes == code)
        between[own[0] : own[-1] + 1] |= code != _UNKNOWN
    counts = {int(code): np.count_nonzero(codes == code) for code in np.unique(codes[between])}
    pool = (code for code, count in counts.items() if count >= SHORTEST and code != _UNKNOWN)
    return sorted(pool, key=lambda code: -counts[code])


def with_host(values: Floats, codes: NDArray[np.intp], shifts: Sequence[Shift]) -> set[Shift]:
    """Return the steps that came with a change of host, and that no one host's own nights show."""
    steps = [shift for shift in shifts if shift.kind == "step"]
    pieces = np.searchsorted([step.index for step in steps], np.arange(len(values)), side="right")

    def is_shown(step: Shift) -> bool:
        near = codes[max(step.earliest - 1, 0) : step.latest + SHORTEST]
        if _UNKNOWN in near or len(set(near)) == 1:
            return True
        rise = weight = 0.0
        for code in np.unique(codes):
            own = np.flatnonzero(codes == code)
            old, new = own[own < step.earliest], own[own >= step.latest]
            if len(old) and len(new):  # Each side has the nearest piece in which this host ran.
                old, new = old[pieces[old] == pieces[old[-1]]], new[pieces[new] == pieces[new[0]]]
                weight += (share := 1 / (1 / len(old) + 1 / len(new)))
                rise += share * (median(values[new]) - median(values[old]))
        return rise / step.size.estimate > weight / 2

    return {step for step in steps if not is_shown(step)}
