"""The charts of a flag experiment: each flag's effect, and speed against size."""

from collections.abc import Iterator, Sequence

from harness.model import Metric, loss_sign
from harness.report.charts.model import Axis, Chart, Guide, Role, Series
from harness.report.verdict.charts import change_range
from harness.report.verdict.flags.words import effect_label
from harness.report.verdict.words import directions
from harness.stats.estimate import Estimate
from harness.units import BYTES
from harness.verdict.flags.advice import Advice
from harness.verdict.outcome import BuildCost

_MOST_BENCHMARKS = 6  # Charts of more would bury the rest of the page.


def effects(advice: Advice, margin: float) -> Iterator[Chart]:
    rows = [(effect_label(each, advice), each.change) for each in advice.effects if not each.inert]
    yield from _forest("What each flag does", rows, advice.metric, margin)


def effects_by_benchmark(advice: Advice, margin: float) -> Iterator[Chart]:
    live = [each for each in advice.effects if not each.inert]
    for at, own in enumerate(
        live[0].benchmarks if 1 < advice.benchmarks <= _MOST_BENCHMARKS and live else ()
    ):
        rows = [(effect_label(each, advice), each.benchmarks[at].change) for each in live]
        yield from _forest(f"What each flag does to {own.benchmark}", rows, advice.metric, margin)


def speed_against_size(advice: Advice, builds: Sequence[BuildCost]) -> Iterator[Chart]:
    sizes = {each.variant: each.bytes for each in builds if each.bytes is not None}
    changes = {each.variant: each.change.estimate for each in advice.sets}
    groups: list[tuple[str, Role, list[str]]] = [("baseline", "second", [advice.baseline])]
    if (chosen := advice.recommended) and chosen.variant != advice.baseline:
        changes[chosen.variant] = chosen.change.estimate
        groups.append(("recommended", "good", [chosen.variant]))
    marked = {name for *_, names in groups for name in names}
    groups.insert(0, ("other sets", "muted", [name for name in changes if name not in marked]))
    series = [
        Series("points", [sizes[n] for n in known], [changes[n] for n in known], role, title)
        for title, role, names in groups
        if (known := [name for name in names if name in sizes])
    ]
    if len(series) > 1:
        corner = "lower" if advice.metric.better == "lower" else "upper"
        yield Chart(
            "Speed against size",
            f"Each dot is one set of flags. The best on both counts are at the {corner} left.",
            Axis("size of the program", BYTES),
            Axis(_axis(advice.metric), "%"),
            series,
            [Guide("y", 0)],
            wide=True,
        )


def _axis(metric: Metric) -> str:
    return "change (− is {}, + is {})".format(*directions(metric))


def _forest(
    title: str, rows: list[tuple[str, Estimate]], metric: Metric, margin: float
) -> Iterator[Chart]:
    if not rows:
        return
    sign = loss_sign(metric.better)
    rows = sorted(rows, key=lambda row: sign * row[1].estimate)
    kinds: list[tuple[str, Role]] = [
        ("helps", "good"),
        ("no effect shown", "muted"),
        ("harms", "bad"),
    ]
    places = [1 if c.holds(0) else 2 * (sign * c.estimate > 0) for _, c in rows]
    series = []
    for place, (word, role) in enumerate(kinds):
        if at := [index for index, each in enumerate(places) if each == place]:
            changes = (rows[index][1] for index in at)
            x, low, high = zip(*((c.estimate, c.low, c.high) for c in changes), strict=True)
            series.append(Series("intervals", x, at, role, word, low, high))
    yield Chart(
        title,
        "The dot is a flag's effect, averaged over the other flags. The true effects are very"
        " likely all on their lines. The grey strip is the margin.",
        Axis(_axis(metric), "%", limits=change_range([change for _, change in rows], margin)),
        Axis(names=[name for name, _ in rows]),
        series,
        [Guide("x", -margin, margin), Guide("x", 0)],
        wide=True,
    )
