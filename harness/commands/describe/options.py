"""These options of `describe` are the keywords of its Python call too."""

from functools import partial
from typing import Any

from harness.commands.shared import sample_options
from harness.names import listed, one_of
from harness.settings import SETTINGS, Setting
from harness.units import parse_count, parse_statistic

# Each word that `--method` takes picks the intervals whose method has this name.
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
_MAX_REPLICATES = 1_000_000  # More would take minutes, and move no printed digit.


def _statistics(value: Any) -> tuple[str, ...]:
    from harness.stats.classical.summaries import SUMMARIES  # `--help` must not wait for NumPy.

    names = (parse_statistic(each, [*SUMMARIES, "median"]) for each in listed(value))
    return tuple("median" if name == "p50" else name for name in names)


FIGURES = {
    "n": Setting(partial(sample_options.large_count, least=2), "how many values there were"),
    **sample_options.FIGURES,
}
INTERVALS = sample_options.LEVEL | {
    "statistic": Setting(
        _statistics,
        "lead with mean, median, a quantile like p99, sd, cov, geometric-mean, harmonic-mean, "
        "gini, lorenz-gap or jain-index; may be repeated",
        "NAME",
        flags=("--quantile",),
        many=True,
    ),
    "method": Setting(
        lambda word: METHODS.get(one_of(word, ["auto", *METHODS], "method")),
        "show t, z, order, bca or percentile; for the next value normal, log or box-cox; "
        "for a proportion wilson, exact or normal",
    ),
    "replicates": Setting(
        partial(parse_count, least=1, most=_MAX_REPLICATES), "bootstrap replicates (1999)", "N"
    ),
    "seed": SETTINGS["seed"]._replace(help="the bootstrap's seed (0)"),
}
