"""The report of `history` shows the regressions, then every change, then every series."""

import shlex
from collections.abc import Iterator, Sequence

from harness.commands.history import words
from harness.commands.history.changes import ChangePoint, Trend
from harness.commands.history.chart import chart
from harness.commands.history.culprits import can_bisect, command_for
from harness.commands.history.outages import Outage
from harness.commands.history.suite import ENOUGH_NIGHTS, WORSE_FROM_START, Criteria, Suite
from harness.names import some
from harness.report.document import Block, Code, Document, Section, Table, Text
from harness.report.phrases import plural
from harness.stats.change_points.shifts import SHORTEST
from harness.units import format_percent, format_setting

# Without -v, these keep the report short enough to read in a CI log.
_MOST_EXPLAINED = 3
_MOST_ROWS = 15
_MOST_CAVEATS = 10
_MOST_CHARTS = 60  # More would make the HTML page slow to open.


def page(suite: Suite, command: Sequence[str], can_accept: bool, detailed: bool) -> Document:
    regressions = suite.having("regression")
    blocks: list[Block] = []
    for series, point in regressions[:_MOST_EXPLAINED]:
        blocks += _explained(series, point, suite.settings, command)
    blocks += [
        Text(f"{s.name}: {p.finding}") for s, p in regressions[_MOST_EXPLAINED:] if p.finding
    ]
    if (regressions or suite.open_outages) and can_accept:
        blocks.append(Text("If this is meant, accept it (--only NAME for one):"))
        blocks.append(Code(shlex.join([*command, "--accept"])))
    shown = suite.caveats if detailed else suite.caveats[:_MOST_CAVEATS]
    blocks += [Text(caveat.message, "unsure") for caveat in shown]
    blocks += _more(len(suite.caveats) - len(shown), "notes")
    if suite.outages:
        blocks.append(Section("Not measured", list(_outages(suite.outages, detailed))))
    ordered = ranked(suite)
    if changes := [pair for status in words.TONES for pair in suite.having(status)]:
        blocks.append(Section("Changes", list(_changes(changes, len(ordered) > 1, detailed))))
    blocks.append(Section("Trends", list(_trends(ordered, detailed))))
    if detailed:
        blocks += map(chart, ordered[:_MOST_CHARTS])
        if len(ordered) > _MOST_CHARTS:
            left = f"{len(ordered) - _MOST_CHARTS:,} calmer series have no plot; see --only."
            blocks.append(Text(left, "muted"))
    return Document("History", headline(suite), blocks)


def ranked(suite: Suite) -> list[Trend]:
    """Return the series, the most urgent first."""
    out = {outage.name for outage in suite.open_outages}
    return sorted(
        suite.series, key=lambda series: (0, 0) if series.name in out else _urgency(series)
    )


def headline(suite: Suite) -> Text:
    outages = suite.open_outages
    if regressions := suite.having("regression"):
        count = f"{len(regressions)} regressions. The largest" if regressions[1:] else "Regression"
        also = f" {len(outages)} series failed or stopped." if outages else ""
        return Text(f"{count}: {words.sentence(*regressions[0])}{also}", "bad")
    if outages:
        count = f"{len(outages)} series failed or stopped. " if outages[1:] else ""
        return Text(count + words.outage(outages[0]), "bad")
    doubtful = [series.name for series, _ in suite.having("unconfirmed")]
    doubtful += [series.name for series in suite.series if series.ends_worse]
    if names := list(dict.fromkeys(doubtful)):
        look = "look" if names[1:] else "looks"
        return Text(f"Not confirmed yet: {some(names, 3)} {look} worse than before.", "unsure")
    nights = max(series.n for series in suite.series)
    extent = f"{len(suite.series):,} series over {plural(nights, 'night')}"
    earlier = len(suite.having("earlier")) + sum(c.code == WORSE_FROM_START for c in suite.caveats)
    if earlier := earlier + sum(outage.status == "earlier" for outage in suite.outages):
        stand = "earlier ones still stand" if earlier > 1 else "earlier one still stands"
        return Text(f"No new regression in {extent}; {earlier} {stand}.", "unsure")
    excused = [*suite.having("drift"), *suite.having("host")]
    if names := list(
        {s.name: 0 for s, p in excused if p.is_worse(s.better) and p.size >= s.margin}
    ):
        doubt = f"the machine may be why {some(names, 3)} got worse"
        return Text(f"No sure regression in {extent}; {doubt}.", "unsure")
    if nights < ENOUGH_NIGHTS and any(
        s.n < SHORTEST or s.line.errors() is None for s in suite.series
    ):
        return Text(f"Too early to tell: {extent}.", "unsure")
    return Text(f"No open regression in {extent}.", "good")


