"""The search for the commit that brought a slowdown."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from harness.model import Caveat, Verdict, loss_sign
from harness.names import some
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome

Finding = Literal["ends", "good", "bad", "skipped", "confirmation", "rest", "undone"]
_ATTEMPTS = 2  # A step that erred shows as a culprit that is not confirmed.
_MOST_CULPRITS = 5  # Each costs a search of its own. The report says how much is left.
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

    def reversal(self, parent: str, commit: str, bad: str) -> str | None:
        """A later commit that looks as if it takes this one back."""


@dataclass(frozen=True)
class Step:
    commit: str
    against: str
    finding: Finding
    comparison: Comparison = field(repr=False)


@dataclass
class Bisection:
    """`suspects` is what is left where no single `commit` could be confirmed.

    `culprits` are the confirmations of the slow commits, the largest first. `undone` has, for a
    slow commit that no longer counts, the commit that took it back.
    """

    good: str
    bad: str
    steps: list[Step] = field(default_factory=list)
    culprits: list[Step] = field(default_factory=list)
    undone: dict[str, str] = field(default_factory=dict)
    suspects: list[str] = field(default_factory=list)

    @property
    def commit(self) -> str | None:
        return self.culprits[0].commit if self.culprits else None

    @property
    def unexplained(self) -> float | None:
        """The change between the two ends that the culprits leave."""
        if not self.culprits:
            return None
        return _beyond(self.steps[0].comparison, *(step.comparison for step in self.culprits))


def loss(comparison: Comparison) -> float:
    """How much worse the candidate is, in the figure that gave the verdict."""
    size = comparison.change.estimate if comparison.change else 0.0
    return loss_sign(comparison.metric.better) * size


def search(found: Bisection, history: CommitRange, measure: Callable[[Trial], Outcome]) -> None:
    """Fills in `found` step by step, so that an interrupt leaves what is known."""
    ends = measure(Trial(found.good, found.bad))
    focus = _focus(ends)
    found.steps.append(Step(found.bad, found.good, "ends", focus))
    if focus.verdict == Verdict.WORSE:
        _Search(found, history, measure, focus).explain(found.good, found.bad, focus)


def _focus(ends: Outcome) -> Comparison:
    """Choose the comparison that stands for all, so it must not pass unless they all do."""
    failing = [each for each in ends.deciding if not each.passes]
    if (lost := ends.missing) and all(each.verdict == Verdict.INCONCLUSIVE for each in failing):
        each = ends.deciding[0]
        caveat = Caveat("missing", f"the bad revision lacks {some(lost)}; see --allow-missing")
        verdict = Verdict.INCONCLUSIVE
        return Comparison(lost[0], each.metric, "", "", verdict, each.margin, caveats=(caveat,))
    order = [Verdict.WORSE, *Verdict]
    return min(failing or ends.deciding, key=lambda c: (order.index(c.verdict), -loss(c)))


@dataclass(frozen=True)
class _Search:
    found: Bisection
    history: CommitRange
    measure: Callable[[Trial], Outcome]
    focus: Comparison

    def explain(self, old: str, new: str, ends: Comparison) -> None:
        """Find the commits that make `new` worse than `old`, as `ends` says that it is."""
        found = self.found
        if len(found.culprits) + len(found.undone) >= _MOST_CULPRITS:
            return
        if not (step := self._culprit(old, new, ends)):
            return
        rest = loss_sign(ends.metric.better) * _beyond(ends, step.comparison)
        is_whole = abs(rest) < ends.margin
        back = self.history.reversal(step.against, step.commit, new)
        if not back and not is_whole and step.commit != new and rest < 0:
            # It cost more than is left, so a later commit may have made up for it.
            gain = self._compare(new, step.commit, "rest")
            if gain.verdict == Verdict.WORSE:
                back = self._narrow(step.commit, new, gain, is_gain=True)
        if back and self._is_level(step.against, back, step.comparison):
            found.undone[step.commit] = back
            parts = [(old, step.against), (back, new)]
        else:
            found.culprits.append(step)
            found.culprits.sort(key=lambda each: -loss(each.comparison))
            parts = (
                [] if is_whole and not back else [(old, step.against), (back or step.commit, new)]
            )
        for first, last in parts:
            if self.history.suspects([first], last):
                part = self._compare(first, last, "rest")
                if part.verdict == Verdict.WORSE and loss(part) >= ends.margin:
                    self.explain(first, last, part)

    def _culprit(self, old: str, new: str, ends: Comparison) -> Step | None:
        for _ in range(_ATTEMPTS):
            if not (bad := self._narrow(old, new, ends)):
                return None
            parent = next(iter(self.history.parents(bad)), old)
            margin = min(ends.margin, _STEP_MARGIN * loss(ends))
            if self._compare(parent, bad, "confirmation", margin).verdict == Verdict.WORSE:
                return self.found.steps[-1]
        return None

    def _is_level(self, before: str, after: str, slowdown: Comparison) -> bool:
        """Is the slowdown gone, to within the margin?"""
        left = self._compare(before, after, "undone")
        return bool(left.change) and loss(left) < min(left.margin, loss(slowdown) / 2)

    def _compare(
        self, old: str, new: str, finding: Finding, margin: float | None = None
    ) -> Comparison:
        result = _like(self.focus, self.measure(Trial(old, new, self.focus, margin)))
        self.found.steps.append(Step(new, old, finding, result))
        return result

    def _narrow(self, old: str, new: str, ends: Comparison, *, is_gain: bool = False) -> str | None:
        """The earliest commit that has at least half of the change, unless skipped ones hide it."""
        found, good, bad, skipped = self.found, [old], new, set()
        half = _STEP_MARGIN * min(loss(ends), 1.0)
        while True:
            found.suspects = self.history.suspects(good, bad)
            untested = [each for each in found.suspects if each != bad and each not in skipped]
            if not untested:
                return None if found.suspects[1:] else bad
            # The neighbours of a commit that does not build are likely broken too.
            commit = untested[len(untested) // 3 if found.steps[-1].finding == "skipped" else 0]
            pair = (commit, old) if is_gain else (old, commit)
            result = _like(self.focus, self.measure(Trial(*pair, self.focus, half)))
            has_changed = loss(result) > half
            finding: Finding = "rest" if is_gain else "bad" if has_changed else "good"
            if result.change is None:
                finding = "skipped"
                skipped.add(commit)
            elif has_changed:
                bad = commit
            else:
                good.append(commit)
            found.steps.append(Step(pair[1], pair[0], finding, result))


def _beyond(whole: Comparison, *parts: Comparison) -> float:
    """The change that is left of the whole, once the parts are taken out."""
    ratios = [1 + each.change.estimate if each.change else 1.0 for each in (whole, *parts)]
    explained = math.prod(ratios[1:])
    return ratios[0] / explained - 1 if 0 < explained < math.inf else 0.0


def _like(focus: Comparison, outcome: Outcome) -> Comparison:
    for each in outcome.deciding:
        if each.verdict == Verdict.FAILED or (each.benchmark, each.metric.name) == (
            focus.benchmark,
            focus.metric.name,
        ):
            return each
    return Comparison(focus.benchmark, focus.metric, "", "", Verdict.FAILED, focus.margin)
