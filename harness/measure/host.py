"""Facts about the machine, and signs that it was busy or throttled."""

import os
import platform
import re
import time
from contextlib import suppress
from pathlib import Path

import numpy
import psutil
import scipy

import harness
from harness.model import Caveat
from harness.units import format_percent

_BUSY_SHARE = 0.25  # Of all cores. A desktop's idle work stays below it.
_STOLEN_SHARE = 0.05  # Taken by the hypervisor. A quiet virtual machine loses about 1%.
_SHORTEST_WATCH = 0.3  # Seconds. The kernel counts in ticks of 10 ms.
_CPUS = Path("/sys/devices/system/cpu")


def host_facts() -> dict[str, object]:
    """No name, path or variable is among them, since people publish experiments."""
    model = re.search(r"^model name\s*: (.+)", _read(Path("/proc/cpuinfo")), re.MULTILINE)
    return {
        "system": f"{platform.system()} {platform.release()}",
        "architecture": platform.machine(),
        "cpu": model[1] if model else platform.machine(),
        "cores": os.cpu_count(),
        "memory": psutil.virtual_memory().total,
        "governor": _read(_CPUS / "cpu0/cpufreq/scaling_governor").strip() or None,
        "load": round(os.getloadavg()[0], 2),
    }


def versions() -> dict[str, str]:
    found = {module.__name__: module.__version__ for module in (harness, numpy, scipy)}
    return found | {"python": platform.python_version()}


class HostWatch:
    """Reads the kernel's counters before and after, so that it costs nothing in between."""

    def __init__(self) -> None:
        self._start = time.monotonic(), time.process_time(), *_cpu_seconds(), _throttlings()

    def caveats(self, cpu_of_runs: float) -> list[Caveat]:
        now = time.monotonic(), time.process_time(), *_cpu_seconds(), _throttlings()
        wall, own, busy, stolen, throttlings = (
            b - a for a, b in zip(self._start, now, strict=True)
        )
        capacity = wall * (os.cpu_count() or 1)
        others = (busy - own - cpu_of_runs) / capacity
        found = []
        if wall > _SHORTEST_WATCH and (others > _BUSY_SHARE or stolen > _STOLEN_SHARE * capacity):
            share = format_percent(min(max(others, 0) + stolen / capacity, 1))
            message = f"Other work kept {share} of this machine busy; a quiet one needs fewer runs."
            found.append(Caveat("busy", message))
        if throttlings:
            message = "The CPU was throttled by heat or by a container's quota, which adds noise."
            found.append(Caveat("throttled", message))
        return found


def _cpu_seconds() -> tuple[float, float]:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system, getattr(times, "steal", 0.0)


def _throttlings() -> int:
    quota = "".join(_read(Path("/sys/fs/cgroup", name)) for name in ("cpu.stat", "cpu/cpu.stat"))
    heat = (_read(path) for path in _CPUS.glob("cpu*/thermal_throttle/core_throttle_count"))
    return sum(int(count or 0) for count in (*re.findall(r"nr_throttled (\d+)", quota), *heat))


def _read(path: Path) -> str:
    """Returns the file's text, or an empty one on a system that lacks the file."""
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""
