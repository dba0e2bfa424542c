"""Does each variant run its own code? The files that its first run opens tell.

A command's text cannot: a variable, a `cd` or an installed package all lead elsewhere unseen.
"""

import filecmp
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path

from harness.errors import UsageError
from harness.measure.checks.file_watch import (
    Accesses,
    FileWatch,
    is_installed,
    nearest_folders,
    tree,
)
from harness.measure.checks.programs import is_code, is_script, words_of
from harness.measure.invocation import Invocation
from harness.spec.conflicts import reads_no_file
from harness.spec.jobs import Job

_SITE_FOLDERS = ("lib*/python3*/site-packages", "lib/python3*/dist-packages")
_SYSTEM_FOLDERS = {Path("/usr/bin"), Path("/usr/sbin"), Path("/bin"), Path("/sbin")}
_COMPILED = re.compile(r"__pycache__/([^/.]+)\.[^/]*pyc$")
_INLINE = re.compile(
    r"(?:python[\d.]*|pypy3?|node|perl|ruby|lua|sh|sql\w*|Rscript|julia)\b.* -[ce] "
)
_WORKING_TREE = (
    "the {0} the working tree's {1}, and would for every revision. Write ./{2} for each"
    " one's own, with no `cd`, variable or `python -I` that leads away; or {{spec_dir}}/{2} if that"
    " is what you mean"
)
_INSTALLED = (
    "{0} ran the installed {1}, and not its own {2}. Name that by a relative path, and leave out"
    " Python's -I and -E; or have `build` install it in {{build}}"
)
_ONE_SERVER = (
    "{0} would use the server that another revision's step started, with that one's {1}. Start it"
    " with `serve` and on {{port}}, so that each revision has its own"
)
_NOTHING = (
    "{0} opened no file of its revision, so every revision would run the same code. Name the"
    " program by a path within the project, such as ./app"
)


