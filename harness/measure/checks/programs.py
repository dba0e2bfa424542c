"""Digests of the programs that run, to notice one that is overwritten, identical or changed."""

import os
from collections import defaultdict
from pathlib import Path

from harness.errors import UsageError
from harness.files import digest
from harness.measure.builds.cache import folder_name
from harness.measure.invocation import Invocation
from harness.model import Caveat
from harness.names import some
from harness.spec.conflicts import overwritten
from harness.spec.template import fill_words, words_in

_SCRIPTS = {".py", ".sh", ".js", ".mjs", ".rb", ".pl", ".lua", ".php", ".jar", ".wasm", ".so"}
_SOURCES = _SCRIPTS | {".cjs", ".ts", ".class", ".java", ".dll", ".pm", ".R", ".jl", ".ex", ".exs"}
_SOURCES |= {".c", ".cc", ".cpp", ".h", ".go", ".rs", ".sql", ".awk", ".node", ".tcl", ".mk"}


def words_of(invocation: Invocation) -> list[str]:
    """Returns the words of the command and of its server's command."""
    commands = filter(None, (invocation.job.command, invocation.job.serve))
    return [word for each in commands for word in words_in(fill_words(each, invocation.values))]


class ProgramDigests:
    """Keeps the digests of each invocation's programs, as they were right after its own build."""

    def __init__(self) -> None:
        self._known: dict[tuple[Path, int, int, int], str] = {}
        self._noted: dict[tuple[str, str, Path], tuple[Invocation, dict[Path, str]]] = {}

    def note(self, invocation: Invocation) -> None:
        job = invocation.job
        self._noted[job.benchmark, job.variant, invocation.built.output] = (
            invocation,
            self._programs(invocation),
        )

    def refuse_overwrites(self, step: str) -> None:
        for invocation, programs in self._noted.values():
            now = self._programs(invocation)
            for path in (path for path, known in programs.items() if now.get(path) != known):
                later = (r for r, found in self._noted.values() if found.get(path) == now.get(path))
                raise UsageError(
                    f"{path.name}: {overwritten(invocation.job, next(later, invocation).job, step)}"
                )

    def twins(self) -> list[Caveat]:
        alike: dict[object, dict[str, None]] = defaultdict(dict)
        for invocation, programs in self._noted.values():
            job = invocation.job
            compiled = [known for path, known in programs.items() if not is_script(path)]
            if compiled and job.steps["build"] and not invocation.built.failure:
                alike[job.benchmark, repr((compiled, job.command, job.stdin))][job.variant] = None
        return [
            Caveat(
                "identical", f"The builds of {some(names)} made identical programs, byte for byte."
            )
            for names in dict.fromkeys(tuple(each) for each in alike.values() if len(each) > 1)
        ]

    def by_variant(self, *, scripts_only: bool) -> dict[str, str]:
        """Returns one digest for each variant. Only scripts can agree across hosts."""
        found: dict[str, set[str]] = defaultdict(set)
        for invocation, programs in self._noted.values():
            stdin, made = Path(invocation.launch.stdin), any(invocation.job.steps.values())
            files = programs | (
                {stdin: self._digest(stdin)} if not made and stdin.is_file() else {}
            )
            # A commit pins its checkout, whose builds need not be the same to the byte.
            pinned = invocation.built.root.parent if invocation.built.root else None
            found[invocation.job.variant] |= {
                known
                for path, known in files.items()
                if pinned not in path.parents and (not scripts_only or is_script(path))
            }
        return {variant: folder_name(*sorted(each)) for variant, each in found.items()}

    def _programs(self, invocation: Invocation) -> dict[Path, str]:
        """The executables and scripts among a command's words. Data files may change as it runs."""
        words = words_of(invocation)
        return {
            path: self._digest(path)
            for path in (Path(invocation.launch.cwd, word) for word in words)
            if os.access(path, os.R_OK)
            and path.is_file()
            and (path.suffix in _SCRIPTS or os.access(path, os.X_OK))
        }

    def _digest(self, path: Path) -> str:
        """Reads a file again only if it has been written to since."""
        status = path.stat()
        key = path, status.st_ino, status.st_ctime_ns, status.st_size
        if key not in self._known:
            self._known[key] = digest(path)
        return self._known[key]


def is_code(path: Path) -> bool:
    known = path.suffix in _SOURCES or ".so." in path.name or path.name == "Makefile"
    return path.is_file() and (known or os.access(path, os.X_OK))


def is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" not in file.read(512)
