"""Profilers that name Python's functions: py-spy, and the standard library's cProfile."""

import marshal
import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from harness.measure.extra_runs import ToolError, prefixed
from harness.measure.functions.interpreter import SCRIPT
from harness.measure.launcher.client import Launch, tail
from harness.measure.profilers import folded
from harness.measure.profilers.base import Frame, Profiler, Stacks, Task, stacks_from_calls
from harness.measure.schedule import Slot

_HIGHEST_RATE = 2000  # py-spy falls behind beyond this.


class PySpy(Profiler):
    name = "py-spy"
    sees_calls = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._spy, self._samples = self._program("pip install py-spy"), self._rate(_HIGHEST_RATE)

    def around(self, launch: Launch, slot: Slot) -> Launch:
        # Stopping the program for each sample would triple its time.
        options = ["--nonblocking", "--subprocesses", "--function", "--full-filenames"]
        options += ["--rate", str(self._samples), *["--idle"] * self._task.waits]
        self._log = launch.stderr
        launch = replace(launch, env={**launch.env, "RUST_BACKTRACE": "0"})  # It buries the cause.
        output = "--format", "raw", "--output", self._folder / "stacks"
        return prefixed(launch, self._spy, "record", *options, *output, "--")

    def read(self) -> Stacks:
        if not (path := self._folder / "stacks").exists():
            raise ToolError(f"it wrote no profile{tail(self._log)}")
        stacks: Stacks = defaultdict(float)
        for stack, cost in folded.parse(path, 1 / self._samples).items():
            # A frame without a file is a process's command line.
            stacks[tuple(f for f in stack if f.source) or (Frame("[interpreter]"),)] += cost
        return stacks


class CProfile(Profiler):
    """It is started by `startup/sitecustomize.py`, in each Python process of the run."""

    name = "cProfile"
    slowdown = 4.0
    sees_calls = True

    def around(self, launch: Launch, slot: Slot) -> Launch:
        paths = {**self._task.runs.space.environment, **launch.env}.get("PYTHONPATH")
        ours = str(Path(__file__).with_name("startup"))
        env = {"PYTHONPATH": os.pathsep.join(filter(None, (ours, paths)))}
        env["HARNESS_PROFILES"] = str(self._folder)
        env["HARNESS_PROFILES_WORKER"] = SCRIPT
        env["HARNESS_PROFILES_WAITING"] = "1" * self._task.waits
        return replace(launch, env={**launch.env, **env})

    def read(self) -> Stacks:
        own: dict[Frame, float] = defaultdict(float)
        calls: dict[Frame, dict[Frame, float]] = defaultdict(lambda: defaultdict(float))
        for path in self._folder.glob("*.calls"):
            for function, seconds, callees in marshal.loads(path.read_bytes()):
                own[Frame(*function)] += seconds
                for callee, whole in callees:
                    calls[Frame(*callee)][Frame(*function)] += whole
        if not own:
            raise ToolError("no Python process loaded it, as under -I, -E or -S")
        return stacks_from_calls(own, calls)

    def note(self, slot: Slot) -> str:
        return (
            super().note(slot) or "cProfile slows the program, so the table's times are too high."
        )
