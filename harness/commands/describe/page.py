"""The report of `describe` shows one sample in full, or a row for each of several."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from harness.commands.describe import details
from harness.commands.describe.description import Description, labels_of
from harness.commands.describe.intervals import NEXT, Interval, Request
from harness.commands.describe.options import BOOTSTRAPS
from harness.commands.describe.words import figure, name_of, span
from harness.model import Caveat
from harness.report.document import Block, Document, Figures, Section, Table, Text
from harness.report.phrases import percent
from harness.units import format_setting

# With this many rows and notes, the default report fits a screen of 24 lines.
_SCREEN_ROWS = 12
_SCREEN_NOTES = 2
_FULL_SAMPLES = 12  # Each has five charts, so more would make the HTML page slow to open.
# The default rows, with the words that explain them to someone who knows no statistics.
_SHOWN = {
    "proportion": "",
    "mean": " (average)",
    "median": " (middle value)",
    "sd": " (spread)",
    "p95": " (95% are lower)",
    NEXT: "",
}


def page(
    samples: Sequence[Description], request: Request, caveats: Sequence[Caveat], detailed: bool
) -> Document:
    main = [sample for sample in samples if sample.decides] or samples
    shown = sorted(samples, key=lambda sample: not sample.decides) if detailed else main
    labels, level = labels_of(shown), format_setting(request.confidence)
    if len(shown) == 1:
        headline, blocks = _headline(shown[0], level), list(_one(shown[0], request, detailed))
    else:
        headline = f"{len(shown):,} samples, each with its best summary ({level} confidence)."
        blocks = list(_overview(shown, labels, detailed))
    blocks += [Text(caveat.message, "unsure") for caveat in caveats]
    if len(shown) > 1 and detailed:
        for label, sample in zip(labels, shown[:_FULL_SAMPLES], strict=False):
            blocks.append(Section(label, list(_one(sample, request, detailed)), folded=True))
    if len(shown) > (_FULL_SAMPLES if detailed else 1):
        blocks.append(Text(_where_else(len(shown), detailed), "muted"))
    return Document("Description", Text(headline), blocks)


def _where_else(samples: int, detailed: bool) -> str:
    pick = "--only NAME and --metric NAME pick a sample."
    if detailed:
        return f"The first {_FULL_SAMPLES} are shown in full. {pick}"
    rest = samples - _SCREEN_ROWS
    return f"-v shows {f'the other {rest:,}' if rest > 0 else 'more'}; {pick}"


def _headline(sample: Description, level: str) -> str:
    if (lead := sample.lead) is None:
        return sample.reason
    value = figure(sample, lead.statistic, lead.estimate)
    opening = f"The {name_of(lead.statistic)} of {sample.n:,} values is {value}"
    if lead.statistic == "proportion":
        opening = f"{sample.successes:,} of {sample.n:,} is {value}"
    elif sample.n == 1:
        opening = f"The only value is {value}"
    if lead.needs:
        return f"{opening}; its {level} interval needs {lead.needs:,} values."
    doubt = "" if lead.reliable else ", unreliable"
    return f"{opening} ({span(sample, lead)}, {level} confidence{doubt})."


def _one(sample: Description, request: Request, detailed: bool) -> Iterator[Block]:
    if sample.lead:
        yield Text(sample.reason)
    names = dict.fromkeys([*request.statistics, *_SHOWN])
    if request.method in BOOTSTRAPS:
        names |= {i.statistic: None for i in sample.intervals if i.method == request.method}
    intervals = [sample.preferred[name] for name in names if name in sample.preferred]
    if detailed:
        yield Figures(partial(details.charts, sample))
        order = list(names | dict.fromkeys(sample.preferred))
        intervals = sorted(sample.intervals, key=lambda interval: order.index(interval.statistic))
    if intervals:
        technical = detailed or bool(request.method)
        level = format_setting(request.confidence)
        header = ["", "estimate", f"{level} interval", "method" * technical]
        yield Table(header, [_row(sample, each, technical) for each in intervals], "lrll")
    if notes := " ".join(_notes(sample, intervals)):
        yield Text(notes, "unsure")
    yield from details.sections(sample) if detailed else details.digest(sample)


def _row(sample: Description, interval: Interval, technical: bool) -> list[str | Text]:
    """Methods are named only in a `technical` report, which is one with -v or --method."""
    statistic, method = interval.statistic, interval.method * technical
    name = name_of(statistic) + _SHOWN.get(statistic, "") * (not technical)
    cells = [name, "" if statistic == NEXT else figure(sample, statistic, interval.estimate)]
    if not interval.reliable:
        mark = Text(f"unreliable {method}".strip(), "unsure")
        return [*cells, Text(f"({span(sample, interval)})", "muted"), mark]
    if interval.needs:
        reached = f"only {percent(interval.level)}: " * (statistic == NEXT)
        method = f"{reached}needs {interval.needs:,} values"
    elif interval.method == "chi-square":
        # No check of a small sample rules out the long tails that this method cannot bear.
        method = f"{method}, if normal" if technical else "if a bell curve"
    return [*cells, span(sample, interval), Text(method, "muted")]


def _notes(sample: Description, intervals: Sequence[Interval]) -> Iterator[str]:
    doubts = list(dict.fromkeys(interval.doubt for interval in intervals if interval.doubt))
    # A doubt adds nothing to a longer one that starts with it.
    doubts = [a for a in doubts if not any(b.startswith(a) and a != b for b in doubts)]
    if doubts:
        yield f"Unreliable because {'; '.join(doubts)}."
    yield from (caveat.message for caveat in sample.caveats)


def _overview(samples: Sequence[Description], labels: Sequence[str], full: bool) -> Iterator[Block]:
    kept = samples if full else samples[:_SCREEN_ROWS]
    rows = [[label, f"{s.n:,}", *_cells(s)] for label, s in zip(labels, kept, strict=False)]
    yield Table(["", "n", "summary", "", "interval", "variation"], rows, "lrlrlr")
    caveats = Counter(caveat.message for sample in samples for caveat in sample.caveats)
    notes = caveats.most_common() + Counter(sample.reason for sample in samples).most_common()
    for note, count in notes if full else notes[:_SCREEN_NOTES]:
        yield Text(f"{'All' if count == len(samples) else f'{count:,} of them'}: {note}")


def _cells(sample: Description) -> list[str | Text]:
    if (lead := sample.lead) is None:
        return ["", "", "", ""]
    interval = span(sample, lead) + ("" if lead.reliable else ", unreliable")
    return [
        name_of(lead.statistic),
        figure(sample, lead.statistic, lead.estimate),
        Text(f"needs {lead.needs:,} values", "muted") if lead.needs else interval,
        "" if sample.cov is None else percent(sample.cov, 2),
    ]
