"""The page of `describe`: one sample in full, or a row for each of several."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from harness.commands.describe import details
from harness.commands.describe.description import Description, Descriptions, labels_of
from harness.commands.describe.request import BOOTSTRAPS, NEXT, Interval, Request
from harness.commands.describe.words import figure, name_of, percent, span
from harness.report.document import Block, Document, Figures, Section, Table, Text
from harness.units import format_setting

_SCREEN_ROWS = 12
_SCREEN_NOTES = 2
_FULL_SAMPLES = 12
_SHOWN = ("proportion", "mean", "median", "sd", "p95", NEXT)


def page(result: Descriptions, detailed: bool) -> Document:
    request = result.request
    blocks: list[Block] = [Text(caveat.message, "unsure") for caveat in result.caveats]
    main = [sample for sample in result.samples if sample.decides] or list(result.samples)
    shown = sorted(result.samples, key=lambda sample: not sample.decides) if detailed else main
    labels = labels_of(shown)
    if len(shown) == 1:
        headline = _headline(shown[0], request)
        blocks = [*_one(shown[0], request, detailed), *blocks]
    else:
        level = format_setting(request.confidence)
        headline = f"{len(shown):,} samples, each with the summary that suits it, at {level}."
        blocks = [*_overview(shown, labels, detailed), *blocks]
        if detailed:
            blocks += [
                Section(label, _one(sample, request, detailed), folded=True)
                for label, sample in zip(labels, shown[:_FULL_SAMPLES], strict=False)
            ]
        if len(shown) > _FULL_SAMPLES or not detailed:
            blocks.append(Text(_where_else(len(shown), detailed), "muted"))
    return Document("Description", Text(headline), blocks)


def _where_else(samples: int, detailed: bool) -> str:
    pick = "--only NAME and --metric NAME pick a sample."
    if detailed:
        return f"The first {_FULL_SAMPLES} are shown in full. {pick}"
    rest = samples - _SCREEN_ROWS
    return f"-v shows {f'the other {rest:,}' if rest > 0 else 'more'}; {pick}"


def _headline(sample: Description, request: Request) -> str:
    if (lead := sample.lead) is None:
        return sample.reason
    value = figure(sample, lead.statistic, lead.estimate)
    opening = f"The {name_of(lead.statistic)} of {sample.n:,} values is {value}"
    if lead.statistic == "proportion":
        opening = f"{sample.successes:,} of {sample.n:,} is {value}"
    elif sample.n == 1:
        opening = f"The only value is {value}"
    level = format_setting(request.confidence)
    if lead.needs:
        return f"{opening}; its {level} interval takes {lead.needs:,} values."
    return f"{opening} ({span(sample, lead)} at {level}{'' if lead.reliable else ', unreliable'})."


def _one(sample: Description, request: Request, detailed: bool) -> list[Block]:
    blocks: list[Block] = [Text(sample.reason)] if sample.lead else []
    if detailed:
        blocks.append(Figures(partial(details.charts, sample)))
    names = dict.fromkeys([*request.statistics, *_SHOWN])
    if request.method in BOOTSTRAPS:
        names |= {i.statistic: None for i in sample.intervals if i.method == request.method}
    intervals = [sample.preferred[name] for name in names if name in sample.preferred]
    if detailed:
        order = list(names | dict.fromkeys(sample.preferred))
        intervals = sorted(sample.intervals, key=lambda interval: order.index(interval.statistic))
    if intervals:
        header = ["", "estimate", f"{format_setting(request.confidence)} interval", "method"]
        blocks.append(Table(header, [_row(sample, interval) for interval in intervals], "lrll"))
    if notes := " ".join(_notes(sample, intervals)):
        blocks.append(Text(notes, "unsure"))
    if detailed:
        return [*blocks, *details.sections(sample)]
    return [*blocks, *details.digest(sample)]


def _row(sample: Description, interval: Interval) -> list[str | Text]:
    estimate = figure(sample, interval.statistic, interval.estimate)
    # No check of a small sample rules out the long tails that chi-square cannot bear.
    method = interval.method + (", if normal" if interval.method == "chi-square" else "")
    if interval.needs and interval.statistic != NEXT:
        method = f"takes {interval.needs:,} values"
    elif interval.needs:
        method = f"only {percent(interval.level)}: takes {interval.needs:,} values"
    cells = [name_of(interval.statistic), "" if interval.statistic == NEXT else estimate]
    if interval.reliable:
        return [*cells, span(sample, interval), Text(method, "muted")]
    mark = Text(f"unreliable {interval.method}", "unsure")
    return [*cells, Text(f"({span(sample, interval)})", "muted"), mark]


def _notes(sample: Description, intervals: Sequence[Interval]) -> Iterator[str]:
    doubts = list(dict.fromkeys(interval.doubt for interval in intervals if interval.doubt))
    # "Not normal" adds nothing to "not normal, and too few".
    doubts = [a for a in doubts if not any(b.startswith(a) and a != b for b in doubts)]
    if doubts:
        yield f"Unreliable because {'; '.join(doubts)}."
    yield from (caveat.message for caveat in sample.caveats)


def _overview(samples: Sequence[Description], labels: Sequence[str], full: bool) -> Iterator[Block]:
    kept = samples if full else samples[:_SCREEN_ROWS]
    rows = [[label, f"{s.n:,}", *_cells(s)] for label, s in zip(labels, kept, strict=False)]
    yield Table(["", "n", "summary", "", "interval", "CoV"], rows, "lrlrlr")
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
        Text(f"takes {lead.needs:,} values", "muted") if lead.needs else interval,
        "" if sample.cov is None else percent(sample.cov, 2),
    ]
