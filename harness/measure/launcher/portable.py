"""Starting and ending processes on any POSIX system."""

import os
import resource
import signal
import sys
import time
from contextlib import suppress
from typing import Any

Request = dict[str, Any]  # argv, env, cwd, stdin, stdout, stderr, timeout, cpus; "" inherits.
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# Python ignores these, and a child would inherit that.
DEFAULT_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ)
WRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC


class Starter:
    """Each process leads a group, which is how what it leaves behind is found."""

    def __init__(self) -> None:
        self._groups: set[int] = set()
        self.swept: list[resource.struct_rusage] = []  # What the leftovers had used, where known.
        self.ran = self.waited = 0  # Nanoseconds of the last process's first thread, where known.
        self.late = 0  # Nanoseconds that we had to wait for a CPU, to read the clock at its end.

    def start(self, request: Request) -> tuple[int, int]:
        """The process, and the clock in nanoseconds when it started."""
        os.chdir(request["cwd"])
        streams = (("stdin", os.O_RDONLY), ("stdout", WRITE), ("stderr", WRITE | os.O_APPEND))
        actions: list[tuple[Any, ...]] = [
            (os.POSIX_SPAWN_OPEN, descriptor, request[name], flags, 0o666)
            for descriptor, (name, flags) in enumerate(streams)
            if request[name]
        ]
        if request["stderr"] and request["stderr"] == request["stdout"]:
            actions[-1] = (os.POSIX_SPAWN_DUP2, 1, 2)
        argv, environment = request["argv"], os.environ | request["env"]
        started = time.perf_counter_ns()
        process = os.posix_spawn(
            argv[0], argv, environment, file_actions=actions, setpgroup=0, setsigdef=DEFAULT_SIGNALS
        )
        self._groups.add(process)
        return process, started

    def wait(self, process: int) -> tuple[int, int, resource.struct_rusage, int]:
        """Waits for the process, or any if -1, to end or stop. The last is the clock's reading."""
        return *os.wait4(process, os.WUNTRACED), time.perf_counter_ns()

    def sweep(self) -> bool:
        """Kill all that earlier processes left running, and say whether there was any."""
        found = any([kill_group(group) for group in self._groups])  # noqa: C419
        self._groups.clear()
        return found

    def close(self) -> None:
        self.sweep()


def kill_group(leader: int) -> bool:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
        return True
    return False
