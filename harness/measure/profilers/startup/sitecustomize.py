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

_ONE_FOR_ALL_THREADS = sys.version_info >= (3, 12)
# CPU time is slower to read than the time of day, but other programs cannot add to it.
_CLOCK = time.process_time_ns if _ONE_FOR_ALL_THREADS else time.thread_time_ns
if os.environ.get("HARNESS_PROFILES_WAITING"):
    _CLOCK = time.perf_counter_ns

_profiles: list[cProfile.Profile] = []


def _start(*_: object) -> None:
    # The time in built-in functions then counts for their callers, which have a place in the code.
    profile = cProfile.Profile(_CLOCK, 1e-9, builtins=False)
    _profiles.append(profile)
    profile.enable()


def _named(code: object) -> tuple[str, str]:
    name = getattr(code, "co_qualname", getattr(code, "co_name", code))
    return str(name), getattr(code, "co_filename", "")


def _save(folder: str) -> None:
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
    path = os.path.join(folder, str(os.getpid()))  # noqa: PTH118
    with open(path, "wb") as file:  # noqa: PTH123
        marshal.dump(rows, file, 2)  # Every Python reads this version.
    os.rename(path, f"{path}.calls")  # noqa: PTH104


def _import_the_hidden_one() -> None:
    """The program's own environment may have a module of this name."""
    sys.path.remove(os.path.dirname(__file__))  # noqa: PTH120
    ours = sys.modules.pop(__name__)
    with suppress(ImportError):
        __import__(__name__)
    sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    _import_the_hidden_one()
    atexit.register(_save, os.environ["HARNESS_PROFILES"])
    if not _ONE_FOR_ALL_THREADS:
        threading.setprofile(_start)
    _start()
