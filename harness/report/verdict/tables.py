"""The tables of a verdict's report."""

import math
from collections.abc import Callable, Sequence

from harness.model import Sample
from harness.report.document import Gauge, Table, Text
from harness.report.verdict.words import (
    change_cells,
    directions,
    metric_name,
    severity,
    share,
    signed,
    span,
    standing,
    statistic_name,
    tone,
)
from harness.stats.classical.means import mean_interval, moments
from harness.stats.classical.quantiles import quantile
from harness.units import format_percent, format_quantity, format_setting, quantile_of
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Ranking

_OVERLAP = {
    "apart": "the means' own intervals are apart",
    "overlapping": "one mean lies in the other's interval: no difference is shown",
    "undecided": "the means' own intervals overlap a little, so the t-test must tell",
}


def worst_first(comparisons: Sequence[Comparison]) -> list[Comparison]:
    return sorted(comparisons, key=severity)


def labeller(comparisons: Sequence[Comparison]) -> Callable[[Comparison], str]:
    """Names each comparison by just what tells it from the others."""
    benchmarks = {each.benchmark for each in comparisons}
    one_package = len({name.rpartition("::")[0] for name in benchmarks}) == 1
    candidates = len({each.candidate for each in comparisons}) > 1
    metrics = len({each.metric.name for each in comparisons}) > 1

    def label(each: Comparison) -> str:
        name = each.benchmark.rpartition("::")[2] if one_package else each.benchmark
        parts = [
            name if len(benchmarks) > 1 else "",
            each.candidate if candidates else "",
            each.metric.name if metrics else "",
        ]
        return ", ".join(filter(None, parts)) or name or each.candidate

    return label


def gauge(each: Comparison, reach: float | None = None) -> Gauge | None:
    if not (change := each.change) or math.isinf(change.estimate):
        return None
    ends = [abs(end) for end in (change.estimate, change.low, change.high) if math.isfinite(end)]
    reach = reach or 1.1 * max(1.5 * each.margin, min(max(ends, default=0), 1e6))
    interval = change.estimate, change.low, change.high
    return Gauge(*interval, each.margin, reach, tone(each), directions(each.metric))


def overview(comparisons: Sequence[Comparison]) -> Table:
    ordered, label = worst_first(comparisons), labeller(comparisons)
    rows: list[list[str | Text | Gauge]] = [
        [
            label(each),
            *_before_and_after(each),
            *change_cells(each),
            gauge(each, 3.5 * each.margin) or "",
            Text(standing(each) + " on average" * each.mean_took_over, tone(each)),
        ]
        for each in ordered
    ]
    margins = {each.margin for each in comparisons}
    scale = f"margin ±{format_setting(min(margins))}" if len(margins) == 1 else "own margins"
    unchanged = sum(tone(each) == "plain" for each in ordered)
    return Table(
        ["", "before", "after", "change", "interval", scale, "verdict"],
        rows,
        "lrrrlll",
        fold_from=len(rows) - unchanged if unchanged else None,
        fold_title=f"{unchanged:,} unchanged"
        + " or better" * any(standing(c) != c.verdict for c in ordered),
    )


def _before_and_after(each: Comparison) -> list[str]:
    """The figures that the change is about, or for the typical run, the medians."""
    data, found = each.observations, each.evidence.sides
    if not (found and each.change):
        return ["", ""]
    if each.statistic == "rate":
        return [format_percent(side.mean.estimate) for side in found]
    by_mean = each.statistic == "mean" or each.mean_took_over
    values = [s.mean.estimate if by_mean or s.median is None else s.median for s in found]
    if (q := quantile_of(each.statistic)) and data and data.raw:
        values = [quantile(side.values, q) for side in (data.baseline, data.candidate)]
    return [format_quantity(value, each.metric.unit, 3) for value in values]


def sides(each: Comparison) -> Table | None:
    if not each.evidence.sides:
        return None
    named = list(zip((each.baseline, each.candidate), each.evidence.sides, strict=True))
    if each.statistic == "rate":
        rates = [[name, share(side.mean), f"{side.n:,}"] for name, side in named]
        return Table(["", "rate", "trials"], rates, "llr")

    def shown(value: float | None, digits: int = 4) -> str:
        return "" if value is None else format_quantity(value, each.metric.unit, digits)

    rows = [
        [
            name,
            *map(shown, (s.median, s.mean.estimate)),
            shown(s.sd, 2),
            *map(shown, (s.min, s.max)),
        ]
        for name, s in named
    ]
    return Table(
        [metric_name(each.metric), "median", "mean", "spread", "min", "max"], rows, "lrrrrr"
    )


