"""Which functions' own costs have changed by more than the profiles' noise.

Each function gets a paired t-test on its cost in the runs, with Bonferroni's correction. A machine
whose speed drifts moves all costs at once, and so hides a change in a large function. Its share of
a run is free of that. So where the verdict has shown that the total rose, a function whose share
rose is blamed too, since its cost must then have risen. The same goes for a fall.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.profiles.matching import Costs
from harness.profiles.model import COUNTED, Function
from harness.stats.classical.means import critical_value
from harness.stats.estimate import Floats

_ALPHA = 0.005  # For each of the two tests, and for all functions together.
# Standard errors. Counts have only two pairs, for which t would ask for thousands.
_ENOUGH_FOR_COUNTS = 20.0
_TAKEN_OVER = 1 / 3  # Of a function's cost. Where as much has left another, the code has moved.

Status = Literal["", "new", "removed"]


@dataclass(frozen=True)
class FunctionChange:
    """The costs are a function's own, without its callees', and are means over the runs."""

    function: Function
    baseline: float
    candidate: float
    noise: float  # A smaller change could be chance, or drift.
    changed: bool
    status: Status = ""
    includes: tuple[str, ...] = ()  # Functions that the other side has inlined here, or renamed.
    caller: str = ""  # For code from elsewhere: the project's function that mostly calls it.

    @property
    def change(self) -> float:
        return self.candidate - self.baseline


def changes(costs: Costs, unit: str, least_share: float, direction: int) -> list[FunctionChange]:
    """Returns one change for each row of `costs`, in which it first merges code that has moved.

    A change under `least_share` of the whole is too small to name. `direction` is the sign of the
    total's change, or 0 where that is not known.
    """
    least = least_share * max(side.sum(axis=0).mean() for side in (costs.old, costs.new))
    includes = _merge_moved(costs, unit, least)
    by_cost, by_share, noise = _tests(costs, unit, least)
    old, new = costs.old.mean(axis=1), costs.new.mean(axis=1)
    signs = np.sign(new - old) * (abs(new - old) >= least)
    changed = (signs != 0) & ((by_cost == signs) | ((by_share == signs) & (signs == direction)))
    found = []
    for row, function in enumerate(costs.functions):
        is_outside = changed[row] and not function.file
        caller = costs.caller(row, lambda each: each.file) if is_outside else None
        status: Status = "new" if row in costs.added else "removed" if row in costs.removed else ""
        found.append(
            FunctionChange(
                function,
                float(old[row]),
                float(new[row]),
                float(noise[row]),
                bool(changed[row]),
                status if changed[row] else "",  # A small function is often missed by all samples.
                tuple(includes.get(row, ())),
                "" if caller is None else costs.functions[caller].name,
            )
        )
    return found


def _tests(costs: Costs, unit: str, least: float) -> tuple[Floats, Floats, Floats]:
    """The sign of each clear change in cost and in share, or else 0, and the noise of the costs."""
    pairs = costs.old.shape[1]
    large = np.maximum(costs.old.mean(axis=1), costs.new.mean(axis=1)) >= least
    t = critical_value(_ALPHA / 2 / max(int(large.sum()), 1), pairs - 1)
    t = min(t, _ENOUGH_FOR_COUNTS) if unit == COUNTED else t

    def test(differences: Floats) -> tuple[Floats, Floats]:
        mean, noise = differences.mean(axis=1), t * differences.std(axis=1, ddof=1) / pairs**0.5
        return np.sign(mean) * (abs(mean) > noise), noise

    old_shares, new_shares = (
        side / np.maximum(side.sum(axis=0), np.finfo(float).tiny) for side in (costs.old, costs.new)
    )
    by_cost, noise = test(costs.new - costs.old)
    return by_cost, test(new_shares - old_shares)[0], noise


def _merge_moved(costs: Costs, unit: str, least: float) -> dict[int, list[str]]:
    """A function that only one side has may have another name on the other, or be inlined there.

    Returns the names that each row has taken in.
    """
    by_cost, by_share, _ = _tests(costs, unit, least)
    change = (costs.new - costs.old).mean(axis=1)
    callers = {row: costs.caller(row) for row, size in enumerate(change) if abs(size) > least}
    includes: dict[int, list[str]] = {}

    def fits(row: int, other: int) -> bool:
        taken = -change[other] / change[row]
        if np.sign(change[other]) not in (by_cost[other], by_share[other]) or taken < _TAKEN_OVER:
            return False
        is_renamed = row in costs.removed and other in costs.added
        # After a tail call, the true caller is gone from the stack, and seems to be a sibling.
        is_sibling = callers[other] == callers[row] and (is_renamed or abs(taken - 1) < _TAKEN_OVER)
        return other == callers[row] or is_sibling

    for row in sorted(callers, key=lambda row: (row in costs.added, -abs(change[row]))):
        if row in costs.added or row in costs.removed:
            homes = [other for other in callers if change[other] and fits(row, other)]
            if homes:
                home = min(homes, key=lambda other: abs(change[other] + change[row]))
                costs.merge(row, home)
                change[home], change[row] = change[home] + change[row], 0
                includes.setdefault(home, []).append(costs.functions[row].name)
    return includes
