"""Valgrind's callgrind, which needs no permission. Its manual has a chapter on the file format."""

import re
from collections import defaultdict
from collections.abc import Iterable

from harness.measure.counting import valgrind
from harness.measure.launcher.client import Launch
from harness.measure.profilers.base import Frame, Profiler, Stacks, Task, stacks_from_calls
from harness.measure.schedule import Slot
from harness.profiles.model import COUNTED

_NAMING = re.compile(r"(c?(?:ob|f[lien]))=(?:\((\d+)\))? ?(.*)")
_TABLES = {"ob": "ob", "fn": "fn"}  # All other keys name files, and share one table of numbers.


class Callgrind(Profiler):
    name = "callgrind"
    unit = COUNTED
    slowdown = 40.0
    fewest_pairs = 2

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._valgrind = self._program(valgrind.INSTALL, "valgrind")

    def around(self, launch: Launch, slot: Slot) -> Launch:
        return valgrind.under_valgrind(launch, self._valgrind, self.name, self._folder)

    def read(self) -> Stacks:
        own: dict[Frame, float] = defaultdict(float)
        calls: dict[Frame, dict[Frame, float]] = defaultdict(lambda: defaultdict(float))
        for path in valgrind.outputs(self._folder):
            with path.open(errors="replace") as lines:
                _add(lines, own, calls)
        return stacks_from_calls(own, calls)


def _add(
    lines: Iterable[str], own: dict[Frame, float], calls: dict[Frame, dict[Frame, float]]
) -> None:
    names: dict[tuple[str, str], str] = {}
    now: dict[str, str] = defaultdict(str)
    frames: dict[str, Frame] = {}  # By the function's number. A call may come before its entry.
    edges: dict[tuple[str, str], float] = defaultdict(float)
    function = callee = ""
    is_call = False
    for line in lines:
        if line[0] in "0123456789+-*":  # A position and a cost.
            cost = int([*line.split(), "0"][1])
            if is_call:
                edges[function, callee] += cost
            else:
                own[frames[function]] += cost
            is_call = False
        elif line.startswith("calls="):
            is_call = True
        elif match := _NAMING.match(line):
            key, number, name = match.groups()
            number = number or name
            now[key] = names.setdefault((_TABLES.get(key.removeprefix("c"), "fl"), number), name)
            if key == "cfn":
                callee = number
            elif key == "fn":
                function, name = number, "" if now["fn"].startswith("0x") else now["fn"]
                frames.setdefault(number, Frame(name, now["fl"].strip("?"), now["ob"].strip("?")))
    for (caller, called), cost_of_calls in edges.items():
        if called in frames:
            calls[frames[called]][frames[caller]] += cost_of_calls
