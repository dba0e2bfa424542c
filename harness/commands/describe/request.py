"""What `describe` is asked for, and the intervals that it answers with."""

import re
from dataclasses import dataclass

from harness.errors import UsageError, did_you_mean
from harness.stats.classical import bootstrap
from harness.stats.classical.summaries import SUMMARIES
from harness.stats.estimate import Estimate, Sides

NEXT = "next_value"  # In the place of a statistic, it marks a prediction interval.
# What `--method` takes, and the intervals that each word picks.
METHODS = {
    "t": "t",
    "z": "z",
    "order": "order statistics",
    "bootstrap": "BCa bootstrap",
    "bca": "BCa bootstrap",
    "percentile": "percentile bootstrap",
    "log": "normal on logarithms",
    "box-cox": "normal after Box-Cox",
    "normal": "normal",
    "wilson": "wilson",
    "exact": "exact",
}
BOOTSTRAPS = (METHODS["bca"], METHODS["percentile"])
_ALIASES = {"p50": "median", "jain": "jain_index", "geomean": "geometric_mean", "cv": "cov"}


@dataclass(frozen=True)
class Request:
    """The first of `statistics` leads; without any, the data's shape picks the lead."""

    confidence: float = 0.95
    sides: Sides = "both"
    statistics: tuple[str, ...] = ()
    method: str | None = None  # A value of METHODS, shown wherever it applies.
    replicates: int = bootstrap.REPLICATES
    seed: int = bootstrap.SEED


@dataclass(frozen=True)
class Interval(Estimate):
    """`doubt` names the assumption that failed. `needs` is the n that the asked level takes."""

    statistic: str
    reliable: bool
    doubt: str | None
    needs: int | None


def judged(
    statistic: str, estimate: Estimate, doubt: str | None = None, needs: int | None = None
) -> Interval:
    return Interval(
        **vars(estimate), statistic=statistic, reliable=doubt is None, doubt=doubt, needs=needs
    )


def statistic_named(text: str | float) -> str:
    """The one spelling of a statistic. A quantile may be typed as `p99`, `99%` or `0.99`."""
    name = re.sub(r"[- ]", "_", str(text).strip().lower())
    if match := re.fullmatch(r"(p?)(\d*\.?\d+)(%?)", name):
        percent = float(match[2]) * (1 if match[1] or match[3] else 100)
        if not 1e-4 <= percent <= 100 - 1e-4:
            raise UsageError(f"'{text}' is no quantile; write one like p99, 99% or 0.99")
        name = f"p{percent:.10g}"
    name = _ALIASES.get(name, name)
    if name not in SUMMARIES and name != "median" and not match:
        hint = did_you_mean(name, [*SUMMARIES, "median", "p95"])
        raise UsageError(f"unknown statistic '{text}'; {hint}")
    return name


def quantile_of(statistic: str) -> float | None:
    if statistic == "median":
        return 0.5
    return float(statistic[1:]) / 100 if re.fullmatch(r"p[\d.]+", statistic) else None
