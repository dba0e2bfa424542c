"""One timed run, with only its own variant's processes running."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from harness.measure.checks.file_watch import Accesses
from harness.measure.invocation import Invocation
from harness.measure.launcher.client import Exit, Launch, Launcher
from harness.measure.services import Service
from harness.measure.usage import Usage
from harness.measure.waiting import Load, ThreadWatch, waiting_of
from harness.measure.workspace import Workspace
from harness.model import Caveat

_SECONDS_BETWEEN_CHECKS = 0.5  # For clients of a paused server. The kernel's table is slow to read.
_SAMPLED = {"cpu", "user", "system", "memory"}
# A thread did all the work if it has this part of the CPU time, less the seconds it takes to exit.
_ALL_THE_WORK, _EXITING = 0.995, 0.0002


@dataclass(frozen=True)
class TimedRun:
    exit: Exit
    elapsed: float
    metrics: dict[str, float]
    accesses: Accesses
    death: str  # Of its server.
    waited_for_a_server: bool  # Another variant's, which was paused. The run is then void.
    one_thread: bool = False
    width: float = 0.0


class Timer:
    def __init__(self, space: Workspace, stack: ExitStack) -> None:
        self._space = space
        self._closely = bool(_SAMPLED.intersection(space.workload.design.decide_on))
        self._stack, self._load, self._watching = stack, Load(), False
        self._launchers: list[Launcher] = []
        self._launcher = self._launcher_at(0)

    def begin_replication(self) -> None:
        """Chooses how waiting is measured, which must be the same for all of its runs."""
        self._watching = self._load.is_busy

    def run(self, invocation: Invocation, launch: Launch, *, first: bool) -> TimedRun:
        """Times one run. An invocation's `first` is also checked for clients of paused servers."""
        services, files = self._space.steps.services, self._space.files
        own = [services[name] for name in (invocation.setup, invocation.server) if name in services]
        others = [each for each in services.values() if each not in own]
        for service in services.values():
            service.pause()  # Its own too, so that every run finds its server just woken.
            if first:
                service.note_addresses()
        for service in own:
            service.resume()
        counted = [each.launcher for each in own if not each.shared]

        def servers() -> list[int]:
            return [process for each in counted for process in each.members()]

        usage = Usage(self._launcher.members, servers, closely=self._closely)
        # Waiting for a shared server's turn on a core is no other program's fault.
        is_known = not any(each.shared for each in services.values())
        watch = None
        if self._watching and is_known:
            watch = ThreadWatch(lambda: self._launcher.members() + servers())
        files.take()
        stalled = False
        with self._load.noting():
            started = checked = sampled = time.perf_counter()
            self._launcher.start(launch)
            while (done := self._launcher.finish((watch or usage).pause)) is None:
                if watch:
                    watch.look()
                if not watch or time.perf_counter() > sampled + usage.pause:
                    usage.look()
                    files.collect()
                    sampled = time.perf_counter()
                if first and sampled > checked + _SECONDS_BETWEEN_CHECKS:
                    stalled, checked = self._share_called(others) or stalled, time.perf_counter()
            elapsed = round(time.perf_counter() - started, 6)
        accesses, metrics = files.take(), usage.metrics(done)
        self._load.discount(metrics["cpu"])
        stalled = stalled or (first and self._share_called(others))
        death = next(filter(None, map(Service.death, own)), "")
        timed = TimedRun(done, elapsed, metrics | {"waited": 0.0}, accesses, death, stalled)
        if is_known and not counted and _is_one_thread(timed):
            return _with_exact_wait(timed)
        if not watch:
            return timed
        cores = len(launch.cpus or os.sched_getaffinity(0))
        waited, width = waiting_of(
            watch.looks, done.started, done.wall - done.late, metrics["cpu"], cores
        )
        waited += done.late
        return replace(timed, metrics=metrics | {"waited": round(waited, 6)}, width=round(width, 3))

    def run_together(self, launches: Sequence[Launch]) -> list[TimedRun]:
        """Starts all on one core, in this order."""
        core = max(launches[0].cpus or os.sched_getaffinity(0))
        launchers = [self._launcher_at(place) for place in range(len(launches))]
        for service in self._space.steps.services.values():
            service.pause()
        started = time.perf_counter()
        for launcher, launch in zip(launchers, launches, strict=True):
            launcher.start(replace(launch, cpus=(core,)))
        exits = [launcher.finish(None) or Exit() for launcher in launchers]
        elapsed = round((time.perf_counter() - started) / len(exits), 6)
        usage = Usage(list, list, closely=False)
        runs = (
            TimedRun(each, elapsed, usage.metrics(each) | {"waited": 0.0}, Accesses(), "", False)
            for each in exits
        )
        return [_with_exact_wait(each) if _is_one_thread(each) else each for each in runs]

    def _launcher_at(self, place: int) -> Launcher:
        if place == len(self._launchers):
            self._launchers.append(
                Launcher(self._space.environment, self._space.scratch, timed=True)
            )
            self._stack.callback(self._launchers[-1].close)
        return self._launchers[place]

    def _share_called(self, paused: list[Service]) -> bool:
        called = [service for service in paused if service.is_called()]
        for service in called:
            service.shared = True
            service.resume()
            message = (
                f"Other variants use what {service.variant} left running, so that is never paused,"
                " and counts towards no variant's cpu and memory."
            )
            self._space.caveats.append(Caveat("shared", message))
        return bool(called)


def _is_one_thread(timed: TimedRun) -> bool:
    ran = timed.exit.first_thread
    return ran > 0 and ran >= _ALL_THE_WORK * timed.metrics["cpu"] - _EXITING


def _with_exact_wait(timed: TimedRun) -> TimedRun:
    done = timed.exit
    # The launcher's wait can overlap the program's, so their sum can be too much.
    waited = max(min(done.waited + done.late, done.wall - done.first_thread), 0.0)
    metrics = {**timed.metrics, "waited": round(waited, 6)}
    return replace(timed, metrics=metrics, one_thread=True, width=1.0)
