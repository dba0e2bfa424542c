"""One timed run, with only its own variant's processes running."""

import time
from contextlib import ExitStack
from dataclasses import dataclass

from harness.measure.checks.file_watch import Accesses
from harness.measure.invocation import Invocation
from harness.measure.launcher.client import Exit, Launch, Launcher
from harness.measure.services import Service
from harness.measure.usage import Usage
from harness.measure.workspace import Workspace
from harness.model import Caveat

_SECONDS_BETWEEN_CHECKS = 0.5  # For clients of a paused server. The kernel's table is slow to read.
_SAMPLED = {"cpu", "user", "system", "memory"}


@dataclass(frozen=True)
class TimedRun:
    exit: Exit
    elapsed: float
    metrics: dict[str, float]
    accesses: Accesses
    death: str  # Of its server.
    waited_for_a_server: bool  # Another variant's, which was paused. The run is then void.


class Timer:
    def __init__(self, space: Workspace, stack: ExitStack) -> None:
        self._space = space
        self._closely = bool(_SAMPLED.intersection(space.workload.design.decide_on))
        self._launcher = Launcher(space.environment, space.scratch, timed=True)
        stack.callback(self._launcher.close)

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
        usage = Usage(
            self._launcher.members,
            lambda: [process for each in counted for process in each.members()],
            closely=self._closely,
        )
        files.take()
        started = checked = time.perf_counter()
        self._launcher.start(launch)
        waited = False
        while (done := self._launcher.finish(usage.pause)) is None:
            usage.look()
            files.collect()
            if first and time.perf_counter() > checked + _SECONDS_BETWEEN_CHECKS:
                waited, checked = self._share_called(others) or waited, time.perf_counter()
        elapsed = round(time.perf_counter() - started, 6)
        accesses, metrics = files.take(), usage.metrics(done)
        waited = waited or (first and self._share_called(others))
        death = next(filter(None, map(Service.death, own)), "")
        return TimedRun(done, elapsed, metrics, accesses, death, waited)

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