def methods(each: Comparison) -> Table:
    """The deciding interval, and the others beside it."""
    evidence, change = each.evidence, each.change
    assert change is not None
    p = evidence.t_test.p if evidence.t_test else None
    found = [
        ("mean", evidence.mean, "" if p is None else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"),
        ("mean", evidence.bootstrap, ""),
        ("geometric mean", evidence.geometric, ""),
        ("median", evidence.median, ""),
    ]
    found = [(name, other, note) for name, other, note in found if other]
    note = next((note for _, other, note in found if other == change and note), "")
    found = [(name, other, note) for name, other, note in found if other != change]
    found.insert(0, (statistic_name(each), change, note))
    rows: list[list[str | Text | Gauge]] = [
        [
            name,
            signed(other.estimate),
            span(other, each.margin),
            Text(f"{other.method}; {note}".strip("; "), "muted"),
        ]
        for name, other, note in found
        if other
    ]
    return Table(["", "change", "interval", "method"], rows, "lrll")


def tests(each: Comparison) -> Table:
    """The textbook comparisons and every check."""
    evidence, unit = each.evidence, each.metric.unit
    rows = []
    if (test := evidence.t_test) and test.statistic is not None:
        low, middle, high = (
            format_quantity(value, unit)
            for value in (test.difference.low, test.difference.estimate, test.difference.high)
        )
        bounds = (
            f"at most {high}"
            if low == "?"
            else f"at least {low}"
            if high == "?"
            else f"{low} to {high}"
        )
        rows.append(["difference of means", f"{middle} ({bounds})"])
        rows.append(
            ["t-test", f"t {format_quantity(test.statistic)}, df {test.df:.4g}, p {test.p:.3g}"]
        )
    if evidence.rate_difference:
        rows.append(["difference of rates", share(evidence.rate_difference)])
    if evidence.overlap:
        rows.append(["overlap test", _OVERLAP[evidence.overlap]])
    if evidence.wins:
        rows.append(["pairs won", share(evidence.wins)])
    for check in evidence.checks:
        word = "holds" if check.passed else "fails"
        if check.statistic is None or (check.p is None and "independence" in check.name):
            word = "not tested"
        rows.append([check.name, word + ("" if check.p is None else f" (p {check.p:.2g})")])
    return Table([], rows, "ll")


def ranks(ranking: Ranking, deciding: Sequence[Comparison]) -> Table:
    verdicts = {
        each.candidate: Text(standing(each), tone(each))
        for each in deciding
        if (each.benchmark, each.metric) == (ranking.benchmark, ranking.metric)
    }
    rows: list[list[str | Text | Gauge]] = [
        [
            rank.variant,
            signed(rank.change.estimate) if rank.change else "baseline",
            span(rank.change) if rank.change else "",
            f"{rank.runs:,}",
            verdicts.get(rank.variant, Text("dropped", "muted") if rank.change else ""),
            Text("could be best", "good") if rank.could_be_best else "",
        ]
        for rank in ranking.ranks
    ]
    return Table([ranking.metric.name, "change", "interval", "runs", "verdict", ""], rows, "lrlrll")


def lone(samples: Sequence[Sample], confidence: float) -> Table:
    several = len({sample.variant for sample in samples}) > 1
    rows = []
    for sample in samples:
        spread, unit = moments(sample.values), sample.metric.unit
        mean = mean_interval(spread, confidence)
        doubt = format_quantity(mean.half_width, unit, 2)
        name = [sample.benchmark, sample.variant * several, sample.metric.name]
        rows.append(
            [
                ", ".join(filter(None, name)),
                format_quantity(quantile(sample.values, 0.5), unit),
                f"{format_quantity(mean.estimate, unit)} ± {doubt}",
                format_quantity(spread.sd, unit, 2),
                f"{sample.n:,}",
            ]
        )
    return Table(["", "median", "mean", "spread", "runs"], rows, "lrrrr")
