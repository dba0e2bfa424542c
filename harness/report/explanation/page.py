"""An explanation as blocks: its sentence, a table of functions, and the flame graph."""

from collections.abc import Iterator, Sequence
from functools import partial

from harness.profiles.blame import FunctionChange
from harness.profiles.explanation import Explanation
from harness.report.document import Block, Code, FlameGraph, Section, Table, Text
from harness.report.explanation import words
from harness.report.explanation.flame import flame
from harness.report.phrases import plural
from harness.units import SECONDS

_ROWS = 3  # For a comment or a terminal.
_DETAILED_ROWS = 15
_READING = (
    "Each function stands above those that it calls, as wide as the larger of its two costs. Orange"
    " ones cost more than before, and blue ones less. Click one to zoom in, and the top one to go"
    " back."
)


def explained(
    explanations: Sequence[Explanation], *, detailed: bool, named: bool = False
) -> Iterator[Block]:
    """With `named`, each title says which comparison it is about."""
    for each in explanations:
        subject = " in ".join(filter(None, (each.profile.candidate, each.profile.benchmark)))
        blocks = [Text(words.sentence(each)), *evidence(each, detailed=detailed)]
        yield Section(f"Why: {subject}" if named and subject else "Why", blocks)


def evidence(each: Explanation, *, detailed: bool) -> Iterator[Block]:
    profile = each.profile
    shown = [*each.blamed, *each.unchanged][:_DETAILED_ROWS] if detailed else each.blamed[:_ROWS]
    if shown:
        header = ["function", "file", "before", "after", "change", ""]
        rows = [_row(found, profile.unit) for found in shown]
        yield Table(header, rows, "llrrrl").without_empty_columns()
    if profile.profiler:
        what = "time" if profile.unit == SECONDS else f"cost in {profile.unit or 'no unit'}"
        pairs = plural(len(profile.old.runs), "extra pair")
        source = f"{profile.profiler}, {pairs} of runs"
        yield Text(
            f"Each function's own {what} a run, by {source}." if shown else f"By {source}.", "muted"
        )
    for note in words.notes(each):
        first, _, output = note.partition("\n")
        yield Text(first, "unsure")
        if output:
            yield Code(output)
    if each.costs:
        yield FlameGraph("Differential flame graph", _READING, partial(flame, each))


def _row(found: FunctionChange, unit: str) -> list[str | Text]:
    function, change = found.function, words.signed_cost(found.change, unit)
    return [
        function.name,
        function.file or function.library,
        words.cost(found.baseline, unit),
        words.cost(found.candidate, unit),
        Text(change, "muted" if not found.changed else "bad" if found.change > 0 else "good"),
        words.remarks(found) if found.changed else Text("no clear change", "muted"),
    ]
