"""Which profilers suit a command, from the best to the last resort."""

import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from harness.measure.launcher.client import Launch
from harness.measure.profilers.base import Profiler, Task
from harness.measure.profilers.callgrind import Callgrind
from harness.measure.profilers.folded import Folded
from harness.measure.profilers.perf import Perf
from harness.measure.profilers.python import CProfile, PySpy
from harness.spec.profiler import ProfilerChoice
from harness.spec.template import words_in

Makers = dict[str, Callable[[Task], Profiler]]  # By name.

TRACERS = (Callgrind.name, CProfile.name)  # They see every call, where the others sample.
_PYTHON = re.compile(r"\b(?:python|pypy)[\d.]*t?(?:\s|$)")
# Seconds. py-spy can take a tenth of this to find the interpreter, and longer behind a shell.
_TO_ATTACH = 1.0
_PROFILERS: Makers = {each.name: each for each in (Perf, Callgrind, PySpy, CProfile)}


def profilers_for(
    chosen: ProfilerChoice | None,
    launches: Sequence[Launch],
    seconds: float,
    *,
    counted: bool = False,
    served: bool = False,
) -> Makers:
    """`counted` says that instructions are to be explained, and `served` that a server works."""
    if chosen and chosen.command not in _PROFILERS:
        return {"The profiler's command": partial(Folded, choice=chosen)}
    names = [Callgrind.name, Perf.name] if counted else [Perf.name, Callgrind.name]
    if chosen:
        names = [chosen.command]
    elif served:
        names = [Perf.name]
    elif all(any(_is_python(word, each) for word in _programs(each)) for each in launches):
        is_direct = all(_is_python(each.argv[0], each) for each in launches)
        python = [CProfile.name, PySpy.name]
        names[:0] = python[::-1] if is_direct and seconds >= _TO_ATTACH else python
    return {name: _PROFILERS[name] for name in names}


def _programs(launch: Launch) -> list[str]:
    """The words that may name one, also within a line of shell."""
    is_script = len(launch.argv) > 2 and launch.argv[1] in ("-c", "-ec")
    words = words_in(launch.argv[2]) if is_script else launch.argv
    # A script may be the mere input of another program, as in `gzip tool.py`.
    starts = ["", *words]
    return [
        word
        for before, word in zip(starts, words, strict=False)
        if _PYTHON.fullmatch(Path(word).name)
        or re.fullmatch(r"|[|&;(]+|exec|env|run|\w+=.*", before)
    ]


def _is_python(word: str, launch: Launch) -> bool:
    if _PYTHON.fullmatch(Path(word).name):
        return True
    path = word if "/" in word else shutil.which(word, path=launch.env.get("PATH"))
    with suppress(OSError, ValueError), Path(launch.cwd, path or "").open("rb") as file:
        line = file.readline(200).decode(errors="replace")
        return line.startswith("#!") and bool(_PYTHON.search(line))
    return False
