"""Several reports use these phrases for counts, rates and intervals."""

from collections.abc import Callable

from harness.stats.estimate import Estimate


def plural(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(fraction: float, digits: int = 3) -> str:
    """Keep significant digits and not decimals, since a loss rate may be one in a million."""
    return f"{float(f'{100 * fraction:.{digits}g}'):g}%"


def points(fraction: float) -> str:
    number = percent(fraction).removesuffix("%")
    return f"{number} percentage point{'' if number == '1' else 's'}"


def with_interval(found: Estimate | None, show: Callable[[float], str] = percent) -> str:
    """Write an estimate like "23.5% (18.2% to 29.8%)", or nothing if there is none."""
    return f"{show(found.estimate)} ({show(found.low)} to {show(found.high)})" if found else ""
