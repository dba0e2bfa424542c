"""The search for the commit that brought a slowdown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from harness.model import Verdict, loss_sign
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome

Finding = Literal["ends", "good", "bad", "skipped", "confirmation"]
_ATTEMPTS = 2  # A step that erred shows as a culprit that is not confirmed.
_STEP_MARGIN = 0.5  # Of the slowdown: a step then stops on the side of the half that it is on.


@dataclass(frozen=True)
class Trial:
    """One experiment of the search. Without a `focus`, it runs the whole spec."""

    old: str
    new: str
    focus: Comparison | None = None
    margin: float | None = None


class CommitRange(Protocol):
    def suspects(self, good: Sequence[str], bad: str) -> list[str]:
        """The commits that `bad` has and no good one does, the best to test first."""

    def parents(self, commit: str) -> list[str]: ...


@dataclass(frozen=True)
class Step:
    commit: str
    against: str
    finding: Finding
    comparison: Comparison = field(repr=False)


@dataclass
class Bisection:
    """`suspects` is what is left where no single `commit` could be confirmed."""

    good: str
    bad: str
    steps: list[Step] = field(default_factory=list)
    commit: str | None = None
    suspects: list[str] = field(default_factory=list)


def loss(comparison: Comparison) -> float:
    """How much worse the candidate is, in the figure that gave the verdict."""
    size = comparison.change.estimate if comparison.change else 0.0
    return loss_sign(comparison.metric.better) * size


def search(found: Bisection, history: CommitRange, measure: Callable[[Trial], Outcome]) -> None:
    """Fills in `found` step by step, so that an interrupt leaves what is known."""
    ends = measure(Trial(found.good, found.bad))
    worse = [each for each in ends.deciding if each.verdict == Verdict.WORSE]
    focus = max(worse or [c for c in ends.deciding if c.verdict == ends.verdict], key=loss)
    found.steps.append(Step(found.bad, found.good, "ends", focus))
    for _ in range(_ATTEMPTS if worse else 0):
        bad = _narrow(found, history, focus, measure)
        if len(found.suspects) > 1:
            return
        parent = next(iter(history.parents(bad)), found.good)
        margin = min(focus.margin, _STEP_MARGIN * loss(focus))
        check = _like(focus, measure(Trial(parent, bad, focus, margin)))
        found.steps.append(Step(bad, parent, "confirmation", check))
        if check.verdict == Verdict.WORSE:
            found.commit = bad
            return


def _narrow(
    found: Bisection, history: CommitRange, focus: Comparison, measure: Callable[[Trial], Outcome]
) -> str:
    """The earliest commit that has at least half of the slowdown."""
    good, bad, skipped = [found.good], found.bad, set()
    size = min(loss(focus), 1.0)
    while True:
        found.suspects = history.suspects(good, bad)
        untested = [each for each in found.suspects if each != bad and each not in skipped]
        if not untested:
            return bad
        # The neighbours of a commit that does not build are likely broken too.
        commit = untested[len(untested) // 3 if found.steps[-1].finding == "skipped" else 0]
        result = _like(focus, measure(Trial(found.good, commit, focus, _STEP_MARGIN * size)))
        finding: Finding = "bad" if loss(result) > _STEP_MARGIN * size else "good"
        if result.change is None:
            finding = "skipped"
            skipped.add(commit)
        elif finding == "bad":
            bad = commit
        else:
            good.append(commit)
        found.steps.append(Step(commit, found.good, finding, result))


def _like(focus: Comparison, outcome: Outcome) -> Comparison:
    for each in outcome.deciding:
        if each.verdict == Verdict.FAILED or (each.benchmark, each.metric.name) == (
            focus.benchmark,
            focus.metric.name,
        ):
            return each
    return Comparison(focus.benchmark, focus.metric, "", "", Verdict.FAILED, focus.margin)
