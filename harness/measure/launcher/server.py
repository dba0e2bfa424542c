"""The launcher's main loop: take a request, start it, wait, and answer with what it used."""

import marshal
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from harness.measure.launcher.portable import BYTES_PER_RSS_UNIT, Request, Starter, kill_group

ABORT = signal.SIGUSR1
_WANTS_TERMINAL = (signal.SIGTTIN, signal.SIGTTOU)


class Server:
    """A `timed` one sweeps up after every run. The other kind lets a `setup` leave a server."""

    def __init__(self, *, timed: bool, portable: bool) -> None:
        self._timed = timed
        self._starter = _starter(timed=timed, portable=portable)
        self._starting = threading.Lock()
        self._running = 0
        self._timed_out = False
        signal.signal(signal.SIGALRM, self._stop)
        signal.signal(ABORT, self._stop)

    def execute(self, request: Request) -> dict[str, Any]:
        self._timed_out = False
        try:
            with self._starting:
                self._running, started = self._starter.start(request)
        except OSError as error:
            self._starter.sweep() if self._timed else None
            self._starter.swept = []
            return {"error": str(error)}
        if request["timeout"]:
            # An alarm, since waiting with a time limit polls and so would blur the time.
            signal.setitimer(signal.ITIMER_REAL, request["timeout"])
        needs_terminal = False
        while True:
            process, status, usage, ended = self._starter.wait(self._running if self._timed else -1)
            if process == self._running and not os.WIFSTOPPED(status):
                break
            if os.WIFSTOPPED(status) and os.WSTOPSIG(status) in _WANTS_TERMINAL:
                needs_terminal = kill_group(self._running)
        self._running = 0
        signal.setitimer(signal.ITIMER_REAL, 0)
        leftovers = self._timed and self._starter.sweep()
        usages, self._starter.swept = [usage, *self._starter.swept], []
        return {
            "wall": (ended - started) / 1e9,
            "user": sum(each.ru_utime for each in usages),
            "system": sum(each.ru_stime for each in usages),
            "memory": max(each.ru_maxrss for each in usages) * BYTES_PER_RSS_UNIT,
            "first_thread": self._starter.ran / 1e9,
            "waited": self._starter.waited / 1e9,
            "started": started / 1e9,
            "late": self._starter.late / 1e9,
            "exit_code": os.waitstatus_to_exitcode(status),
            "timed_out": self._timed_out,
            "leftovers": leftovers,
            "group": process,
            "error": "it tried to read from the terminal" if needs_terminal else "",
        }

    def end_with(self, lifeline: int, scratch: str) -> None:
        """Wait for the harness to end, however it does, and take every process along."""
        # The main thread must get the signals, or its wait would not be broken.
        signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGALRM, ABORT))
        orderly = os.read(lifeline, 1)
        self._starting.acquire()
        self._starter.close()
        if not orderly:
            import shutil

            shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    def _stop(self, number: int, _: object) -> None:
        if process := self._running:
            self._timed_out = number == signal.SIGALRM
            kill_group(process)
            with suppress(OSError):
                os.kill(process, signal.SIGKILL)  # It may have left its group.


def _starter(*, timed: bool, portable: bool) -> Starter:
    if sys.platform == "linux" and not portable:
        from harness.measure.launcher import linux

        if linux.available():
            return linux.ExactStarter() if timed else linux.AdoptingStarter()
    return Starter()


def serve(requests: int, replies: int, lifeline: int, scratch: str, **kind: bool) -> None:
    for descriptor in (requests, replies, lifeline):
        os.set_inheritable(descriptor, False)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # The harness decides what these mean.
    server = Server(**kind)
    watcher = threading.Thread(target=server.end_with, args=(lifeline, scratch))
    watcher.start()
    # These errors mean that the harness is gone, or that the watcher has reaped the run.
    with suppress(EOFError, OSError), open(requests, "rb") as incoming:
        while True:
            number, request = marshal.load(incoming)
            os.write(replies, marshal.dumps((number, server.execute(request))))
    os.close(replies)
    watcher.join()
