"""Instructions as valgrind counts them. Its manual describes both tools' files."""

import re
import uuid
from collections import Counter
from pathlib import Path

from harness.measure.extra_runs import ToolError, prefixed
from harness.measure.launcher.client import Launch

INSTALL = "install valgrind (apt install valgrind)"
# Callgrind writes and clears its counts on entering these. So a child does not inherit its
# parent's, and none are lost when a process turns into another program.
_BOUNDARIES = ("_Fork", "fork", "vfork", "posix_spawn*", "execve")
_OPTIONS = {
    "cachegrind": ("--cache-sim=no", "--branch-sim=no"),
    "callgrind": ("--separate-recs=1", *(f"--dump-before={name}" for name in _BOUNDARIES)),
}
# With this, cachegrind counts as callgrind always does. Without it, it counts up to 1% more.
AS_CALLGRIND = "--vex-guest-chase=no"
_TOTAL = re.compile(rb"^summary: (\d+)", re.MULTILINE)
# A stage of a pipeline can die unnoticed, as of an instruction that valgrind does not know.
_CRASH = re.compile(r"Process terminating with default action of signal \d+ \((SIGILL|SIGSEGV)\)")


def under_valgrind(launch: Launch, valgrind: str, tool: str, folder: Path, *more: str) -> Launch:
    place = str(folder).replace("%", "%%")
    files = f"--{tool}-out-file={place}/out.%p", f"--log-file={place}/log.%p"
    # Users' own ~/.valgrindrc is meant for other tools.
    general = "--command-line-only=yes", f"--tool={tool}", "--trace-children=yes", "--vgdb=no"
    return prefixed(launch, valgrind, *general, *_OPTIONS[tool], *more, *files, "--")


def keep_dumps(folder: Path) -> None:
    """Callgrind numbers a process's files from 1 again after an exec, and would overwrite them."""
    for path in folder.glob("out.*.[0-9]*"):
        path.rename(path.with_name(f"out.kept-{uuid.uuid4().hex}"))


def outputs(folder: Path) -> list[Path]:
    """Returns the files of all the run's processes."""
    for log in folder.glob("log.*"):
        if crash := _CRASH.search(log.read_text(errors="replace")):
            raise ToolError(
                f"a process died of {crash[1]} under valgrind; build it without -march=native"
                " and sanitizers"
            )
    return sorted(folder.glob("out.*"))


def read(folder: Path) -> int:
    counts = {path.name: _TOTAL.findall(path.read_bytes()) for path in outputs(folder)}
    if not all(counts.get(f"out{log.suffix}") for log in folder.glob("log.*")):
        raise ToolError(
            "a process was killed, and valgrind could not write its count; end it with SIGTERM"
        )
    if not (total := sum(int(each) for found in counts.values() for each in found)):
        raise ToolError("valgrind wrote no count")
    return total


def is_plain(folder: Path, launch: Launch) -> bool:
    """Did each process run one program from its start, as cachegrind's counts assume?

    A file names its process's last program, and a fork's names that of its parent.
    """
    commands = Counter(_command(path) for path in outputs(folder))
    return commands[" ".join(launch.argv).split("\n")[0].strip()] == 1 == max(commands.values())


def _command(path: Path) -> str:
    with path.open(errors="replace") as file:
        return next((line[4:].strip() for line in file if line.startswith("cmd:")), "")
