"""The harness's end of one variant's workers, which it starts afresh again and again."""

import marshal
import os
import select
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.measure.functions.worker import serve
from harness.measure.launcher.client import Exit, Launch, Launcher
from harness.model import Status
from harness.units import SECONDS, format_quantity

SCRIPT = str(Path(serve.__file__).with_name("__main__.py"))
_POLL_MILLISECONDS = 20  # How soon the end of a worker is noticed.
_SECONDS_TO_SHOW_STACK = 0.1
_MOST_LINES = 20
_LONGEST_MESSAGE = 6000  # Characters. An exception may hold all of its input.


class Failure(Exception):
    """A benchmark raised, hung, crashed or was `skipped`."""

    def __init__(self, status: Status, message: str, *, skipped: bool = False) -> None:
        super().__init__(message)
        self.status, self.message, self.skipped = status, message[:_LONGEST_MESSAGE], skipped


class Interpreter:
    """One process at a time, which imports the modules and forks for each benchmark.

    Starting, asking and receiving are apart, so that several can work at once.
    """

    def __init__(self, folder: Path, environment: Mapping[str, str], stack: ExitStack) -> None:
        self.pipes = {name: str(folder / name) for name in ("requests", "replies")}
        self.served: set[str] = set()  # The benchmarks that this process has run.
        self.is_running = self.forks = self._is_ending = False
        self._launcher = Launcher(environment, folder.parent, timed=False)
        self._log = str(folder / "log")
        self.child = 0
        self._pipes: list[int] = []
        self._received = b""
        stack.callback(self._launcher.close)
        stack.callback(self.stop)

    def start(self, launch: Launch) -> None:
        self.stop()
        for name in self.pipes.values():
            Path(name).unlink(missing_ok=True)
            os.mkfifo(name)
            self._pipes.append(os.open(name, os.O_RDWR))
        self._poll = select.poll()
        self._poll.register(self._pipes[1], select.POLLIN)
        self._launcher.start(replace(launch, stderr=self._log))
        self.is_running, self._received = True, b""

    def await_end(self, seconds: float) -> None:
        """Until the last benchmark's process is gone, it could take a request from the pipe."""
        with suppress(Failure):
            if self._is_ending:
                self._is_ending = False
                self._reply(seconds)

    def begin(self, key: Sequence[object], folder: Path | str, seed: int) -> None:
        """Asks for a process for one benchmark. The answer is its id, for `child`."""
        os.truncate(self._log, 0)
        self.ask(tuple(key), str(folder), seed)

    def ask(self, *request: object) -> None:
        self._signal(signal.SIGCONT)
        os.write(self._pipes[0], serve.encoded(request))

    def receive(self, seconds: float) -> Any:
        status, value = self._reply(seconds)
        if status == "exit":
            self._end_child()
            raise Failure("failed", self._crash(Exit(exit_code=value)))
        if status != "ok":
            raise Failure("failed", value, skipped=status == "skipped")
        return value

    def pause(self) -> None:
        """Its threads and children must not run in another variant's time."""
        self._signal(signal.SIGSTOP)

    def end(self) -> None:
        """Ends the benchmark's process, and does not wait for that."""
        if not self.forks:
            self.stop()
        elif self.child:
            self._end_child()
            self._is_ending = True

    def stop(self) -> None:
        self.served, self._is_ending = set(), False
        self._end_child()
        while self.is_running:  # The launcher may not even have started it yet.
            for process in self._launcher.members():
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(process, signal.SIGKILL)
            self.is_running = not self._launcher.finish(_POLL_MILLISECONDS / 1000)
        while self._pipes:
            os.close(self._pipes.pop())

    def _reply(self, seconds: float) -> tuple[str, Any]:
        deadline = time.monotonic() + seconds
        while True:
            end = serve.HEADER + int.from_bytes(self._received[: serve.HEADER])
            if len(self._received) >= end:
                message, self._received = self._received[serve.HEADER : end], self._received[end:]
                return marshal.loads(message)  # type: ignore[no-any-return]
            if self._poll.poll(_POLL_MILLISECONDS):
                self._received += os.read(self._pipes[1], 2**16)
            elif done := self._launcher.finish(0):
                self.stop()
                raise Failure("failed", self._crash(done))
            elif time.monotonic() > deadline:
                raise self._timed_out(seconds)

    def _crash(self, done: Exit) -> str:
        return f"the interpreter ended: {done.explain(os.devnull)}{self._stack()}"

    def _timed_out(self, seconds: float) -> Failure:
        os.truncate(self._log, 0)
        for process in [self.child] if self.child else self._launcher.members()[:1]:
            with suppress(ProcessLookupError):
                os.kill(process, serve.SHOW_STACK)
        time.sleep(_SECONDS_TO_SHOW_STACK)
        self.stop()
        limit = format_quantity(seconds, SECONDS)
        return Failure("timeout", f"still running after {limit}{self._stack()}")

    def _stack(self) -> str:
        """The end of what it wrote to standard error, without the worker's own frames."""
        ours = str(Path(SCRIPT).parent), '"<frozen', "Extension modules"
        lines: list[str] = []
        with suppress(OSError), Path(self._log).open("rb") as log:
            log.seek(max(os.fstat(log.fileno()).st_size - _LONGEST_MESSAGE, 0))
            lines = log.read().decode(errors="replace").replace("\0", "").splitlines()
        kept = [line for line in lines if line.strip() and not any(each in line for each in ours)]
        return "".join(f"\n{line}" for line in kept[-_MOST_LINES:])

    def _end_child(self) -> None:
        self._signal(signal.SIGKILL)  # Also whatever the benchmark has left running.
        self.child = 0

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if self.child:
                os.killpg(self.child, number)
