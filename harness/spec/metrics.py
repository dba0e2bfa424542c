"""A declared metric's unit and good direction."""

import re
from dataclasses import replace

from harness.direction import directed, good_direction, is_nameless
from harness.errors import UsageError, did_you_mean
from harness.model import BUILT_IN_METRICS, INSTRUCTIONS, Metric
from harness.spec.schema import MetricSource, Spec
from harness.spec.source import SpecSource
from harness.units import base_unit

# Escapes, classes and counts: what a regex has in place of other text.
_NOT_TEXT = re.compile(r"\\[dDSwW]|\[[^\]]*\]|\{[\d,]*\}|\.[*+]|[,;|()]")
_ENDS_AS_RATE = re.compile(r"(?:/|per[ _])\w+\W*$")
_GROUP = re.compile(r"(?<!\\)\((?:\?P<value>|(?!\?))[^()]*\)")
_PARSED = (
    "a benchmark tool repeats its work for as long as it sees fit, so its process's count says"
    " nothing; fix the number of repeats, and leave out `parse`"
)


def counter_of(spec: Spec, *, parsed: bool) -> str:
    """Where instructions come from. Empty if none are asked for, or if the program prints them."""
    declared = spec.metrics.get(INSTRUCTIONS)
    if declared and (declared.regex or declared.json_):
        return ""
    # A tool may print a figure of this name. Beside a built-in one, the built-in count is meant.
    is_beside = any(each.name in spec.decide_on for each in BUILT_IN_METRICS)
    if parsed and is_beside and INSTRUCTIONS in spec.decide_on and not declared:
        raise UsageError(f"{INSTRUCTIONS}: {_PARSED}")
    return spec.counter if INSTRUCTIONS in (*spec.metrics, *spec.decide_on) and not parsed else ""


def metric_of(name: str, declared: MetricSource, source: SpecSource, *, parsed: bool) -> Metric:
    """With `parsed`, `better` alone is enough: it is then for one of the tool's own figures."""
    where = ("metrics", name)
    sources = sum(each is not None for each in (declared.regex, declared.json_))
    for built_in in BUILT_IN_METRICS:
        if name == built_in.name:
            if sources:
                raise source.error(where, "this name is built in; give yours another")
            return Metric(name, built_in.unit, declared.better or "lower", declared.margin)
    if name == INSTRUCTIONS and not sources and not parsed:
        return Metric(name, "", declared.better or "lower", declared.margin)
    if sources != 1 and not (parsed and declared.better and not sources):
        if name == INSTRUCTIONS and not sources:
            raise source.error(where, _PARSED)
        hint = did_you_mean(name, [*(metric.name for metric in BUILT_IN_METRICS), INSTRUCTIONS])
        raise source.error(where, f"give one of `regex` and `json`; for a built-in metric, {hint}")
    metric = Metric(name, base_unit(declared.unit)[1], margin=declared.margin)
    by_name = good_direction(name, metric.unit)
    if declared.better or (by_name and metric.unit):
        return directed(metric, declared.better or by_name)
    before, after = _labels(declared)
    label = f"{before} {after}"
    by_label = None if is_nameless(label) else good_direction(f"{name} {label}", metric.unit)
    if by_label and (not by_name or is_nameless(name) or _ENDS_AS_RATE.search(before)):
        return directed(metric, by_label)
    # The unit that a run prints has the last word: `speed` may turn out to be in seconds.
    return replace(directed(metric, by_name), directed=False)


def _labels(declared: MetricSource) -> tuple[str, str]:
    """What the output calls the figure: its JSON field, or the text on both sides of its group."""
    if declared.regex is None:
        return (declared.json_ or "").replace("/", " "), ""
    before, after, *_ = *_GROUP.split(re.sub(r"\\[sbtn]", " ", declared.regex), 1), ""
    unit = re.match(r"[ *+?]*([\w/]+(?: per \w+)?)(?![\w:=])", after)
    return _NOT_TEXT.split(before)[-1], unit[1] if unit else ""
