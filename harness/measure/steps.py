"""The untimed steps, and the servers that they or `serve` start."""

import shlex
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from harness.measure.launcher.client import Launch, Launcher, tail
from harness.measure.services import Service
from harness.spec.fields import Command
from harness.spec.template import fill_words
from harness.units import format_duration

SHELL = "/bin/sh"
READY_SECONDS = 60.0  # Unless `timeout` is longer. A JVM with a large heap starts within it.
_SECONDS_TO_LISTEN = 5.0  # A server with no `ready` and no port may have no socket at all.
_POLL_SECONDS = 0.02


def located(argv: Sequence[str], search_path: str | None) -> list[str]:
    """The search for the program is done once, and is no part of any run's time."""
    program = argv[0] if "/" in argv[0] else shutil.which(argv[0], path=search_path)
    return [program or argv[0], *argv[1:]]


@dataclass(frozen=True)
class Place:
    """Where steps run. What they leave running becomes the service that is called `owner`."""

    variant: str
    owner: str
    values: Mapping[str, str]
    env: Mapping[str, str]
    folder: Path | str


class Steps:
    """Runs the untimed steps. A method returns why its step failed, or an empty text."""

    def __init__(
        self,
        environment: Mapping[str, str],
        scratch: Path,
        stack: ExitStack,
        announce: Callable[[str], None],
    ) -> None:
        self.announce = announce
        self.services: dict[str, Service] = {}
        self._environment, self._scratch = environment, scratch
        self._spare: Launcher | None = None  # It has nothing running, so any step may use it.
        self._launchers = stack.enter_context(ExitStack())
        self._logs = count()

    def run(
        self, kind: str, steps: Sequence[Command], place: Place, timeout: float | None = None
    ) -> str:
        if steps:
            self.resume_all()  # A step may need another variant's server.
        for step in steps:
            service, launch = self.services.get(place.owner), self._launch(step, place, timeout)
            launcher = service.launcher if service else self._idle_launcher()
            done = launcher.run(launch)
            keeps_log = not service and bool(launcher.members())
            if keeps_log:
                self.services[place.owner] = Service(
                    place.variant, launcher, launch.stdout, kind=kind
                )
                self._spare = None
            if done.error or done.exit_code:
                shown = " ".join((step if isinstance(step, str) else shlex.join(step)).split())
                return f"its {kind} step `{shown[:200]}`: {done.explain(launch.stdout)}"
            if not keeps_log:
                Path(launch.stdout).unlink(missing_ok=True)
        return ""

    def serve(self, command: Command, place: Place) -> Service:
        launch, launcher, self._spare = self._launch(command, place), self._idle_launcher(), None
        launcher.start(launch)
        self.services[place.owner] = Service(place.variant, launcher, launch.stdout)
        return self.services[place.owner]

    def await_ready(
        self,
        ready: Sequence[Command],
        place: Place,
        server: Service | None,
        port: str | None,
        seconds: float,
    ) -> str:
        """Until `ready` succeeds or, without it, until the server listens."""
        started, failure = time.monotonic(), ""
        while True:
            waited = time.monotonic() - started
            if server and (death := server.death()):
                return death
            if ready:
                failure = self.run("ready", ready, place, max(seconds - waited, 1.0))
            elif server:
                server.note_addresses()
                listens = port in server.addresses if port else bool(server.addresses)
                lenient = not port and waited > _SECONDS_TO_LISTEN
                failure = "" if listens or lenient else f"nothing listens on port {port}"
            if not failure:
                return ""
            if waited > seconds:
                log = tail(server.log) if server else ""
                return f"its server was not ready after {format_duration(seconds)}: {failure}{log}"
            time.sleep(_POLL_SECONDS + waited / 10)

    def resume_all(self) -> None:
        for service in self.services.values():
            service.resume()

    def _idle_launcher(self) -> Launcher:
        if not self._spare:
            self._spare = Launcher(self._environment, self._scratch, timed=False)
            self._launchers.callback(self._spare.close)
        return self._spare

    def _launch(self, step: Command, place: Place, timeout: float | None = None) -> Launch:
        filled = fill_words(step, place.values)
        script = filled if isinstance(filled, str) else f"exec {shlex.join(filled)}"
        # A log of its own, since a server may go on writing to it.
        log = str(self._scratch / f"step-{next(self._logs)}.log")
        argv = [SHELL, "-ec", script]
        return Launch(argv, place.env, str(place.folder), stdout=log, stderr=log, timeout=timeout)
