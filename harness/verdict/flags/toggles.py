"""What the model says of toggles: which to follow up, and which to turn on."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from harness.stats.factorial.regression import Fit
from harness.verdict.flags.advice import excludes_zero
from harness.verdict.flags.effects import Model, Pair

ON, OFF = "on", "off"
# Standard errors. That is enough to act on, as fresh runs then put the whole set to the test.
_LIKELY = 2.0
_MOST_TRIED_TOGETHER = 12  # Flags, whose 4,096 combinations take a moment.


def inert_flags(sets: Sequence[tuple[Collection[str], str]], flags: Sequence[str]) -> list[str]:
    """Those that never change the program. `sets` has the flags that were on, and the program.

    A flag that matters only beside another looks inert in a single pair of twins. So most sets
    must have a twin, and the flags that are left must account for every difference.
    """
    twins = defaultdict(list)
    for on, program in sets:
        twins[program].append(on)
    if 2 * len(twins) > len(sets):
        return []
    live = [f for f in flags if all(len({f in on for on in each}) == 1 for each in twins.values())]

    def unexplained(by: Sequence[str]) -> int:
        alike = defaultdict(list)
        for on, program in sets:
            alike[tuple(flag in on for flag in by)].append(program)
        return sum(a != b for each in alike.values() for a, b in combinations(each, 2))

    def split(by: Sequence[str]) -> int:
        return len({(program, *(flag in on for flag in by)) for on, program in sets})

    while unexplained(live):
        # One that matters parts different programs, and leaves more twins together than chance.
        rest = (flag for flag in flags if flag not in live)
        live.append(min(rest, key=lambda f: (unexplained([*live, f]), split([*live, f]))))
    return [flag for flag in flags if flag not in live]


def suspects(model: Model, count: int) -> list[str]:
    """The flags that account for the most, alone or in pairs, after Hamada and Wu (1992)."""
    flags = range(len(model.terms))
    pairs = list(combinations(flags, 2))
    terms: list[tuple[int, ...]] = [*((at,) for at in flags), *pairs]
    candidates, columns = np.hstack([model.mains, model.products(pairs)]), model.intercepts
    found: dict[int, None] = {}
    for _ in range(2 * count):
        # Pairs far outnumber flags, so by chance alone one of them would always be the best.
        odds = [len(term) + (len(term) > 1 and not found.keys() & term) for term in terms]
        best = int((Fit(columns, model.losses, model.errors).gains(candidates) / odds).argmax())
        columns = np.column_stack([columns, candidates[:, best]])
        found |= dict.fromkeys(terms[best])
        if len(found) >= count:
            break
    return [model.terms[at][0] for at in found]


def best_set(model: Model, margin: float, allowed: Collection[str]) -> set[str]:
    """The best set by the model, without any flag whose part in it could well be chance."""
    flags = [flag for flag, _ in model.terms]
    active = {at for pair in model.pairs for at in pair}
    for at, effect in enumerate(model.effects()):
        own = model.fit.coefficient(at)
        if excludes_zero(effect.change) or (abs(own.estimate) > margin and abs(own.t) > _LIKELY):
            active.add(at)
    pairs = _with_likely_pairs(model, sorted(active))
    fit, usable = model.fit_with(pairs), {at for at in active if flags[at] in allowed}

    def weights(on: Collection[int]) -> np.ndarray:
        return model.weights({f: ON if at in on else OFF for at, f in enumerate(flags)}, pairs)

    linked = [at for at in dict.fromkeys(at for pair in pairs for at in pair) if at in usable]
    linked = linked[:_MOST_TRIED_TOGETHER]
    plain = {at for at in usable if at not in linked and fit.coefficients[at] < 0}
    choices = (
        plain | {at for at, is_on in zip(linked, switches, strict=True) if is_on}
        for switches in product((False, True), repeat=len(linked))
    )
    on = min(choices, key=lambda each: float(weights(each) @ fit.coefficients))
    while on:
        worth = {at: fit.contrast(weights(on - {at}) - weights(on)).t for at in on}
        if worth[least := min(worth, key=worth.__getitem__)] > _LIKELY:
            break
        on.remove(least)
    return {flags[at] for at in on}


def stalling(model: Model, on: Collection[str], alpha: float) -> list[str]:
    """Those of these flags whose rare slow runs cost more than their typical run gains."""
    errors, found = replace(model.errors, noise=0.0, assumed_luck=0.0), []
    for at, (flag, _) in enumerate(model.terms):
        if flag in on:
            columns = np.column_stack([model.mains[:, at], model.intercepts])
            cost = Fit(columns, model.stalls, errors).coefficient(0).interval(alpha / len(on))
            if cost.low > 0 and cost.estimate > abs(model.fit.coefficients[at]):
                found.append(flag)
    return found


def _with_likely_pairs(model: Model, active: Sequence[int]) -> list[Pair]:
    """An interaction that is too small to report may still turn a flag's gain into a loss."""
    pairs = list(model.pairs)
    while len(pairs) < len(active) and (
        rest := [pair for pair in combinations(active, 2) if pair not in pairs]
    ):
        more = [*pairs, rest[int(model.fit_with(pairs).gains(model.products(rest)).argmax())]]
        if abs(model.fit_with(more).coefficient(len(model.terms) + len(pairs)).t) <= _LIKELY:
            break
        pairs = more
    return pairs
