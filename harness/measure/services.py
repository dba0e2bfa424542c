"""Processes that outlive a run: a variant's server, and whatever its steps leave running.

They are paused while another variant is timed, or their background work would slow both alike.
"""

import os
import signal
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from harness.measure import processes
from harness.measure.launcher.client import Launcher, tail

_SECONDS_TO_END = 2.0  # Enough to flush a file, and no long wait for one that ignores the signal.


@dataclass(eq=False)
class Service:
    """All that one launcher has left running. A `shared` one serves several variants."""

    variant: str
    launcher: Launcher
    log: str
    shared: bool = False
    kind: str = "serve"  # Or the step that left it behind.
    addresses: set[str] = field(default_factory=set)
    _paused: bool = False
    _backlog: int = 0

    def pause(self) -> None:
        if self._paused or self.shared:
            return
        stopped: set[int] = set()
        while fresh := [each for each in self.launcher.members() if each not in stopped]:
            _send(signal.SIGSTOP, fresh)  # One of them may fork meanwhile.
            stopped.update(fresh)
        self._paused = True

    def resume(self) -> None:
        if self._paused:
            _send(signal.SIGCONT, reversed(self.launcher.members()))
            self._paused = False

    def note_addresses(self) -> None:
        self.addresses |= processes.listening(self.launcher.members())
        self._backlog = processes.backlog(self.addresses) if self.addresses else 0

    def is_called(self) -> bool:
        """Has a client come to it since `note_addresses`, while it was paused?"""
        waits = self._paused and self.addresses
        return bool(waits and processes.backlog(self.addresses) > self._backlog)

    def death(self) -> str:
        """Why it no longer serves, or nothing. Other leftovers are free to end."""
        ended = self.launcher.finish(0) if self.kind == "serve" else None
        if ended and (ended.error or ended.exit_code):
            return f"its server has ended: {ended.explain(self.log)}"
        gone = not any(map(processes.is_alive, self.launcher.members()))
        # What `prepare` starts may be meant for one run, as `iperf3 -s -1` is.
        if gone and (ended or (self.addresses and self.kind != "prepare")):
            return f"its server has ended{tail(self.log)}"
        return ""

    def stop(self) -> None:
        """Gives a server the chance to end in good order. Closing the launcher kills the rest."""
        self.resume()
        if self.kind == "serve":
            _send(signal.SIGTERM, self.launcher.members())
            self.launcher.finish(_SECONDS_TO_END)


def free_port(taken: Iterable[int]) -> int:
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            if (port := int(probe.getsockname()[1])) not in taken:
                return port


def _send(number: int, members: Iterable[int]) -> None:
    for process in members:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process, number)
