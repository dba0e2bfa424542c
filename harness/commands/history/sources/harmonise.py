"""Settles what single nights cannot know: which variant is the baseline, and which way is good."""

import math
from dataclasses import replace

from harness.commands.history.nights import Key, Night, NightLog
from harness.direction import meant_by_option
from harness.model import Direction

_ERRORS_A_RANGE = 3.92  # A 95% interval is so many standard errors wide.


def with_baseline(log: NightLog, name: str) -> NightLog:
    """Add each night's ratios to the variant of this name, if it is one of several."""
    variants = {key.variant for night in log.nights for key in night.values}
    baseline = next((v for v in sorted(variants) if v.casefold() == name.casefold()), None)
    if baseline is None or len(variants) < 2:
        return log

    def ratios(night: Night) -> dict[Key, float]:
        olds = {key: night.values.get(key._replace(variant=baseline), 0) for key in night.values}
        return {key: night.values[key] / old for key, old in olds.items() if old > 0}

    def errors(night: Night) -> dict[Key, float]:
        pairs = {key: (key, key._replace(variant=baseline)) for key in night.ranges}
        ranges = {key: [night.ranges.get(k, (0, 0)) for k in pair] for key, pair in pairs.items()}
        return {
            key: math.hypot(*(math.log(high / low) for low, high in both)) / _ERRORS_A_RANGE
            for key, both in ranges.items()
            if all(low > 0 for low, _ in both)
        }

    nights = [replace(n, ratios=ratios(n), errors=errors(n), baseline=baseline) for n in log.nights]
    return log._replace(nights=nights)


def with_directions(log: NightLog, better: Direction | None) -> NightLog:
    """Give each series one direction: the user's, or that of the latest night that knows it."""
    keys = [key for night in log.nights for key in night.values]
    latest = {key[:4]: key for key in keys if key.directed}
    new = {key: latest.get(key[:4], key) for key in set(keys)}
    meant = meant_by_option(key.as_metric() for key in new.values())
    for old, key in new.items():
        if better and key.as_metric() in meant:
            new[old] = key._replace(better=better, directed=True)
    if all(old == key for old, key in new.items()):
        return log
    return log._replace(
        nights=[night.rekeyed(lambda key: new.get(key, key)) for night in log.nights]
    )
