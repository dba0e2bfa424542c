"""This module picks the baseline by the variants' names, if the user has not chosen one."""

import re
from collections.abc import Sequence

from harness.direction import words
from harness.model import Caveat

# The lowest rank is the baseline. `main` is that of a branch, but the candidate of a release.
_OLD, _RELEASE, _MAIN, _UNKNOWN, _NEW = range(5)
_WORDS = {
    _OLD: "baseline base old before control reference ref original orig previous prev "
    "unpatched unoptimized unoptimised",
    _RELEASE: "stable released production prod",
    _MAIN: "main master trunk upstream",
    _NEW: "candidate new after treatment experiment experimental contender feature feat "
    "pr mr head patch patched fix proposed modified changed optimized optimised canary",
}
_RANKS = {word: rank for rank, text in _WORDS.items() for word in text.split()}
_VERSION = re.compile(r"(?:release\W?|v)\d.*|\d+(?:\.\d+)+|release", re.IGNORECASE)


def baseline_of(variants: Sequence[str], *, ordered: bool) -> tuple[str, list[Caveat]]:
    """Pick among one file's variants. They are `ordered` if the user chose their order."""
    if named := _named_on_both_sides(variants):
        return named, []
    if ordered:
        return variants[0], []
    ranks = [_rank(name, variants) for name in variants]
    if _MAIN not in ranks:  # Beside an unknown name, a release can be either side.
        ranks = [max(rank, _UNKNOWN) if rank == _RELEASE else rank for rank in ranks]
    baseline = variants[ranks.index(min(ranks))]
    if ranks.count(_OLD) == 1 and len(words(baseline)) == 1:
        return baseline, []
    message = f"'{baseline}' was taken as the baseline. If another one is, give --baseline."
    return baseline, [Caveat("baseline", message)]


def doubts_about_order(names: Sequence[str]) -> list[Caveat]:
    """Warn if a later source is named like the baseline, as when `*.txt` puts new before old."""
    named = _named_on_both_sides(names)
    if named in (None, names[0]):
        return []
    message = (
        f"'{names[0]}' was taken as the baseline, since it comes first."
        f" If '{named}' is, put it first or give --baseline."
    )
    return [Caveat("baseline", message)]


def _named_on_both_sides(names: Sequence[str]) -> str | None:
    ranks = [_rank(name, names) for name in names]
    is_clear = _UNKNOWN not in ranks and ranks.count(min(ranks)) == 1
    return names[ranks.index(min(ranks))] if is_clear else None


def _rank(name: str, among: Sequence[str]) -> int:
    """Rank a name by its words, leaving out those that all the names share."""
    if re.search(r"\w(?:~\d*|\^+)$", name):  # An ancestor in git, such as HEAD~1.
        return _OLD
    branch = name.removeprefix("origin/")
    own = [w for w in words(branch) if not all(w in words(other) for other in among)]
    found = {_RANKS[word] for word in own if word in _RANKS}
    # A branch may be called anything, as `access-control` and `remove-old-cache` are.
    if len(found) == 1 and (len(own) == 1 or _NEW in found):
        return found.pop()
    return _RELEASE if _VERSION.fullmatch(name) else _UNKNOWN
