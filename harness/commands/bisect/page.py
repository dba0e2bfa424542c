"""The report of `bisect`."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.commands.bisect.search import Bisection, Step
from harness.model import Verdict
from harness.report.document import Block, Code, Document, Table, Text, Tone
from harness.report.phrases import plural
from harness.report.verdict.words import few_runs, signed, span

_TONES: dict[str, Tone] = {"good": "good", "bad": "bad", "skipped": "unsure"}
_MOST_SUSPECTS = 20  # About one screen of commits.


def short(commit: str) -> str:
    return commit[:10]


def page(
    found: Bisection,
    subjects: Mapping[str, str],
    folder: Path,
    interrupted: bool,
    explanation: Sequence[Block],
) -> Document:
    blocks: list[Block] = []
    if found.steps:
        header = ["commit", "against", "change", "interval", "runs", ""]
        blocks.append(Table(header, list(map(_row, found.steps)), "llrlrl"))
    failures = (step.comparison.caveats for step in found.steps if not step.comparison.change)
    for caveat in next(failures, ()):
        first, _, output = caveat.message.partition("\n")
        blocks += [Text(first, "unsure"), *([Code(output)] if output else [])]
    if not found.commit and len(found.suspects) > 1 and not interrupted:
        rows = [[short(each), subjects[each]] for each in found.suspects[:_MOST_SUSPECTS]]
        blocks.append(Table(["suspect", ""], rows, "ll"))
    if interrupted:
        blocks += [Text("To go on:"), Code(shlex.join(["harness", "resume", str(folder)]))]
    blocks += [*explanation, Text(f"Each step is stored in {folder}", "muted")]
    return Document("bisection", _headline(found, subjects, interrupted), blocks)


def _headline(found: Bisection, subjects: Mapping[str, str], interrupted: bool) -> Text:
    if interrupted:
        left = f", with {plural(len(found.suspects), 'commit')} left" if found.suspects else ""
        return Text(f"The search was interrupted{left}.", "unsure")
    last = found.steps[-1].comparison
    what = " ".join(filter(None, (last.benchmark, last.metric.name)))
    if found.commit and last.change:
        change = f"{signed(last.change.estimate)} against its parent ({span(last.change)})"
        subject = subjects[found.commit]
        return Text(f'{short(found.commit)} "{subject}" is the culprit: {what} is {change}.', "bad")
    if len(found.suspects) > 1:
        count = plural(len(found.suspects), "commit")
        return Text(f"The culprit is among {count}; failing builds or runs hide which.", "unsure")
    if found.suspects:
        doubt = "is not clearly worse than its parent, so the slowdown may have come in small steps"
        return Text(f"The search ended at {short(found.suspects[0])}, which {doubt}.", "unsure")
    ends = f"{short(found.bad)} against {short(found.good)}"
    if last.verdict == Verdict.FAILED:
        return Text(f"There is nothing to search: the comparison of {ends} failed.", "bad")
    change = f" ({span(last.change, last.margin)})" if last.change else ""
    found_so = f"{ends} is {last.verdict}{change}.{few_runs([last])}"
    return Text(f"There is nothing to search: {found_so}", "unsure")


def _row(step: Step) -> list[str | Text]:
    each, change = step.comparison, step.comparison.change
    finding = step.finding if step.finding in _TONES else f"{step.finding}: {each.verdict}"
    return [
        short(step.commit),
        short(step.against),
        signed(change.estimate) if change else "",
        span(change, each.margin) if change else "",
        str(sum(each.n)),
        Text(finding, _TONES.get(step.finding, "plain")),
    ]
