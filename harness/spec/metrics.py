"""A declared metric's unit and good direction."""

import re

from harness.errors import did_you_mean
from harness.model import BUILT_IN_METRICS, Direction, Metric
from harness.spec.schema import MetricSource
from harness.spec.source import SpecSource
from harness.units import BYTES, SECONDS, base_unit

_HIGHER_IS_BETTER = re.compile(
    r"throughput|bandwidth|speed|score|accuracy|(?<![a-z])(i?ops|[qrtf]ps|flops)(?![a-z])"
    r"|/s(ec)?\b|per.?s(ec(ond)?)?\b",
    re.IGNORECASE,
)
_LOWER_IS_BETTER = re.compile(r"latency|time|duration|elapsed|took|error|cost", re.IGNORECASE)


def metric_of(name: str, declared: MetricSource, source: SpecSource) -> Metric:
    where = ("metrics", name)
    sources = sum(each is not None for each in (declared.regex, declared.json_))
    for built_in in BUILT_IN_METRICS:
        if name == built_in.name:
            if sources:
                raise source.error(where, "this name is built in; give yours another")
            return Metric(name, built_in.unit, declared.better or "lower", declared.margin)
    if sources != 1:
        hint = did_you_mean(name, (metric.name for metric in BUILT_IN_METRICS))
        raise source.error(where, f"give one of `regex` and `json`; for a built-in metric, {hint}")
    better = declared.better or _likely_direction(name, declared)
    return Metric(name, base_unit(declared.unit)[1], better, declared.margin)


def _likely_direction(name: str, declared: MetricSource) -> Direction:
    """The unit tells most, then the name, and the text around the number least."""
    if base_unit(declared.unit)[1] in (SECONDS, BYTES):
        return "lower"
    for hint in (declared.unit, name, declared.regex or declared.json_ or ""):
        if _LOWER_IS_BETTER.search(hint):
            return "lower"
        if _HIGHER_IS_BETTER.search(hint):
            return "higher"
    return "lower"
