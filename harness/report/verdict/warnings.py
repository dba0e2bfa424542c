"""What stands right under a verdict, since it changes how the verdict is to be read."""

from collections.abc import Iterator

from harness.model import Caveat
from harness.names import refers_to, some
from harness.report.verdict.context import Context
from harness.report.verdict.words import badness, lacking, sentence
from harness.verdict.outcome import Outcome

PROMINENT = ("differs", "reused", "baseline", "together", "unchecked")  # Such caveats' codes.
_MOST_SIDE_FIGURES = 5


def warnings(outcome: Outcome, context: Context) -> Iterator[Caveat]:
    yield from (each for each in (*outcome.caveats, *context.caveats) if each.code in PROMINENT)
    aside = sorted(outcome.worse_side_figures(), key=badness, reverse=True)
    for each in aside[:_MOST_SIDE_FIGURES]:
        where = f"in {each.benchmark}, " if each.benchmark else ""
        said = sentence(each, outcome.decision.confidence)
        yield Caveat("side-figure", f"This does not decide, but {where}{said}")
    if rest := [f"{each.benchmark} {each.metric.name}" for each in aside[_MOST_SIDE_FIGURES:]]:
        yield Caveat("side-figure", f"These do not decide, but are worse too: {some(rest)}.")
    if outcome.missing:
        yield Caveat("missing", f"{lacking(outcome)} If that is meant, add --allow-missing NAME.")
    names = [name for each in outcome.deciding for name in each.names]
    for pattern in outcome.decision.accept if len(outcome.deciding) > 1 else ():
        if not any(refers_to(pattern, name) for name in names):
            yield Caveat("accept", f"--accept names '{pattern}', which is no benchmark here.")