class Revisions:
    """Watches each checkout, and the other places where the project's code may lie."""

    def __init__(
        self, watch: FileWatch, working_tree: Path, spec_dir: Path, environment: Mapping[str, str]
    ) -> None:
        self._watch, self._working_tree, self._spec_dir = watch, working_tree, spec_dir
        self._environment = environment
        # By checkout: each other folder, with the checkout's own that it stands for.
        self._copies: dict[Path, dict[Path, Path]] = {}
        self._programs: dict[Path, dict[str, Path]] = {}  # By checkout and name.
        self._search_path: set[Path] = set()

    def watch_checkout(self, root: Path) -> list[Path]:
        """Watches a checkout and the working tree beside it, and returns the checkout's folders."""
        self._watch.add(folders := list(tree(root.parent)))
        within = (each.relative_to(root) for each in folders if each.is_relative_to(root))
        self._copies.setdefault(root, {})
        self._mirror(root, {self._working_tree / each: root / each for each in within})
        self._watch.add(nearest_folders(self._working_tree))
        return folders

    def refuse_build(self, job: Job, root: Path, seen: Accesses) -> None:
        """Refuses a build that read the working tree's code, and none of its checkout's."""
        read = seen.opened - seen.written
        if any(each.is_relative_to(root) and _is_program(each) for each in read):
            return
        meant = self._meant(job)
        for path in sorted(each for each in read if each.is_relative_to(self._working_tree)):
            own = self._own_copy(root, path, read)
            if own and own not in read and not meant(path) and _is_other_code(path, own):
                raise UsageError(_WORKING_TREE.format("build read", path, own.relative_to(root)))

    def refuse_server(self, invocation: Invocation, seen: Accesses) -> None:
        """Refuses a shared server whose code is one revision's, and differs in this one."""
        root = invocation.built.root
        for path, other in product(sorted(map(_source, seen.opened)), self._copies):
            if root and root != other and path.is_relative_to(other):
                own = root / path.relative_to(other)
                if _is_other_code(path, own):
                    raise UsageError(_ONE_SERVER.format(invocation.job.variant, path.name))

    def add(self, invocation: Invocation) -> None:
        if not (root := invocation.built.root):
            return
        if root not in self._programs:
            self._programs[root] = {
                path.name: path
                for folder in self.watch_checkout(root)
                for path in folder.iterdir()
                if not path.is_symlink() and os.access(path, os.X_OK) and path.is_file()
            }
        variables = {**self._environment, **invocation.launch.env}
        named = (
            Path(invocation.launch.cwd, word).parent for word in words_of(invocation) if "/" in word
        )
        folders = [*map(Path, variables.get("PATH", "").split(os.pathsep)), *named]
        folders = [each for each in folders if not each.is_relative_to(root.parent)]
        self._watch.add(fresh := {each.resolve() for each in folders} - self._search_path)
        self._search_path |= fresh
        imports = [Path(each) for each in variables.get("PYTHONPATH", "").split(os.pathsep)]
        homes = {
            root,
            invocation.built.folder,
            *(each for each in imports if each.is_relative_to(root)),
        }
        for site in _site_folders([*folders, Path(sys.executable).parent]):
            for home in homes:
                self._mirror_installed(root, home, site)

    def fault(self, invocation: Invocation, seen: Accesses, *, must_use_checkout: bool) -> str:
        """Did it use other code of the project than its revision's, or none at all?"""
        if not (root := invocation.built.root):
            return ""
        opened, variant = {_source(path) for path in seen.opened}, invocation.job.variant
        if not self._watch.complete:  # The command's own words are then all that is known.
            words = (*words_of(invocation), invocation.launch.argv[0])
            opened |= {Path(invocation.launch.cwd, word) for word in words}
        idle = must_use_checkout and not self._uses_checkout(invocation, root, opened)
        meant = self._meant(invocation.job)
        for path in sorted(opened):
            own = self._own_copy(root, path, opened)
            if not own or own in opened or meant(path) or not (idle or _is_other_code(path, own)):
                continue
            name = os.path.relpath(own, invocation.built.folder)
            in_tree = path == self._working_tree / os.path.relpath(own, root)
            if in_tree:
                return _WORKING_TREE.format("command ran", path, name)
            return _INSTALLED.format(variant, path, name)
        if must_use_checkout and not any(
            _is_program(e) for e in opened if root.parent in e.parents
        ):
            for path in sorted(each for each in opened if self._working_tree in each.parents):
                name = os.path.relpath(path, self._working_tree)
                is_tool = any(map(is_installed, Path(name).parents)) or meant(path)
                if not is_tool and is_code(path) and not is_script(path):  # Built there by hand.
                    return _WORKING_TREE.format("command ran", path, name)
        return _NOTHING.format(variant) if idle else ""

    def _uses_checkout(self, invocation: Invocation, root: Path, opened: set[Path]) -> bool:
        """Did the run open a file of its revision? True also where that cannot be told."""
        job = invocation.job
        if not self._watch.complete or job.mentions("variant") or reads_no_file(job):
            return True
        inline = _INLINE.search(" ".join(words_of(invocation)))
        deploys = job.steps["setup"] or job.steps["prepare"]
        return bool(inline or deploys) or any(each.is_relative_to(root.parent) for each in opened)

    def _mirror(self, root: Path, copies: dict[Path, Path]) -> None:
        # Python opens a module's compiled form, and not its source.
        self._watch.add(each for folder in copies for each in (folder, folder / "__pycache__"))
        self._copies[root] |= copies

    def _mirror_installed(self, root: Path, home: Path, site: Path) -> None:
        for own in home.iterdir() if home.is_dir() else ():
            if site / own.name in self._copies[root] or not (site / own.name).exists():
                continue
            if own.suffix == ".py":
                self._mirror(root, {site: home})
            elif own.is_dir() and any(own.glob("*.py")):
                self._mirror(root, {site / each.relative_to(home): each for each in tree(own)})

    def _own_copy(self, root: Path, path: Path, opened: set[Path]) -> Path | None:
        if (folder := self._copies[root].get(path.parent)) and (folder / path.name).is_file():
            return folder / path.name
        own = self._programs[root].get(path.name) if path.parent in self._search_path else None
        if own and path.parent in _SYSTEM_FOLDERS:
            # A script may well use the system's `cat` beside the project's own `sort`.
            binaries = [each for each in self._programs[root].values() if not is_script(each)]
            return own if own in binaries and not opened.intersection(binaries) else None
        return own

    def _meant(self, job: Job) -> Callable[[Path], bool]:
        """`{spec_dir}/NAME` takes a benchmark from the working tree, with the files beside it."""
        parts = [job.command, job.serve or "", *job.steps["build"], *job.env.values(), job.cwd]
        text = " ".join(part if isinstance(part, str) else " ".join(part) for part in parts)
        names = re.findall(r"""\{spec_dir\}["']?/([^\s"':;|&<>)]+)""", text)
        named = {Path(os.path.normpath(self._spec_dir / name)) for name in names}
        named |= {each.parent for each in named if each.is_file() and each.parent != self._spec_dir}
        named -= {self._working_tree}
        return lambda path: (
            bool(named) and (path.name == "conftest.py" or any(map(path.is_relative_to, named)))
        )


def _site_folders(program_folders: Iterable[Path]) -> set[Path]:
    prefixes = {each.parent for each in program_folders} | {Path.home() / ".local"}
    return {site for prefix in prefixes for form in _SITE_FOLDERS for site in prefix.glob(form)}


def _source(path: Path) -> Path:
    return Path(_COMPILED.sub(r"\1.py", str(path)))


def _is_program(path: Path) -> bool:
    """Code, other than a shell script or a Makefile, which may only start another."""
    with suppress(OSError), path.open("rb") as file:
        starts = path.suffix in (".sh", ".mk") or re.match(rb"#!.*sh\b", file.readline(80))
        return is_code(path) and not starts and path.name != "Makefile"
    return False


def _is_other_code(path: Path, own: Path) -> bool:
    with suppress(OSError):
        return is_code(path) and not filecmp.cmp(path, own, shallow=False)
    return False
