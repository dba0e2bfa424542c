"""Runs under a profiler or a counter. Their times never enter a verdict."""

import os
import shutil
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from harness.errors import HarnessError
from harness.measure import processes
from harness.measure.invocation import Invocation
from harness.measure.launcher.client import Exit, Launch, Launcher
from harness.measure.schedule import Slot
from harness.measure.services import Service
from harness.measure.steps import Place
from harness.measure.workspace import Workspace
from harness.units import format_duration

SLOWDOWN = 200  # Of a run's time limit. Callgrind can be a hundred times slower than the program.
_STARTING = 30.0  # Seconds more, for a tool that has large debug information to read.
_TO_END = 5.0  # Seconds for a process that was left running, in which its tool writes its file.
_POLL = 0.01  # Seconds. Valgrind takes ten times as long to start a program.


class ToolError(HarnessError):
    """A profiler or a counter is missing or has failed. The first line says what to do."""


class ExtraRuns:
    def __init__(self, space: Workspace, stack: ExitStack) -> None:
        self.space, self._stack = space, stack
        self.folder = space.scratch / "extra"  # For the tool's files. Each run finds it empty.
        self.errors = str(space.scratch / "extra.err")

    def invocation(self, slot: Slot) -> Invocation:
        return self.space.invocations[slot.benchmark, slot.variant, slot.build]

    def servers(self, slot: Slot) -> list[int]:
        """The processes of the variant's own servers, whose work is part of its runs."""
        own = (each for each in self._services(slot) if not each.shared)
        return [process for each in own for process in each.launcher.members()]

    def program(self, name: str) -> str | None:
        return shutil.which(name, path=self.space.environment.get("PATH"))

    def run(
        self,
        slot: Slot,
        under: Callable[[Launch], Launch],
        meanwhile: Callable[[], None] = lambda: None,
        seed: int | None = None,
    ) -> Exit:
        """Makes the run with its `prepare` and `conclude`. `under` puts the tool around it.

        The program gets `seed` in place of the slot's, which Python's hash seed still follows.
        """
        invocation = self.invocation(slot)
        if invocation.built.failure:
            raise ToolError(invocation.built.failure)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        seeded = slot if seed is None else replace(slot, seed=seed)
        launch, values = invocation.launch_for(seeded), invocation.values_for(seeded)
        Path(values["result"]).unlink(missing_ok=True)  # Some tools refuse to overwrite it.
        place = Place(slot.variant, invocation.setup, values, launch.env, launch.cwd)
        steps = invocation.job.steps
        if failure := self.space.steps.run("prepare", steps["prepare"], place):
            raise ToolError(failure)
        own = self._services(slot)
        for service in self.space.steps.services.values():
            service.resume() if service in own else service.pause()
        launch = under(self._set_aside(launch, slot))
        if launch.cpus:  # Only the launcher of timed runs pins them.
            cpus = ",".join(map(str, launch.cpus))
            launch = prefixed(launch, self.program("taskset") or "taskset", "-c", cpus)
        self._launcher.start(launch)
        while not (done := self._launcher.finish(_POLL)):
            meanwhile()
        self._end_leftovers()
        failure = self._failure(launch, done)
        concluding = self.space.steps.run("conclude", steps["conclude"], place)
        if failure or concluding:
            raise ToolError(failure or concluding)
        return done

    @cached_property
    def _launcher(self) -> Launcher:
        launcher = Launcher(self.space.environment, self.space.scratch, timed=False)
        self._stack.callback(launcher.close)
        return launcher

    def _services(self, slot: Slot) -> list[Service]:
        invocation, services = self.invocation(slot), self.space.steps.services
        return [services[n] for n in (invocation.setup, invocation.server) if n in services]

    def _set_aside(self, launch: Launch, slot: Slot) -> Launch:
        """With streams of its own, since the timed run's output may be yet to be checked."""
        env = {"PWD": launch.cwd, **launch.env}
        # Python's work depends on the order of its sets, so the runs of a pair share that order.
        if not {**self.space.environment, **env}.get("PYTHONHASHSEED", "").isdecimal():
            env["PYTHONHASHSEED"] = str(slot.seed)
        is_kept = launch.stdout not in ("", os.devnull)
        return replace(
            launch,
            env=env,
            stdout=str(self.space.scratch / "extra.out") if is_kept else os.devnull,
            stderr=self.errors,
            timeout=launch.timeout and SLOWDOWN * launch.timeout + _STARTING,
        )

    def _end_leftovers(self) -> None:
        """They are asked first, since a process that is killed takes its counts with it."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            deadline, told = time.monotonic() + _TO_END, set[int]()
            while left := set(filter(processes.is_alive, self._launcher.members())):
                for process in left - told:
                    with suppress(ProcessLookupError, PermissionError):
                        os.kill(process, number)
                told |= left
                if time.monotonic() > deadline:
                    break
                time.sleep(_POLL)

    def _failure(self, launch: Launch, done: Exit) -> str:
        if done.timed_out:
            return f"still running after {format_duration(launch.timeout or 0)}"
        is_ignored = done.exit_code in self.space.workload.spec.ignore_failure
        return (
            done.explain(launch.stderr) if done.error or (done.exit_code and not is_ignored) else ""
        )


def prefixed(launch: Launch, *words: str | Path) -> Launch:
    return replace(launch, argv=[*map(str, words), *launch.argv])
