"""How long a run of several threads or processes waited for CPUs that other programs held.

For one thread the kernel's count is exact, and the launcher reads it. For several it is not: it
includes their waits for each other, and is lost when a child ends. So on a busy machine the threads
are looked at every few milliseconds, and

    waited = the time in which any of them could run - the time that their work would take alone.

While none can run, the program sleeps or waits for I/O, and that time is never taken out. Work that
`k` threads want to do at once takes 1 / min(k, cores) of its CPU time, and at least that of the
busiest thread. These are the two bounds on a schedule in Graham (1969), "Bounds on multiprocessing
timing anomalies".

A look takes a core, and so makes a thread that wakes meanwhile seem to have been runnable. Lest
that hide many short waits for a disk, no more is taken out than the kernel's own counts add up to.
"""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

import psutil

from harness.measure import processes

_PAUSE = 0.002  # Seconds between looks. Each sleep is then known to about a millisecond.
_OUR_SHARE = 0.15  # Of a core, at most, goes on looking at a tree with many threads.
_STRETCH = 0.05  # Seconds. Threads that share a core each get several turns within it.
_FEWEST_LOOKS = 3  # With fewer, a sleep could be half the run and go unseen.
_BUSY = 0.1  # Of all cores. With less for others, few runs wait, and looking would cost more.
_MEMORY = 3.0  # Seconds over which the load is averaged, which is several of its bursts.
_SHORTEST_WATCH = 0.1  # Seconds. The kernel counts the load in ticks of 10 ms.


class Look(NamedTuple):
    at: float  # By `time.perf_counter`.
    runnable: int
    seconds: dict[int, float]  # Each thread's CPU time so far.
    queued: dict[int, float]  # And its time in the queue for a CPU.


class Load:
    """The share of the machine that other programs have used during the latest runs."""

    def __init__(self) -> None:
        self._others = self._seconds = 0.0

    @property
    def is_busy(self) -> bool:
        capacity = self._seconds * (os.cpu_count() or 1)
        return self._seconds > _SHORTEST_WATCH and self._others > _BUSY * capacity

    @contextmanager
    def noting(self) -> Iterator[None]:
        started, before = time.perf_counter(), _foreign_seconds()
        yield
        seconds = time.perf_counter() - started
        kept = _MEMORY / (_MEMORY + seconds)
        self._others = kept * self._others + _foreign_seconds() - before
        self._seconds = kept * self._seconds + seconds

    def discount(self, cpu_of_run: float) -> None:
        self._others -= cpu_of_run


class ThreadWatch:
    """Make one right before a run, and call `look` during it."""

    def __init__(self, members: Callable[[], list[int]]) -> None:
        self._members, self.pause = members, _PAUSE
        self.looks = [Look(0.0, *processes.threads(members()))]

    def look(self) -> None:
        at, spent, members = time.perf_counter(), time.thread_time(), self._members()
        runnable, seconds, queued = processes.threads(members)
        if not runnable and self._members() != members:  # A fork or an exit slipped past.
            runnable = 1
        self.looks.append(Look((at + time.perf_counter()) / 2, runnable, seconds, queued))
        self.pause = max(_PAUSE, (time.thread_time() - spent) / _OUR_SHARE)


def waiting_of(
    looks: Sequence[Look], start: float, wall: float, cpu: float, cores: int
) -> tuple[float, float]:
    """Returns the seconds waited, and the run's width (see `Run`); zeros where too little is known.

    The first look is from before the run.
    """
    before = looks[0]
    during = [each._replace(at=each.at - start) for each in looks[1:] if 0 < each.at - start < wall]
    if len(during) < _FEWEST_LOOKS or not cpu:
        return 0.0, 0.0
    edges = [0.0, *((a.at + b.at) / 2 for a, b in pairwise(during)), wall]
    spans = zip(during, pairwise(edges), strict=True)
    runnable = sum(until - since for look, (since, until) in spans if look.runnable)
    alone, known = cpu, dict(before.seconds)
    for _, group in groupby(during, key=lambda look: look.at // _STRETCH):
        stretch = list(group)
        latest = {thread: now for look in stretch for thread, now in look.seconds.items()}
        work = Counter({thread: now - known.get(thread, 0.0) for thread, now in latest.items()})
        known |= latest
        at_once = min(
            median_low([look.runnable for look in stretch if look.runnable] or [1]), cores
        )
        total = sum(work.values())
        alone -= total - max(total / at_once, max(work.values(), default=0.0))
    waited = min(runnable - alone, _queued_in_all(before, during, cpu))
    return max(waited, 0.0), cpu / max(alone, cpu / cores)


def _queued_in_all(before: Look, during: Sequence[Look], cpu: float) -> float:
    """Work that ended between two looks is taken to have queued as much as the rest."""
    seconds = {thread: now for look in during for thread, now in look.seconds.items()}
    queued = {thread: now for look in during for thread, now in look.queued.items()}
    seen = sum(now - before.seconds.get(thread, 0.0) for thread, now in seconds.items())
    in_queue = sum(now - before.queued.get(thread, 0.0) for thread, now in queued.items())
    return in_queue * max(cpu / seen, 1.0) if seen > 0 else math.inf


def _foreign_seconds() -> float:
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system - time.process_time())