def _explained(
    series: Trend, point: ChangePoint, criteria: Criteria, command: Sequence[str]
) -> Iterator[Block]:
    before, after = (words.level(series, value) for value in (point.before, point.after))
    text = f"{series.name} went from {before} to {after}"
    if point.change:
        text += f" ({words.interval(point)}, {format_setting(criteria.confidence)} confidence)"
    if point.kind == "step" and point.earliest < point.latest:
        first, last = (words.short(series.nights[i]) for i in (point.earliest, point.latest))
        text += f", on some night from {first} to {last}"
    text += "." + " The machine changed then too." * (point.host_changed and not series.baseline)
    bisection = command_for(series, point, criteria.margin)
    if not bisection and can_bisect(series, point):  # The nights' commands were in no file.
        bisection = shlex.join([*command, "--bisect"])
    if point.finding:
        yield Text(f"{text} {point.finding}")
    elif point.good_commit and point.good_commit == point.bad_commit:
        yield Text(f"{text} The commit stayed the same, so look at the machine or the data.")
    elif bisection:
        yield Text(f"{text} To find the commit:")
        yield Code(bisection)
    else:
        yield Text(text)


def _outages(outages: Sequence[Outage], full: bool) -> Iterator[Block]:
    ordered = sorted(outages, key=lambda outage: list(words.TONES).index(outage.status))
    shown = ordered if full else ordered[:_MOST_ROWS]
    rows: list[list[str | Text]] = [
        [
            each.name,
            words.short(each.night),
            each.kind,
            Text(each.status, words.TONES[each.status]),
            words.commits(each),
            each.note or each.reason,
        ]
        for each in shown
    ]
    header = ["series", "since", "", "status", "commits", "why"]
    yield Table(header, rows, "llllll").without_empty_columns()
    yield from _more(len(ordered) - len(shown), "series")


def _changes(found: list[tuple[Trend, ChangePoint]], named: bool, full: bool) -> Iterator[Block]:
    shown = found if full else found[:_MOST_ROWS]
    if not named:
        shown = sorted(shown, key=lambda pair: pair[1].index)
    header = ["series", "night", "change", "likely range", "status", "commits"]
    rows: list[list[str | Text]] = [
        [
            series.name * named,
            words.short(point.night),
            words.size(series, point) + " creep" * (point.kind == "creep"),
            words.interval(point),
            Text(point.status, words.TONES[point.status]),
            words.commits(point),
        ]
        for series, point in shown
    ]
    yield Table(header, rows, "llrrll").without_empty_columns()
    yield from _more(len(found) - len(shown), "changes")
    for status, meaning in words.MEANINGS.items():
        if any(point.status == status for _, point in shown):
            yield Text(f"{status}: {meaning}.", "muted")
    for note in dict.fromkeys(f"{s.name}: {p.note}" for s, p in shown if p.note):
        yield Text(f"accepted, {note}", "muted")


def _trends(ranked: Sequence[Trend], detailed: bool) -> Iterator[Block]:
    shown = ranked if detailed else ranked[:_MOST_ROWS]
    rows = [
        [
            series.name,
            f"{series.n:,}",
            words.level(series, series.level),
            format_percent(series.trend, signed=True) if series.trend else "",
            "" if series.noise is None or series.n < 3 else format_percent(series.noise),
            f"{series.better} is better",
        ]
        for series in shown
    ]
    yield Table(["series", "nights", "level now", "since start", "varies by", ""], rows, "lrrrrl")
    yield from _more(len(ranked) - len(shown), "series")
    if baselines := sorted({series.baseline for series in shown if series.baseline}):
        yield Text(f"× is the ratio to {', '.join(baselines)} on the same night.", "muted")


def _more(count: int, what: str) -> list[Block]:
    return [Text(f"-v shows {count:,} more {what}.", "muted")] if count else []


def _urgency(series: Trend) -> tuple[int, float]:
    return [*words.TONES, ""].index(words.standing(series, None)[0]), -abs(series.trend or 0.0)
