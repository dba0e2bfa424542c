"""Digests of the programs that run, to notice one that is overwritten, identical or changed."""

import os
from collections import defaultdict
from pathlib import Path

from harness.errors import UsageError
from harness.files import digest
from harness.measure.cache import folder_name
from harness.measure.commands import Recipe
from harness.model import Caveat
from harness.names import some
from harness.spec.conflicts import overwritten
from harness.spec.template import fill_words, words_in

_SCRIPTS = {".py", ".sh", ".js", ".mjs", ".rb", ".pl", ".lua", ".php", ".jar", ".wasm", ".so"}
_SOURCES = _SCRIPTS | {".cjs", ".ts", ".class", ".java", ".dll", ".pm", ".R", ".jl", ".ex", ".exs"}
_SOURCES |= {".c", ".cc", ".cpp", ".h", ".go", ".rs", ".sql", ".awk", ".node", ".tcl", ".mk"}


def words_of(recipe: Recipe) -> list[str]:
    """Of its command, and of its server's."""
    commands = filter(None, (recipe.job.command, recipe.job.serve))
    return [word for each in commands for word in words_in(fill_words(each, recipe.values))]


class Inspector:
    """Keeps the digests of each recipe's programs, as they were right after its own build."""

    def __init__(self) -> None:
        self._known: dict[tuple[Path, int, int, int], str] = {}
        self._noted: dict[tuple[str, str, Path], tuple[Recipe, dict[Path, str]]] = {}

    def note(self, recipe: Recipe) -> None:
        job = recipe.job
        self._noted[job.benchmark, job.variant, recipe.site.build] = recipe, self._programs(recipe)

    def refuse_overwrites(self, step: str) -> None:
        for recipe, programs in self._noted.values():
            now = self._programs(recipe)
            for path in (path for path, known in programs.items() if now.get(path) != known):
                later = (r for r, found in self._noted.values() if found.get(path) == now.get(path))
                raise UsageError(
                    f"{path.name}: {overwritten(recipe.job, next(later, recipe).job, step)}"
                )

    def twins(self) -> list[Caveat]:
        alike: dict[object, dict[str, None]] = defaultdict(dict)
        for recipe, programs in self._noted.values():
            job = recipe.job
            compiled = [known for path, known in programs.items() if not is_script(path)]
            if compiled and job.steps["build"] and not recipe.site.failure:
                alike[job.benchmark, repr((compiled, job.command, job.stdin))][job.variant] = None
        return [
            Caveat(
                "identical", f"The builds of {some(names)} made identical programs, byte for byte."
            )
            for names in dict.fromkeys(tuple(each) for each in alike.values() if len(each) > 1)
        ]

    def by_variant(self, *, scripts_only: bool) -> dict[str, str]:
        """One digest for each. Only scripts can be expected to agree across hosts."""
        found: dict[str, set[str]] = defaultdict(set)
        for recipe, programs in self._noted.values():
            stdin, made = Path(recipe.launch.stdin), any(recipe.job.steps.values())
            files = programs | (
                {stdin: self._digest(stdin)} if not made and stdin.is_file() else {}
            )
            # A commit pins its checkout, whose builds need not be the same to the byte.
            pinned = recipe.site.root.parent if recipe.site.root else None
            found[recipe.job.variant] |= {
                known
                for path, known in files.items()
                if pinned not in path.parents and (not scripts_only or is_script(path))
            }
        return {variant: folder_name(*sorted(each)) for variant, each in found.items()}

    def _programs(self, recipe: Recipe) -> dict[Path, str]:
        """The executables and scripts among a command's words. Data files may change as it runs."""
        words = words_of(recipe)
        return {
            path: self._digest(path)
            for path in (Path(recipe.launch.cwd, word) for word in words)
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
