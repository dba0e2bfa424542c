"""Builds the later parts of a sample's report: its summaries, outliers, checks and charts."""

from collections.abc import Iterator, Mapping, Sequence

from harness.commands.describe.description import Description
from harness.commands.describe.words import figure, name_of
from harness.report.charts import distribution
from harness.report.charts.model import DIAGONAL, Axis, Chart, Series
from harness.report.document import Block, Section, Table, Text
from harness.report.phrases import plural
from harness.stats.classical.checks import evenly_spaced
from harness.stats.classical.summaries import SUMMARIES, lorenz_curve
from harness.stats.estimate import Check, Floats
from harness.units import format_percent

_INEQUALITY = ("cov", "jain_index", "lorenz_gap", "gini")
_NAMED_OUTLIERS = 10  # The rest are only counted, so that the sentence stays readable.


def digest(sample: Description) -> Iterator[Block]:
    """Say in a few lines what `sections` shows in full."""
    if sample.successes is not None or sample.min is None or sample.max is None or not sample.sd:
        return
    low, high = (figure(sample, "min", end) for end in (sample.min, sample.max))
    text = f"The values run from {low} to {high}."
    if outliers := sample.outliers:
        moved = _listed(sample, outliers.without, ("mean", "median", "sd"))
        text += f" All are counted; without {plural(outliers.count, 'far-off value')}: {moved}."
    if indices := _listed(sample, vars(sample), _INEQUALITY):
        text += f" Measures of how unequal they are: {indices}."
    yield Text(f"{text} -v shows the methods and checks.")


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


def _listed(sample: Description, figures: Mapping[str, float | None], names: Sequence[str]) -> str:
    known = ((name, value) for name in names if (value := figures[name]) is not None)
    return ", ".join(f"{name_of(name)} {figure(sample, name, value)}" for name, value in known)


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
        first = zip(outliers.positions, outliers.values[:_NAMED_OUTLIERS], strict=False)
        named = ", ".join(f"{figure(sample, 'max', x)} (no. {at + 1:,})" for at, x in first)
        rest = outliers.count - _NAMED_OUTLIERS
        yield Text(f"Outliers, all kept: {named}{f' and {rest:,} more' if rest > 0 else ''}.")
    if sample.box_cox_power is not None:
        yield Text(f"The Box-Cox power that comes nearest to normal is {sample.box_cox_power:g}.")


def _lorenz_chart(values: Floats) -> Chart:
    curve = lorenz_curve(values)
    kept = evenly_spaced(len(curve), distribution.MAX_POINTS)
    return Chart(
        "Lorenz curve",
        "The diagonal is equal shares. The widest gap below it is the Lorenz gap.",
        Axis("share of values, smallest first", "%", limits=(0, 1)),
        Axis("share of the total", "%", limits=(0, 1)),
        [DIAGONAL, Series("line", (kept / len(values)).tolist(), curve[kept].tolist())],
    )
