"""What Linux tells about running processes. Elsewhere, and for one that has ended, it is zero."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress

_TICKS = os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")
_LISTENING = {"tcp": "0A", "udp": "07"}  # The state of such a socket in its table in /proc/net.
_ACCEPTS = 0x10000  # The flag of a listening socket in /proc/net/unix.


def read(path: str) -> str:
    with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (it is hot)
        return file.readall().decode(errors="replace")
    return ""


def descendants(ancestor: int) -> list[int]:
    """Returns all processes below this one, parents before their children."""
    found = [ancestor]
    for process in found:
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{process}/task"):  # noqa: PTH208
                found += map(int, read(f"/proc/{process}/task/{thread}/children").split())
    return found[1:]


def threads(processes: Iterable[int]) -> tuple[int, dict[int, float], dict[int, float]]:
    """Returns how many of their threads could run at once now, and each one's seconds on a CPU
    and in the queue for one."""
    folders: dict[int, str] = {}
    for process in processes:
        with suppress(OSError):
            names = os.listdir(f"/proc/{process}/task")  # noqa: PTH208
            folders |= {int(name): f"/proc/{process}/task/{name}" for name in names}
    # The states come first and in one go, lest the work pass from one thread to another unseen.
    states = [read(f"{each}/stat").rpartition(") ")[2][:1] for each in folders.values()]
    counts = [(thread, read(f"{each}/schedstat").split()) for thread, each in folders.items()]
    ran, queued = ({t: int(found[at]) / 1e9 for t, found in counts if found} for at in (0, 1))
    runnable = [thread for thread, state in zip(folders, states, strict=True) if state == "R"]
    cores: set[int] = set()
    for thread in runnable if len(runnable) > 1 else ():  # A program may confine itself.
        with suppress(OSError):
            cores |= os.sched_getaffinity(thread)
    return min(len(runnable), len(cores) or 1), ran, queued


def is_alive(process: int) -> bool:
    return _status(process)[:1] not in ([], ["Z"])


def own_cpu(process: int) -> float:
    """Seconds of all its threads, from the clock that clock_getcpuclockid(3) names."""
    with suppress(OSError):
        return time.clock_gettime(~process << 3 | 2)
    return 0.0


def counted_cpu(process: int) -> tuple[float, float, float]:
    """In whole ticks: its user time, its system time, and both of the children that it reaped."""
    user, system, *children = map(int, _status(process)[11:15] or "0000")
    return user / _TICKS, system / _TICKS, sum(children) / _TICKS


def resident_bytes(process: int) -> int:
    return int([*read(f"/proc/{process}/statm").split(), "0", "0"][1]) * _PAGE


def proportional_bytes(process: int) -> int:
    """Pages that several processes share count in part, so that sums are true. It is slow."""
    return _kibibytes("Pss", read(f"/proc/{process}/smaps_rollup")) or resident_bytes(process)


def peak_bytes(process: int) -> int:
    return _kibibytes("VmHWM", read(f"/proc/{process}/status"))


def reset_peak(process: int) -> None:
    with suppress(OSError), open(f"/proc/{process}/clear_refs", "w") as file:  # noqa: PTH123
        file.write("5")


def listening(processes: Iterable[int]) -> set[str]:
    """The ports and the paths of Unix sockets on which these accept connections."""
    sockets = set()
    for process in processes:
        with suppress(OSError):
            for name in os.listdir(f"/proc/{process}/fd"):  # noqa: PTH208
                with suppress(OSError):
                    sockets.add(os.readlink(f"/proc/{process}/fd/{name}"))  # noqa: PTH115
    if not any(each.startswith("socket:") for each in sockets):
        return set()
    return {a for a, inode, listens, _ in _sockets() if listens and f"socket:[{inode}]" in sockets}


def backlog(addresses: set[str]) -> int:
    """Grows when a client connects or writes to a server at these addresses that does not run."""
    return sum(waiting for address, _, _, waiting in _sockets() if address in addresses)


def _sockets() -> Iterable[tuple[str, str, bool, int]]:
    """Each one's own address, its inode, whether it listens, and how much waits in it."""
    for table in ("tcp", "tcp6", "udp", "udp6"):
        for row in map(str.split, read(f"/proc/net/{table}").splitlines()[1:]):
            port, unread = (int(row[column].partition(":")[2], 16) for column in (1, 4))
            yield str(port), row[9], row[3] == _LISTENING[table[:3]], unread
    for line in read("/proc/net/unix").splitlines()[1:]:
        if len(row := line.split(maxsplit=7)) == 8:  # Each connection has its server's path.
            yield row[7], row[6], bool(int(row[3], 16) & _ACCEPTS), 1


def _status(process: int) -> list[str]:
    """The fields of /proc/PID/stat from the state on. The name before it may hold anything."""
    return read(f"/proc/{process}/stat").rpartition(")")[2].split()


def _kibibytes(name: str, text: str) -> int:
    match = re.search(rf"^{name}:\s*(\d+)", text, re.MULTILINE)
    return int(match[1]) * 1024 if match else 0
