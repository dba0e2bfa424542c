"""The report of `plan` gives the number of runs, and says what they are enough for."""

from collections.abc import Iterator, Sequence

from harness.commands.plan.sizes import Question, SampleSize, largest
from harness.model import Caveat
from harness.report.document import Block, Document, Table, Text
from harness.report.phrases import percent, points
from harness.units import format_duration, format_quantity, format_setting

_SCREEN_ROWS = 12  # With the text around it, a table this long fits a screen of 24 lines.
# The JSON report names the other totals by their methods, which a reader may not know.
_OTHER_WAYS = {
    "by t": "if the standard deviation has to be estimated from the runs (t)",
    "by z": "if the standard deviation were known exactly (z)",
    "for intervals apart": "for the two rates' intervals to stop overlapping",
    "if the pilot was unusually steady": "if the runs so far were unusually steady",
}


def page(
    sizes: Sequence[SampleSize], question: Question, caveats: Sequence[Caveat], detailed: bool
) -> Document:
    most, level = largest(sizes), f"{format_setting(question.confidence)} confidence"
    level += ", one-sided" * (question.sides != "both") + f" ({most.method})" * detailed
    blocks: list[Block] = [Text(f"That is {_goal(most)}, with {level}.")]
    if others := [f"{total:,} {_OTHER_WAYS.get(way, way)}" for way, total in most.others.items()]:
        blocks.append(Text(f"It would be {'; '.join(others)}.", "muted"))
    if len(sizes) > 1:
        blocks += _table(sizes, detailed)
    blocks += [Text(caveat.message, "unsure") for caveat in caveats]
    return Document("Plan", Text(_headline(most, named=len(sizes) > 1)), blocks)


def _headline(size: SampleSize, *, named: bool) -> str:
    subject = f"{size.name} takes the most:" if named else "It takes"
    total = f"{subject} {size.total:,} {size.counts} in all"
    wait = f", about {format_duration(size.seconds)}" if size.seconds else ""
    if not size.more:
        return f"{total}; the {size.done:,} done are enough."
    return f"{total}; run {size.more:,} more{wait}." if size.done else f"{total}{wait}."


def _goal(size: SampleSize) -> str:
    given = size.given
    if size.goal == "quantile":
        return f"the fewest that can bound the value that {100 * given['q']:g}% of runs stay under"
    if size.goal == "two rates":
        return f"enough to tell a rate of {percent(given['first'])} from {percent(given['second'])}"
    if size.goal == "rate":
        reach = points(given["half_width"])
        return f"enough to know a rate near {percent(given['rate'])} to within ±{reach}"
    mean, sd = (format_quantity(given[name], size.unit) for name in ("mean", "sd"))
    if size.goal == "mean":
        reach = format_quantity(given["half_width"], size.unit)
        return f"enough to know a mean near {mean} (standard deviation {sd}) to within ±{reach}"
    spread = "standard deviation" + " of the differences" * (size.counts == "replications")
    return (
        f"enough for a chance of {format_setting(given['power'])} to detect a change of "
        f"{format_setting(given['change'])} in a mean of {mean} ({spread} {sd})"
    )


def _table(sizes: Sequence[SampleSize], detailed: bool) -> Iterator[Block]:
    kept = sorted(sizes, key=lambda size: -size.more)[: None if detailed else _SCREEN_ROWS]
    rows = [
        [
            size.name,
            *(f"{count:,}" for count in (size.total, size.done, size.more)),
            format_duration(size.seconds) if size.seconds else "",
        ]
        for size in kept
    ]
    yield Table(["", "in all", "done", "more", "time"], rows, "lrrrr").without_empty_columns()
    if len(kept) < len(sizes):
        yield Text(f"... and {len(sizes) - len(kept):,} more; -v shows them.", "muted")
