"""Both variants' stacks as one flame graph, in which the functions that changed have colour."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from harness.profiles.explanation import Explanation
from harness.profiles.matching import Path
from harness.report.document import Flame, Tone
from harness.report.explanation.words import cost, signed_cost

_THINNEST = 0.002  # Of the whole width, which is about two pixels.
_NO_CALLER = -1  # Stands above the functions that no stack has shown.


@dataclass
class _Node:
    """A stack's width is the larger of its two costs, so that new and removed code both show."""

    own: list[float] = field(default_factory=lambda: [0.0, 0.0])
    callees: dict[int, "_Node"] = field(default_factory=lambda: defaultdict(_Node))
    whole: list[float] = field(default_factory=lambda: [0.0, 0.0])
    width: float = 0.0


def flame(each: Explanation) -> Flame:
    root = _Node()
    for path, costs in _paths(each).items():
        nodes = [root]
        for row in path:
            nodes.append(nodes[-1].callees[row])
        nodes[-1].own = costs
        for node in nodes:
            node.whole = [sum(pair) for pair in zip(node.whole, costs, strict=True)]
            node.width += max(costs)

    def callees(node: _Node) -> list[Flame]:
        wide = (item for item in node.callees.items() if item[1].width > _THINNEST * root.width)
        flames = (drawn(row, callee, callee.width / node.width) for row, callee in wide)
        return sorted(flames, key=lambda each: each.name)

    def drawn(row: int, node: _Node, width: float) -> Flame:
        if row == _NO_CALLER:
            return Flame(
                "[unknown callers]", _change(node.whole, unit), width, "plain", callees(node)
            )
        found, grew = each.functions[row], node.own[1] - node.own[0]
        function = found.function
        is_marked = found.changed and grew * found.change > 0
        tone: Tone = "plain" if not is_marked else "bad" if grew > 0 else "good"
        lines = [function.name, function.file or function.library]
        lines += [f"own: {_change(node.own, unit)}", f"with callees: {_change(node.whole, unit)}"]
        name = function.name + f" {signed_cost(grew, unit)}" * is_marked
        return Flame(name, "\n".join(filter(None, lines)), width, tone, callees(node))

    unit = each.profile.unit
    return Flame("all", _change(root.whole, unit), 1.0, "plain", callees(root))


def _paths(each: Explanation) -> dict[Path, list[float]]:
    assert each.costs is not None
    paths: dict[Path, list[float]] = defaultdict(lambda: [0.0, 0.0])
    old, new = (_by_function(side) for side in (each.costs.old_stacks, each.costs.new_stacks))
    for row, found in enumerate(each.functions):
        # Stacks are fewer than costs, so a function that has not changed pools both sides'.
        sides = [[*old[row], *new[row]]] * 2
        if found.changed:
            sides = [old[row] or new[row], new[row] or old[row]]
        for side, own in enumerate((found.baseline, found.candidate)):
            for path, share in _shares(sides[side] or [((_NO_CALLER, row), 1.0)]):
                paths[path][side] += own * share
    return paths


def _by_function(stacks: Mapping[Path, float]) -> dict[int, list[tuple[Path, float]]]:
    found = defaultdict(list)
    for path, weight in stacks.items():
        found[path[-1]].append((path, weight))
    return found


def _shares(stacks: list[tuple[Path, float]]) -> Iterator[tuple[Path, float]]:
    whole = sum(weight for _, weight in stacks)
    return ((path, weight / whole) for path, weight in stacks)


def _change(costs: list[float], unit: str) -> str:
    return " → ".join(cost(each, unit) for each in costs)
