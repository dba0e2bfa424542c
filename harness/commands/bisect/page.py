"""The report of `bisect`."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness.commands.bisect.search import Bisection, Step
from harness.model import Verdict, loss_sign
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
    for commit, back in found.undone.items():
        blocks.append(Text(f"{short(commit)} was slow too, but {short(back)} took that back."))
    if interrupted:
        blocks += [Text("To go on:"), Code(shlex.join(["harness", "resume", str(folder)]))]
    blocks += [*explanation, Text(f"Each step is stored in {folder}", "muted")]
    return Document("bisection", _headline(found, subjects, interrupted), blocks)


def _headline(found: Bisection, subjects: Mapping[str, str], interrupted: bool) -> Text:
    if interrupted:
        left = f", with {plural(len(found.suspects), 'commit')} left" if found.suspects else ""
        return Text(f"The search was interrupted{left}.", "unsure")
    last = found.steps[-1].comparison
    if found.culprits:
        return Text(" ".join(_culprits(found, subjects)), "bad")
    if len(found.suspects) > 1:
        count = plural(len(found.suspects), "commit")
        return Text(f"The culprit is among {count}; failing builds or runs hide which.", "unsure")
    if found.suspects and not found.undone:
        doubt = "is not clearly worse than its parent, so the slowdown may have come in small steps"
        return Text(f"The search ended at {short(found.suspects[0])}, which {doubt}.", "unsure")
    if found.undone:
        return Text(
            "Only a slowdown that was taken back was found; the rest is unexplained.", "unsure"
        )
    ends = f"{short(found.bad)} against {short(found.good)}"
    if last.verdict == Verdict.FAILED:
        return Text(f"There is nothing to search: the comparison of {ends} failed.", "bad")
    change = f" ({span(last.change, last.margin)})" if last.change else ""
    found_so = f"{ends} is {last.verdict}{change}.{few_runs([last])}"
    return Text(f"There is nothing to search: {found_so}", "unsure")


def _culprits(found: Bisection, subjects: Mapping[str, str]) -> Iterator[str]:
    role = "a culprit" if found.culprits[1:] else "the culprit"
    for step in found.culprits:
        each = step.comparison
        assert each.change
        what = " ".join(filter(None, (each.benchmark, each.metric.name)))
        change = f"{signed(each.change.estimate)} against its parent ({span(each.change)})"
        yield f'{short(step.commit)} "{subjects[step.commit]}" is {role}: {what} is {change}.'
    ends, rest = found.steps[0].comparison, found.unexplained or 0.0
    if loss_sign(ends.metric.better) * rest >= ends.margin:
        yield f"A further {signed(rest)} between the two ends is unexplained."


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
