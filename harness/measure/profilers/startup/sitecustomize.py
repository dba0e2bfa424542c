"""Runs a Python program under cProfile. Python imports this module by its name, as it starts.

It runs in the program's own Python, from 3.7 on, and imports as little as it can beforehand.
"""

from __future__ import annotations

import atexit
import cProfile
import marshal
import os
import sys
import threading
import time
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_ONE_FOR_ALL_THREADS = sys.version_info >= (3, 12)
# CPU time is slower to read than the time of day, but other programs cannot add to it.
_CLOCK = time.process_time_ns if _ONE_FOR_ALL_THREADS else time.thread_time_ns
if os.environ.get("HARNESS_PROFILES_WAITING"):
    _CLOCK = time.perf_counter_ns

_FOLDER = os.environ.get("HARNESS_PROFILES", "")
_EXIT = os._exit

_profiles: list[cProfile.Profile] = []


def _new_profile() -> cProfile.Profile:
    # The time in built-in functions then counts for their callers, which have a place in the code.
    _profiles.append(cProfile.Profile(_CLOCK, 1e-9, builtins=False))
    return _profiles[-1]


def _start(*_: object) -> None:
    _new_profile().enable()


def _start_anew() -> None:
    """For a fork, whose parent reports the work that came before it."""
    for profile in _profiles:
        profile.disable()
    _profiles.clear()
    _start()


def _named(code: object) -> tuple[str, str]:
    name = getattr(code, "co_qualname", getattr(code, "co_name", code))
    return str(name), getattr(code, "co_filename", "")


def _save() -> None:
    _profiles[0].disable()
    rows = [
        (
            _named(each.code),
            each.inlinetime,
            [(_named(c.code), c.totaltime) for c in each.calls or ()],
        )
        for profile in _profiles
        for each in profile.getstats()
        if _named(each.code)[1] != __file__
    ]
    path = os.path.join(_FOLDER, str(os.getpid()))  # noqa: PTH118
    with open(path, "wb") as file:  # noqa: PTH123
        marshal.dump(rows, file, 2)  # Every Python reads this version.
    os.rename(path, f"{path}.calls")  # noqa: PTH104


def _exit(status: int) -> NoReturn:
    """multiprocessing ends its workers in this way, which skips `atexit`."""
    try:
        _save()
    finally:
        _EXIT(status)


def _import_the_hidden_one() -> None:
    """The program's own environment may have a module of this name."""
    sys.path.remove(os.path.dirname(__file__))  # noqa: PTH120
    ours = sys.modules.pop(__name__)
    with suppress(ImportError):
        __import__(__name__)
    sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    _import_the_hidden_one()
    atexit.register(_save)
    os._exit = _exit
    os.register_at_fork(after_in_child=_start_anew)
    if not _ONE_FOR_ALL_THREADS:
        threading.setprofile(_start)
    if os.environ["HARNESS_PROFILES_WORKER"] in getattr(sys, "argv", ()):
        # The worker of a Python benchmark makes the timed calls through this, and no others.
        vars(sys)["harness_profiled"] = _new_profile().runcall
    else:
        _start()
