"""The report of `history`: what stands against the suite, then every change, then every series."""

import shlex
from collections.abc import Iterator, Sequence

from harness.commands.history import words
from harness.commands.history.changes import ChangePoint
from harness.commands.history.chart import chart
from harness.commands.history.trends import ENOUGH_NIGHTS, Series, Trends
from harness.names import some
from harness.report.document import Block, Code, Document, Section, Table, Text
from harness.units import format_percent, format_setting

_MOST_EXPLAINED = 3
_MOST_ROWS = 15
_MOST_CAVEATS = 10
_MOST_CHARTS = 60


def page(trends: Trends, accept_command: str | None, detailed: bool) -> Document:
    regressions = trends.having("regression")
    blocks: list[Block] = []
    for series, point in regressions[:_MOST_EXPLAINED]:
        blocks += _explained(series, point, trends.settings.confidence)
    if regressions and accept_command:
        blocks += [Text("If this is meant, accept it (--only NAME for one):"), Code(accept_command)]
    shown = trends.caveats if detailed else trends.caveats[:_MOST_CAVEATS]
    blocks += [Text(caveat.message, "unsure") for caveat in shown]
    blocks += _more(len(trends.caveats) - len(shown), "notes")
    ranked = sorted(trends.series, key=_urgency)
    if changes := list(_changes(trends, detailed)):
        blocks.append(Section("Change points", changes))
    blocks.append(Section("Trends", list(_trends(ranked, detailed))))
    if detailed:
        blocks += map(chart, ranked[:_MOST_CHARTS])
        if len(ranked) > _MOST_CHARTS:
            left = f"{len(ranked) - _MOST_CHARTS:,} calmer series have no plot; see --only."
            blocks.append(Text(left, "muted"))
    return Document("History", _headline(trends), blocks)


def _headline(trends: Trends) -> Text:
    if regressions := trends.having("regression"):
        count = f"{len(regressions)} regressions. The largest" if regressions[1:] else "Regression"
        return Text(f"{count}: {words.sentence(*regressions[0])}", "bad")
    doubtful = [series.name for series, _ in trends.having("unconfirmed")]
    doubtful += [series.name for series in trends.series if series.ends_worse]
    if names := list(dict.fromkeys(doubtful)):
        look = "look" if names[1:] else "looks"
        return Text(f"Not confirmed yet: {some(names, 3)} {look} worse than before.", "unsure")
    nights = max(series.n for series in trends.series)
    extent = f"{len(trends.series):,} series over {nights:,} night{'s' * (nights > 1)}"
    if earlier := len(trends.having("earlier")):
        stand = "earlier ones still stand" if earlier > 1 else "earlier one still stands"
        return Text(f"No new regression in {extent}; {earlier} {stand}.", "unsure")
    if nights < ENOUGH_NIGHTS:
        return Text(f"Too early to tell: {extent}.", "unsure")
    return Text(f"No open regression in {extent}.", "good")


def _explained(series: Series, point: ChangePoint, confidence: float) -> Iterator[Block]:
    before, after = (words.level(series, value) for value in (point.before, point.after))
    text = f"{series.name} went from {before} to {after}"
    if point.change:
        text += f" ({words.interval(point)}, at {format_setting(confidence)} confidence)"
    if point.kind == "step" and point.earliest < point.latest:
        first, last = (words.short(series.nights[i]) for i in (point.earliest, point.latest))
        text += f", on some night from {first} to {last}"
    text += "." + " The machine changed then too." * (point.host_changed and not series.baseline)
    good, bad = point.good_commit, point.bad_commit
    if good and good == bad:
        yield Text(f"{text} The commit stayed the same, so look at the machine or the data.")
    elif good and bad and point.kind == "step":
        ends = shlex.join(["--good", words.short(good), "--bad", words.short(bad)])
        yield Text(f"{text} To find the commit:")
        yield Code(f"harness bisect {ends} SPEC.yaml")
    else:
        yield Text(text)


def _changes(trends: Trends, detailed: bool) -> Iterator[Block]:
    found = [pair for status in words.TONES for pair in trends.having(status)]
    if not found:
        return
    shown = found if detailed else found[:_MOST_ROWS]
    if len(trends.series) == 1:
        shown = sorted(shown, key=lambda pair: pair[1].index)
    header = ["series", "night", "change", "interval", "status", "commits"]
    rows: list[list[str | Text]] = [
        [
            series.name,
            words.short(point.night),
            words.size(series, point) + " creep" * (point.kind == "creep"),
            words.interval(point),
            Text(point.status, words.TONES[point.status]),
            words.commits(point),
        ]
        for series, point in shown
    ]
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    used = used[1:] if len(trends.series) == 1 else used
    align = "".join("llrrll"[i] for i in used)
    yield Table([header[i] for i in used], [[row[i] for i in used] for row in rows], align)
    yield from _more(len(found) - len(shown), "change points")
    statuses = {point.status for _, point in shown}
    for status, meaning in words.MEANINGS.items():
        if status in statuses:
            yield Text(f"{status}: {meaning}.", "muted")
    for note in dict.fromkeys(f"{s.name}: {p.note}" for s, p in shown if p.note):
        yield Text(f"accepted, {note}", "muted")


def _trends(ranked: Sequence[Series], detailed: bool) -> Iterator[Block]:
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
    yield Table(["series", "nights", "level now", "overall", "noise", ""], rows, "lrrrrl")
    yield from _more(len(ranked) - len(shown), "series")
    if baselines := sorted({series.baseline for series in shown if series.baseline}):
        yield Text(
            f"× is the ratio to {', '.join(baselines)}, measured on the same night.", "muted"
        )


def _more(count: int, what: str) -> list[Block]:
    return [Text(f"-v shows {count:,} more {what}.", "muted")] if count else []


def _urgency(series: Series) -> tuple[int, float]:
    order = list(words.TONES)
    worst = min((order.index(point.status) for point in series.change_points), default=len(order))
    return worst, -abs(series.trend or 0.0)
