"""Turns a profiler's frames into functions that have the same name in every build."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from harness.masking import Secrets
from harness.measure.profilers.base import Stacks
from harness.profiles.model import Function, Stack

# What compilers and linkers add: clones of a function, Rust's hash, and a symbol's version.
_SUFFIX = re.compile(
    r"(?: \[clone [^]]*\]|\.(?:constprop|isra|part|lto_priv|llvm|cold)(?:\.\d+)?"
    r"|::h[0-9a-f]{16}|@@?[A-Z][\w.]*|@plt)+$"
)
_QUALIFIERS = re.compile(r"(?<=\))(?: const| volatile| &&?)+$")
# Up to Python 3.11, a comprehension is a function. To its author it is part of the one around it.
_COMPREHENSION = re.compile(
    r"(?:\.<locals>)?(?:(?:^|\.)<(?:list|set|dict)comp>|(?:^|\.)<genexpr>)+$"
)
_INSTALLED = {"site-packages", "dist-packages", "node_modules"}
_LONGEST = 300  # Characters. C++ templates give names of many thousands.


class Naming:
    """`roots` are the folders of the project's own code. A relative path starts at `cwd`."""

    def __init__(self, roots: Sequence[Path], cwd: Path, secrets: Secrets) -> None:
        self._roots, self._cwd, self._secrets = roots, cwd, secrets
        self._function = cache(self._named)

    def stacks(self, found: Stacks) -> dict[Stack, float]:
        named: dict[Stack, float] = defaultdict(float)
        for frames, cost in found.items():
            functions = (self._function(f.name, f.source, f.binary) for f in frames)
            named[tuple(each for each in functions if each.name) or (Function("<module>"),)] += cost
        return named

    def _named(self, name: str, source: str, binary: str) -> Function:
        file = self._relative(source) if source else ""
        # A compiler at run time names its symbols in a file that has the process's number.
        holder = re.sub(r"^perf-\d+\.map$", "JIT", Path(binary).name).strip("[]")
        library = "" if file else holder or "/".join(Path(source).parts[-2:])
        name = plain_name(name) if name else f"[{library}]"
        texts = (each.encode(errors="replace").decode() for each in (name, file, library))
        return Function(*(self._secrets.hide(each)[:_LONGEST] for each in texts))

    def _relative(self, source: str) -> str:
        path = Path(os.path.realpath(self._cwd / source.replace("\0", "")))
        if _INSTALLED.intersection(path.parts) or not os.path.isfile(path):  # noqa: PTH113
            return ""
        inside = (path.relative_to(root) for root in self._roots if path.is_relative_to(root))
        return str(next(inside, ""))


def is_in_source(function: Function, checkout: Path) -> bool:
    """Samples miss a cheap function, so a profile alone cannot tell that one is new."""
    own = re.findall(r"~?\w+", re.sub(r"<.*>", "", function.name))[-1:]
    with suppress(OSError):
        text = (checkout / function.file).read_text(errors="replace")
        return any(re.search(rf"(?<!\w){name}\s*[(<\[]", text) for name in own)
    return False


def plain_name(name: str) -> str:
    """Without C++'s parameters and return type, so that a changed signature keeps its name."""
    name = _QUALIFIERS.sub("", _SUFFIX.sub("", _COMPREHENSION.sub("", name)))
    if not name.endswith(")") or name.endswith("operator()"):
        return name
    depth, end, start = 0, 0, 0
    for place in range(len(name) - 1, -1, -1):
        character = name[place]
        depth += (character in ")>" if end else character == ")") - (
            character in "(<" if end else character == "("
        )
        if not depth and not end:
            end = place
            if not name[:end].endswith(">") or "operator" in name:
                break  # Only a template's name has its return type before it.
        elif not depth and character == " ":
            start = place + 1
            break
    return name[start:end] or name
