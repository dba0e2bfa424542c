"""The page of `plan`."""

from harness.commands.describe.words import percent, points
from harness.commands.plan.sizes import Plan, Size
from harness.report.document import Block, Document, Table, Text
from harness.units import format_duration, format_quantity, format_setting

_SCREEN_ROWS = 12


def page(result: Plan, detailed: bool) -> Document:
    largest, question = result.largest, result.question
    level = format_setting(question.confidence) + (
        ", one-sided" if question.sides != "both" else ""
    )
    blocks: list[Block] = [Text(f"That is {_goal(largest)}, at {level} ({largest.method}).")]
    if largest.others:
        others = "; ".join(f"{total:,} {way}" for way, total in largest.others.items())
        blocks.append(Text(f"It would be {others}.", "muted"))
    if len(result.sizes) > 1:
        blocks += _table(result, detailed)
    blocks += [Text(caveat.message, "unsure") for caveat in result.caveats]
    return Document("Plan", Text(_headline(largest, named=len(result.sizes) > 1)), blocks)


def _headline(size: Size, *, named: bool) -> str:
    subject = f"{size.name} takes the most:" if named else "It takes"
    total = f"{subject} {size.total:,} {size.counts} in all"
    wait = f", about {format_duration(size.seconds)}" if size.seconds else ""
    if not size.more:
        return f"{total}; the {size.done:,} done are enough."
    return f"{total}; run {size.more:,} more{wait}." if size.done else f"{total}{wait}."


def _goal(size: Size) -> str:
    given = size.given
    if size.goal == "quantile":
        return f"the fewest that give p{100 * given['q']:g} an interval"
    if size.goal == "two rates":
        return f"to tell a rate of {percent(given['first'])} from {percent(given['second'])}"
    if size.goal == "rate":
        reach = points(given["half_width"])
        return f"to know a rate near {percent(given['rate'])} to within ±{reach}"
    mean, sd = (format_quantity(given[name], size.unit) for name in ("mean", "sd"))
    if size.goal == "mean":
        reach = format_quantity(given["half_width"], size.unit)
        return f"to know a mean near {mean} (sd {sd}) to within ±{reach}"
    spread = "sd of the differences" if size.counts == "replications" else "sd"
    return (
        f"to detect a change of {format_setting(given['change'])} in a mean of {mean} "
        f"({spread} {sd}) in {format_setting(given['power'])} of experiments"
    )


def _table(result: Plan, detailed: bool) -> list[Block]:
    sizes = sorted(result.sizes, key=lambda size: -size.more)
    kept = sizes if detailed else sizes[:_SCREEN_ROWS]
    rows = [
        [
            size.name,
            *(f"{count:,}" for count in (size.total, size.done, size.more)),
            format_duration(size.seconds) if size.seconds else "",
        ]
        for size in kept
    ]
    timed = any(size.seconds for size in sizes)
    blocks: list[Block] = [Table(["", "in all", "done", "more", "time" * timed], rows, "lrrrr")]
    if len(kept) < len(sizes):
        blocks.append(Text(f"... and {len(sizes) - len(kept):,} more; -v shows them.", "muted"))
    return blocks
