"""The rest of a described sample: its summaries, outliers, checks and charts."""

from collections.abc import Iterator

from harness.commands.describe.description import Description
from harness.commands.describe.words import figure, name_of
from harness.report.charts import distribution
from harness.report.charts.model import Axis, Chart, Series
from harness.report.document import Block, Section, Table, Text
from harness.stats.classical.summaries import SUMMARIES, lorenz_curve
from harness.stats.estimate import Check, Floats
from harness.units import format_percent

_FAIRNESS = ("jain_index", "lorenz_gap", "gini")
_NAMED_OUTLIERS = 10


def digest(sample: Description) -> Iterator[Block]:
    """What `sections` holds, in a few lines."""
    if sample.successes is not None or sample.min is None or sample.max is None or not sample.sd:
        return
    ends = " to ".join(figure(sample, "min", end) for end in (sample.min, sample.max))
    facts = [f"Range {ends}"] + [
        f"{name_of(name)} {figure(sample, name, value)}"
        for name in ("cov", *_FAIRNESS)
        if (value := getattr(sample, name)) is not None
    ]
    text = ", ".join(facts) + "."
    if outliers := sample.outliers:
        moved = ", ".join(
            f"the {name_of(name)} is {figure(sample, name, value)}"
            for name in ("mean", "median", "sd")
            if (value := outliers.without[name]) is not None
        )
        count, them = (f"{outliers.count:,} outliers", "them")
        if outliers.count == 1:
            count, them = "1 outlier", "it"
        text += f" {count}, kept; without {them} {moved}."
    failed = ", ".join(sample.failed_checks)
    verdict = f"Failed checks: {failed}." if failed else "No check failed."
    yield Text(f"{text} {verdict} -v shows more.")


def sections(sample: Description) -> Iterator[Block]:
    if sample.checks:
        rows = [_check_row(check) for check in sample.checks]
        yield Section("Checks", [Table(["", "", "statistic", "p", "method"], rows, "llrrl")])
    if len(sample.values) and sample.successes is None:
        yield Section("Summaries", list(_summaries(sample)))


def charts(sample: Description) -> Iterator[Chart]:
    if len(sample.values) and sample.successes is None:
        named = {sample.variant: sample.values}
        yield distribution.histogram_chart(named, sample.unit)
        yield distribution.ecdf_chart(named, sample.unit)
        yield distribution.time_order_chart(named, sample.unit)
        yield distribution.qq_chart(sample.values, sample.unit, "Normal QQ plot")
        if sample.gini is not None:
            yield _lorenz_chart(sample.values)


def _check_row(check: Check) -> list[str | Text]:
    outcome = Text("passed", "good") if check.passed else Text("failed", "bad")
    if check.statistic is None:
        outcome = Text("untested", "muted")
    numbers = ("" if value is None else f"{value:.3g}" for value in (check.statistic, check.p))
    return [check.name, outcome, *numbers, check.method]


def _summaries(sample: Description) -> Iterator[Block]:
    outliers, rows = sample.outliers, []
    for name in ("min", "median", "max", *SUMMARIES):
        if (value := getattr(sample, name)) is None:
            continue
        row = [name_of(name), figure(sample, name, value)]
        if outliers and (without := outliers.without[name]) is not None:
            moved = format_percent((without - value) / abs(value), signed=True) if value else ""
            row += [figure(sample, name, without), moved]
        rows.append(row)
    header = ["", "all values", "without outliers", "moves"] if outliers else []
    yield Table(header, rows, "lrrr" if outliers else "lr")
    if outliers:
        named = ", ".join(
            f"{figure(sample, 'max', value)} (no. {position + 1:,})"
            for position, value in zip(
                outliers.positions, outliers.values[:_NAMED_OUTLIERS], strict=False
            )
        )
        rest = outliers.count - _NAMED_OUTLIERS
        yield Text(f"Outliers, all kept: {named}{f' and {rest:,} more' if rest > 0 else ''}.")
    if sample.box_cox_power is not None:
        yield Text(f"The Box-Cox power that comes nearest to normal is {sample.box_cox_power:g}.")


def _lorenz_chart(values: Floats) -> Chart:
    curve = lorenz_curve(values)
    kept = distribution.thinned(len(curve))
    return Chart(
        "Lorenz curve",
        "The diagonal is equal shares. The widest gap below it is the Lorenz gap.",
        Axis("share of values, smallest first", "%", limits=(0, 1)),
        Axis("share of the total", "%", limits=(0, 1)),
        [
            Series("line", [0.0, 1.0], [0.0, 1.0], "muted"),
            Series("line", (kept / len(values)).tolist(), curve[kept].tolist()),
        ],
    )
