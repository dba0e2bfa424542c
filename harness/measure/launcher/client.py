"""The harness's end of a launcher process."""

import marshal
import os
import select
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import harness
from harness.errors import HarnessError
from harness.measure import processes
from harness.measure.launcher import linux

_BOOT = (
    "import sys; sys.path.append({root!r});"
    " from harness.measure.launcher.server import serve;"
    " serve(*{descriptors!r}, {scratch!r}, timed={timed!r}, portable={portable!r})"
)
_TAIL_BYTES = 2000  # With the lines below, enough for the end of a traceback.
_TAIL_LINES = 12


@dataclass(frozen=True)
class Launch:
    """`env` is laid over the inherited environment. An empty stream's name inherits that too."""

    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: str
    stdin: str = os.devnull
    stdout: str = os.devnull
    stderr: str = os.devnull
    timeout: float | None = None
    cpus: Sequence[int] = ()


@dataclass(frozen=True)
class Exit:
    """`error` says why a process could not start or had to be stopped."""

    wall: float = 0.0
    user: float = 0.0
    system: float = 0.0
    memory: int = 0
    first_thread: float = 0.0  # Its CPU time. With `waited`, it is zero where it cannot be read.
    waited: float = 0.0  # By that thread, for a CPU.
    started: float = 0.0  # By `time.perf_counter`, which all processes share.
    late: float = 0.0  # The part of `wall` after its end, in which the launcher waited for a CPU.
    exit_code: int | None = None
    timed_out: bool = False
    leftovers: bool = False
    error: str = ""
    group: int = 0

    def explain(self, log: str) -> str:
        """What went wrong, and the end of the log."""
        cause = self.error or f"exit code {self.exit_code}"
        if not self.error and self.exit_code and self.exit_code < 0:
            cause = f"killed by signal {-self.exit_code} ({signal.strsignal(-self.exit_code)})"
        return cause + tail(log)


def tail(path: str) -> str:
    """The file's last lines, after a line break; nothing if it has none."""
    with suppress(OSError), Path(path).open("rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
        lines = file.read(_TAIL_BYTES).decode(errors="replace").strip().splitlines()
        return "".join(f"\n{line}" for line in lines[-_TAIL_LINES:])
    return ""


class Launcher:
    """When it closes or the harness dies, the launcher kills all that it has started."""

    def __init__(
        self, environment: Mapping[str, str], scratch: Path, *, timed: bool, portable: bool = False
    ) -> None:
        (requests, to_requests), (from_replies, replies), (lifeline, self._lifeline) = (
            os.pipe() for _ in range(3)
        )
        theirs = requests, replies, lifeline
        boot = _BOOT.format(
            root=str(Path(harness.__file__).parent.parent),
            descriptors=theirs,
            scratch=str(scratch),
            timed=timed,
            portable=portable,
        )
        # In a group of its own, it outlasts a signal to ours long enough to clean up.
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", boot],
            stdin=subprocess.DEVNULL,
            env=environment,
            pass_fds=theirs,
            process_group=0,
        )
        for descriptor in theirs:
            os.close(descriptor)
        self._requests, self._replies = os.fdopen(to_requests, "wb"), os.fdopen(from_replies, "rb")
        self._asked = self._answered = 0
        self._last: Exit | None = None
        self._groups: set[int] = set()
        self._timed, self._adopts = timed, not portable and linux.available()
        self._poll = select.poll()
        self._poll.register(self._replies)

    def run(self, launch: Launch) -> Exit:
        self.start(launch)
        done = self.finish(None)
        assert done is not None
        return done

    def start(self, launch: Launch) -> None:
        if self._answered != self._asked:  # An interrupt broke off the wait for the last one.
            self._process.send_signal(signal.SIGUSR1)
            self.finish(None)
        self._asked += 1
        with suppress(BrokenPipeError):
            self._requests.write(marshal.dumps((self._asked, vars(launch))))
            self._requests.flush()

    def finish(self, seconds: float | None) -> Exit | None:
        """How the last process ended, or None if it is still running after so long."""
        if self._answered != self._asked:
            if not self._poll.poll(None if seconds is None else 1000 * seconds):
                return None
            try:
                self._answered, reply = marshal.load(self._replies)
            except EOFError as error:
                raise HarnessError("the launcher process has died") from error
            self._last = Exit(**reply)
            self._groups.add(self._last.group)
        return self._last

    def members(self) -> list[int]:
        """Returns the processes that it has started and that still run, parents first."""
        if self._adopts:
            found = processes.descendants(self._process.pid)
            # A timed one's first child is the shell that starts the runs.
            return found[1:] if self._timed else found
        import psutil

        found = [each.pid for each in psutil.Process(self._process.pid).children(recursive=True)]
        for process in psutil.pids() if not self._timed else ():
            with suppress(OSError):
                found += [process] * (os.getpgid(process) in self._groups - {0})
        return list(dict.fromkeys(found))

    def close(self) -> None:
        with suppress(BrokenPipeError):
            os.write(self._lifeline, b".")
        os.close(self._lifeline)
        self._process.wait()
        with suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()
