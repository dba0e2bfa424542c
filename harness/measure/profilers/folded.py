"""Folded stacks, which most profilers can write: `main;parse;next_token 42` on each line."""

import re
import shlex
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from harness.errors import UsageError
from harness.files import decode, read_bytes
from harness.measure.extra_runs import ToolError
from harness.measure.launcher.client import Launch
from harness.measure.profilers.base import Frame, Profiler, Stacks, Task
from harness.measure.schedule import Slot
from harness.measure.steps import SHELL
from harness.spec.profiler import ProfilerChoice
from harness.spec.template import fill_params, fill_words, placeholders, words_in
from harness.units import base_unit

_MAX_BYTES = 64 * 2**20  # For one run. Each of dozens of runs is held in memory.
_DEAREST = 1e100  # The squares of costs must still be numbers.
_LINE = re.compile(r"(.*\S)\s+(\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)")
# As py-spy adds a frame's file and line, which differ between revisions: `parse (app/io.py:12)`.
_PLACED = re.compile(r"(.+?) \(((?=[^()]*[./<]).+?)(?::\d+)?\)")
_LONGEST = 1000  # Characters of a frame. The patterns are slow on far longer ones.
_OFFSET = re.compile(r"(?:\+0x[0-9a-f]+|(?<!:):\d+)$")


class Folded(Profiler):
    """The user's own command. It runs `{command}`, and writes to `{stacks}` or to its output."""

    def __init__(self, task: Task, choice: ProfilerChoice) -> None:
        super().__init__(task)
        self._command, self._stacks = choice.command, self._folder / "stacks"
        self._factor, self.unit = base_unit(choice.unit)
        words = (word for word in words_in(choice.command) if "=" not in word and "{" not in word)
        self.name = Path(next(words, "profiler")).name

    def around(self, launch: Launch, slot: Slot) -> Launch:
        invocation = self._task.runs.invocation(slot)
        values = invocation.values_for(slot) | {"stacks": str(self._stacks)}
        script = str(fill_words(fill_params(self._command, invocation.job.params), values))
        script = script.replace("{command}", shlex.join(launch.argv))
        stdout = launch.stdout if "stacks" in placeholders(self._command) else str(self._stacks)
        return replace(launch, argv=[SHELL, "-ec", script], stdout=stdout)

    def read(self) -> Stacks:
        if not self._stacks.exists():
            raise ToolError("it wrote nothing to {stacks}")
        return parse(self._stacks, self._factor)

    def note(self, slot: Slot) -> str:
        return ""


def parse(path: Path, factor: float) -> Stacks:
    try:
        text = decode(read_bytes(path, _MAX_BYTES), "its output")
    except UsageError as error:
        raise ToolError(str(error).replace(str(path), "its output")) from error
    stacks: Stacks = defaultdict(float)
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#") or line.isdecimal():  # The last has an empty stack.
            continue
        match = _LINE.fullmatch(line)
        frames = (
            tuple(_frame(each.strip()) for each in match[1].split(";") if each) if match else ()
        )
        if not match or not frames or float(match[2]) > _DEAREST:
            raise ToolError(f"line {number} is no folded stack like `main;parse 42`: {line[:80]}")
        stacks[frames] += float(match[2]) * factor
    return stacks


@lru_cache(maxsize=2**14)
def _frame(text: str) -> Frame:
    if match := _PLACED.fullmatch(text[:_LONGEST]):
        return Frame(match[1], match[2])
    return Frame(_OFFSET.sub("", text[:_LONGEST]))
