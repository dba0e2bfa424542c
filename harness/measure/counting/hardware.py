"""The processor's own counters, read by `perf stat`. Its CSV is described in perf-stat(1)."""

import re
from collections import defaultdict
from pathlib import Path

from harness.measure.extra_runs import ToolError, prefixed
from harness.measure.launcher.client import Launch
from harness.model import INSTRUCTIONS

# By metric. Only user space is counted: the kernel's share wobbles, and takes more permission.
EVENTS = {
    INSTRUCTIONS: "instructions",
    "cycles": "cycles",
    "cache_misses": "cache-misses",
    "branch_misses": "branch-misses",
}
# In percent of the run. The two kinds of core in a hybrid processor each round their own share.
_WHOLE_RUN = 99.0


def under_perf(launch: Launch, perf: str, folder: Path) -> Launch:
    """The instructions are pinned (`D`), so that only the other events may have to take turns."""
    events = ",".join(f"{e}:u{'D' * (name == INSTRUCTIONS)}" for name, e in EVENTS.items())
    options = "--no-scale", "-x", ";", "-e", events, "-o", folder / "counts"
    return prefixed(launch, perf, "stat", *options, "--")


def read(folder: Path) -> dict[str, float]:
    """Returns the events that were counted throughout. An estimate is no count."""
    metrics = {event: name for name, event in EVENTS.items()}
    counts: dict[str, float] = defaultdict(float)
    shares: dict[str, float] = defaultdict(float)
    path = folder / "counts"
    for line in path.read_text(errors="replace").splitlines() if path.exists() else ():
        if len(fields := line.split(";")) > 4 and fields[0].isdecimal():
            for name in (metrics[w] for w in re.split("[/:]", fields[2]) if w in metrics):
                counts[name] += int(fields[0])
                shares[name] += float(fields[4].replace(",", "."))
    whole = {name: count for name, count in counts.items() if shares[name] >= _WHOLE_RUN}
    if not whole.get(INSTRUCTIONS):
        raise ToolError(
            "the hardware did not count all of its instructions; set `counter: valgrind`"
        )
    return whole
