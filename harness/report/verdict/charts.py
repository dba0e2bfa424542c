"""The charts of a verdict: all changes at a glance, and the evidence for each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from harness.model import Sample
from harness.report.charts import distribution
from harness.report.charts.model import Axis, Chart, Guide, Role, Series
from harness.report.charts.scales import LARGEST
from harness.report.verdict.tables import labeller, worst_first
from harness.report.verdict.words import directions, metric_name, standing, tone
from harness.stats.estimate import Estimate, Floats
from harness.units import format_setting
from harness.verdict.comparison import Comparison
from harness.verdict.observations import Observations

_LOOKS = 14
_FEWEST_TO_PLOT = 3
_LARGEST_CHANGE = 1e6


def forest(comparisons: Sequence[Comparison]) -> Iterator[Chart]:
    rows = [(each, each.change) for each in worst_first(comparisons) if each.change]
    if not rows:
        return
    label = labeller(comparisons)
    margins = [each.margin for each, _ in rows]
    series, guides, strip = [], [Guide("x", 0)], "the margin"
    if len(set(margins)) == 1:
        guides.insert(0, Guide("x", -margins[0], margins[0]))
        strip += f" of ±{format_setting(margins[0])}"
    else:
        zeros, lows = [0] * len(rows), [-margin for margin in margins]
        series.append(Series("strips", zeros, range(len(rows)), "muted", "", lows, margins))
    words = [standing(each) if each.decides else "dropped" for each, _ in rows]
    for word in dict.fromkeys(words):
        at = [index for index, each in enumerate(words) if each == word]
        changes = [rows[index][1] for index in at]
        x, low, high = zip(*((c.estimate, c.low, c.high) for c in changes), strict=True)
        series.append(Series("intervals", x, at, _role(rows[at[0]][0]), word, low, high))
    senses = {directions(each.metric) for each, _ in rows}
    axis = "change (− is {}, + is {})".format(*senses.pop()) if len(senses) == 1 else "change"
    yield Chart(
        "Changes against the margin" if len(rows) > 1 else "Change against the margin",
        "The dot is the best estimate, and the true change is very likely on its line."
        f" The grey strip is {strip}: changes within it are too small to matter.",
        Axis(axis, "%", limits=change_range([change for _, change in rows], max(margins))),
        Axis(names=[label(each) for each, _ in rows]),
        series,
        guides,
        wide=True,
    )


def evidence(each: Comparison) -> Iterator[Chart]:
    data, unit = each.observations, each.metric.unit
    if data is None or not data.raw or max(each.n) < 2:
        return
    samples = {each.baseline: data.baseline.values, each.candidate: data.candidate.values}
    value = Axis(metric_name(each.metric), unit)
    for chart in (
        distribution.ecdf_chart(samples, unit),
        distribution.histogram_chart(samples, unit),
    ):
        yield replace(chart, x=replace(chart.x, label=value.label))
    in_order = distribution.time_order_chart(samples, unit)
    yield replace(in_order, title="Runs in time order", x=_count_axis(each), y=value)
    if data.paired:
        yield _differences(each, data)
        samples = {"the differences": _in_units(data.differences, data)}
    for name, values in samples.items():
        if len(values) >= _FEWEST_TO_PLOT:
            chart = distribution.qq_chart(values, unit, f"QQ plot of {name}")
            yield replace(chart, y=Axis("difference", unit) if data.paired else value)
    if each.evidence.bootstrap:
        old, new = data.mean_replicates
        yield replace(
            distribution.qq_chart(_in_units(new - old, data), unit, "QQ plot of the bootstrap"),
            reading="The mean difference, from resampled runs. If it follows the line,"
            " the t interval can be trusted.",
            y=Axis("difference of means", unit),
        )
    yield from _narrowing(each)


def lone(sample: Sample) -> Iterator[Chart]:
    named, unit = {sample.variant: sample.values}, sample.metric.unit
    for chart in (distribution.ecdf_chart, distribution.histogram_chart):
        yield chart(named, unit)
    yield distribution.time_order_chart(named, unit)


def _in_units(differences: Floats, data: Observations) -> Floats:
    """Two finite values can differ by more than a float holds."""
    limit = LARGEST / data.scale
    return np.asarray(differences.clip(-limit, limit) * data.scale)


def _role(each: Comparison) -> Role:
    found = tone(each) if each.decides else "muted"
    return found if found != "plain" else "third" if each.needs_more else "muted"


def _count_axis(each: Comparison) -> Axis:
    return Axis(each.units_name.removesuffix("s") + " number")


def change_range(changes: Sequence[Estimate], margin: float) -> tuple[float, float]:
    """The margin and every estimate, but not an interval so long that it dwarfs them."""
    centres = [change.estimate for change in changes if math.isfinite(change.estimate)]
    ends = [end for c in changes for end in (c.low, c.high) if math.isfinite(end)]
    low, high = min([-margin, *centres]), min(max([margin, *centres]), _LARGEST_CHANGE)
    lengths = [c.half_width for c in changes if math.isfinite(c.half_width)] or [0.0]
    reach = min(2 * max(high - low, float(np.median(lengths))), _LARGEST_CHANGE)
    low, high = max(min([low, *ends]), low - reach), min(max([high, *ends]), high + reach)
    return low - 0.06 * (high - low), high + 0.06 * (high - low)


def _differences(each: Comparison, data: Observations) -> Chart:
    values, axis = _in_units(data.differences, data), Axis("difference", each.metric.unit)
    guides = [Guide("y", 0)]
    if data.positive:
        values, axis = data.b / data.a - 1, Axis("change", "%")
        guides.insert(0, Guide("y", -each.margin, each.margin))
    return replace(
        distribution.time_order_chart({"": values}, axis.unit),
        title="Paired differences",
        reading=f"Each dot is one pair. Above zero, the candidate was {directions(each.metric)[1]}."
        " A real change puts most dots on one side.",
        x=_count_axis(each),
        y=axis,
        guides=guides,
    )


def _narrowing(each: Comparison) -> Iterator[Chart]:
    final, n = each.change, max(each.n)
    if not (final and each.interval_after) or n <= _FEWEST_TO_PLOT:
        return
    counts = sorted({round(count) for count in np.geomspace(_FEWEST_TO_PLOT, n, _LOOKS)})
    found = [*map(each.interval_after, counts[:-1]), final]
    low, high = change_range([final], each.margin)
    room = (high - low) / 2
    lows, highs = [c.low for c in found], [c.high for c in found]
    yield Chart(
        "The interval as runs came in",
        "The band narrows as evidence grows. It settles the verdict by clearing zero,"
        " or by fitting in the grey margin.",
        Axis(each.units_name),
        Axis("change", "%", limits=(max(low - room, min(low, -1)), high + room)),
        [
            Series("band", counts, [], low=lows, high=highs),
            Series("points", [n], [final.estimate]),
        ],
        [Guide("y", -each.margin, each.margin), Guide("y", 0)],
        wide=True,
    )
