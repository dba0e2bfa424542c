"""The CPU time and the memory of a run's whole process tree, and of its variant's servers.

The kernel adds up the CPU time of children that are waited for, and knows the peak memory of the
largest one. The rest is found by looking at the tree now and then.
"""

import time
from collections.abc import Callable

from harness.measure import processes
from harness.measure.launcher.client import Exit

# Seconds between looks, and the share of a core that they may take: closely where memory or CPU
# time decides, and else so seldom that no timing feels it.
_CLOSELY, _LIGHTLY = (0.002, 0.2), (0.01, 0.005)
_LONGEST_PAUSE = 0.25  # Seconds. Even a large tree is sampled this often.
_WORTH_A_LOOK = 1.02  # Shared pages are slow to count, so the plain sum must have grown first.


class Usage:
    """Make one right before a run, and call `look` during it."""

    def __init__(
        self, tree: Callable[[], list[int]], servers: Callable[[], list[int]], *, closely: bool
    ) -> None:
        self._tree, self._servers = tree, servers
        self.pause, self._share = _CLOSELY if closely else _LIGHTLY
        self._shortest = self.pause
        self._peak = 0
        self._cpu_seen: dict[int, float] = {}
        for process in (serving := servers()):
            processes.reset_peak(process)
        self._servers_before = _cpu_of(serving)

    def look(self) -> None:
        started, tree = time.perf_counter(), self._tree()
        # A parent that ignores SIGCHLD leaves its children's time in nobody's account.
        for process in tree:
            self._cpu_seen[process] = processes.own_cpu(process) or self._cpu_seen.get(process, 0)
        if len(everyone := tree + self._servers()) > 1:
            resident = sum(map(processes.resident_bytes, everyone))
            # Pages that a fork shares are copied later on, while the plain sum stays as it is.
            if resident > self._peak * _WORTH_A_LOOK:
                self._peak = max(self._peak, sum(map(processes.proportional_bytes, everyone)))
        needed = (time.perf_counter() - started) / self._share
        self.pause = min(max(self._shortest, needed), _LONGEST_PAUSE)

    def metrics(self, done: Exit) -> dict[str, float]:
        user, system, memory = done.user, done.system, max(done.memory, self._peak)
        user += max(sum(self._cpu_seen.values()) - user - system, 0.0)
        if serving := self._servers():
            before, now = self._servers_before, _cpu_of(serving)
            exact, in_user, in_system = (max(b - a, 0) for a, b in zip(before, now, strict=True))
            part = in_system / (in_user + in_system or 1)
            user, system = user + exact * (1 - part), system + exact * part
            held = sum(map(processes.proportional_bytes, serving)) if len(serving) > 1 else 0
            memory = max(memory, done.memory + max(held, *map(processes.peak_bytes, serving)))
        return {
            "wall": done.wall,
            "cpu": round(user + system, 6),
            "user": round(user, 6),
            "system": round(system, 6),
            "memory": memory,
        }


def _cpu_of(serving: list[int]) -> tuple[float, float, float]:
    """Their seconds so far, and the coarser count of user and of system time."""
    counts = [processes.counted_cpu(process) for process in serving]
    user, system, children = map(sum, zip((0.0, 0.0, 0.0), *counts, strict=True))
    return sum(map(processes.own_cpu, serving)) + children, user, system
