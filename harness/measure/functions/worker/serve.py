"""A worker's life: import the benchmarks once, then fork for each one that it is asked to run.

The fork keeps benchmarks apart: what one leaves behind, or a crash, never reaches the next.
Every request gets one reply, which is a status and a value.
"""

from __future__ import annotations

import faulthandler
import gc
import importlib
import marshal
import os
import resource  # noqa: F401 (once, and not in every fork)
import signal
import sys

from .imports import Finder
from .suite import benchmarks_in
from .trial import Trial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .suite import Benchmark

SHOW_STACK = signal.SIGUSR2
HEADER = 4  # Bytes that give a message's length.
_FORMAT = 4  # Of `marshal`. Every Python since 3.4 reads it.


def encoded(message: Any) -> bytes:
    data = marshal.dumps(message, _FORMAT)
    return len(data).to_bytes(HEADER, "big") + data


def main(task: dict[str, Any]) -> None:
    if task["cpus"]:
        os.sched_setaffinity(0, task["cpus"])
    sys.path += task["last"]
    worker = Worker(task)
    if "loop" in task:
        worker.loop(*task["loop"])
    else:
        worker.serve(task["requests"], task["replies"])


class Worker:
    def __init__(self, task: dict[str, Any]) -> None:
        self._modules: list[tuple[str, str]] = task["modules"]
        self._finder = Finder(task)
        sys.meta_path.insert(0, self._finder)
        self._benchmarks: dict[tuple[str, str], list[Benchmark]] = {}

    def serve(self, requests: str, replies: str) -> None:
        faulthandler.enable()
        faulthandler.register(SHOW_STACK)
        self._requests, self._replies = os.open(requests, os.O_RDONLY), open(replies, "wb")  # noqa: SIM115
        self._reply("ok", sys.executable)
        for module in self._modules:
            self._answer(self._load, *module)
        gc.collect()  # So that the collector's phase does not depend on what was imported.
        threading = sys.modules.get("threading")
        # A fork lacks the threads that imports have started, and macOS forbids many calls in one.
        forks = sys.platform != "darwin" and not (threading and threading.active_count() > 1)
        self._reply("ok", (forks, self._finder.audit({})[1]))
        while request := self._request():
            if not forks or not (child := os.fork()):
                self._run(*request)
            status = os.waitpid(child, 0)[1]
            self._reply("exit", -os.WTERMSIG(status) or os.WEXITSTATUS(status))
        os._exit(0)

    def loop(
        self, key: tuple[Any, ...], folder: str, between_setups: int, warm_up: int, calls: int
    ) -> None:
        """Makes the calls with no harness at the other end, for a profiler."""
        self._load(*key[:2])
        os.chdir(folder)
        trial = Trial(self._find(*key))
        trial.set_up(between_setups)
        trial.profile(warm_up, calls)
        trial.tear_down()

    def _load(self, module: str, wanted: str) -> list[dict[str, Any]]:
        found = list(benchmarks_in(importlib.import_module(module), wanted))
        self._benchmarks[module, wanted] = found
        return [each.describe() for each in found]

    def _find(self, module: str, wanted: str, name: str, label: str, place: int) -> Benchmark:
        """By its label, since a set of parameters has another order in each process."""
        alike = [each for each in self._benchmarks[module, wanted] if each.name == name]
        return next((each for each in alike if each.label == label), None) or alike[place]

    def _run(self, key: tuple[Any, ...], folder: str, seed: int) -> None:
        try:
            os.setpgid(0, 0)
            os.chdir(folder)
            os.environ["HARNESS_SEED"] = str(seed)
            self._reply("ok", os.getpid())
            trial = None
            while request := self._request():
                trial = trial or Trial(self._find(*key))
                if request[0] == "audit":
                    self._answer(self._finder.audit, trial.imported)
                else:
                    self._answer(getattr(trial, request[0]), *request[1:])
            os._exit(0)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(1)

    def _answer(self, action: Callable[..., object], *arguments: object) -> None:
        process = os.getpid()
        try:
            reply = "ok", action(*arguments)
        except BaseException as error:  # `sys.exit` in a benchmark is a failure too.
            reply = _status(action, error), _traceback(error)
        if os.getpid() != process:  # The benchmark has forked, and its child has come back here.
            os._exit(0)
        self._reply(*reply)

    def _request(self) -> Any:
        size = int.from_bytes(os.read(self._requests, HEADER), "big")
        return marshal.loads(os.read(self._requests, size)) if size else None

    def _reply(self, status: str, value: object) -> None:
        self._replies.write(encoded((status, value)))
        self._replies.flush()


def _status(action: Callable[..., object], error: BaseException) -> str:
    """As in asv, a setup skips by NotImplementedError, and a benchmark by SkipNotImplemented."""
    in_setup = action.__name__ in ("set_up", "make_cache")
    is_skip = type(error).__name__ == "SkipNotImplemented"
    return (
        "skipped" if is_skip or (in_setup and isinstance(error, NotImplementedError)) else "failed"
    )


def _traceback(error: BaseException) -> str:
    """What was raised, and then the frames that are not the worker's own."""
    import traceback

    ours = (os.path.dirname(__file__), "<frozen", importlib.__file__)
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
    ]
    raised = "".join(traceback.format_exception_only(type(error), error)).strip()
    stack = "".join(traceback.format_list(frames))
    return f"{raised}\nTraceback (most recent call last):\n{stack}".rstrip() if stack else raised
