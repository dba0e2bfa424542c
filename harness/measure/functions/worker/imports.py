"""Makes a worker import its own revision, and the benchmarks from the working tree."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import CodeType
    from typing import Any

_INSTALLED = ("site-packages", "dist-packages")


class Finder:
    """Comes before every other finder, such as that of an editable install.

    The task's keys are explained where it is made, in ../sources.py.
    """

    def __init__(self, task: dict[str, Any]) -> None:
        self._suites: dict[str, str] = task["suites"]
        self._names, self._paths = set(task["names"]), task["paths"]
        self._tree, self._checkout, self._home = task["tree"], task["checkout"], task["home"]
        self._lent: dict[str, str] = task["lent"]
        ours = (os.path.dirname(__file__), *self._lent.values())
        self._exempt = [*self._suites.values(), *map(os.path.realpath, ours)]
        if not _within(self._tree, prefix := os.path.realpath(sys.prefix)):
            self._exempt.append(prefix)
        self._unbuilt: list[str] = []
        self._folders: dict[str, tuple[bool, bool]] = {}
        self._asking: set[str] = set()
        self._bytecode = task["bytecode"]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name in self._asking:  # An import hook may ask all other finders in its turn.
            return None
        if name in self._suites:
            spec: ModuleSpec | None = _spec_at(name, self._suites[name])
        else:
            is_own = name.partition(".")[0] in self._names
            spec = PathFinder.find_spec(name, path or self._paths) if is_own else None
            if not (spec and spec.loader):
                spec = self._of_others(name, path)
            if spec and spec.has_location and self._is_stray(name, str(spec.origin)):
                spec = self._in_checkout(spec)
        if spec is None and name in self._lent:
            spec = _spec_at(name, self._lent[name])
        if spec and type(spec.loader) is SourceFileLoader and not os.path.exists(spec.cached or ""):
            spec.loader = _Loader(name, str(spec.origin), self._bytecode)
        return spec

    def audit(self, elsewhere: dict[str, str]) -> tuple[list[str], list[str]]:
        """Returns the files of the user's modules, and those from another copy of the project.

        `elsewhere` has the files of another process's modules, by name.
        """
        files = {
            name: file
            for name, module in list(sys.modules.items())
            # Asking a lazy module for an attribute would load it.
            if isinstance(module, type(sys))
            and isinstance(file := object.__getattribute__(module, "__dict__").get("__file__"), str)
            and os.path.isabs(file)
        }
        everything = [*files.items(), *elsewhere.items()]
        strays = [file for name, file in everything if self._is_stray(name, file)]
        files_of_user = [file for name, file in everything if not name.startswith(__package__)]
        return files_of_user, self._unbuilt + strays

    def _of_others(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        others = [each for each in sys.meta_path if each is not self and hasattr(each, "find_spec")]
        self._asking.add(name)
        try:
            return next(filter(None, (each.find_spec(name, path, None) for each in others)), None)
        finally:
            self._asking.discard(name)

    def _is_stray(self, name: str, file: str) -> bool:
        if not self._checkout or _within(file, self._home):
            return False
        is_own = name.partition(".")[0] in self._names
        if any(each in file for each in _INSTALLED):
            return is_own
        if (folder := os.path.dirname(file)) not in self._folders:  # It is asked for every import.
            real = os.path.realpath(folder)
            is_exempt = any(_within(real, each) for each in (self._home, *self._exempt))
            self._folders[folder] = is_exempt, _within(real, self._tree)
        is_exempt, is_in_tree = self._folders[folder]
        return (is_own or is_in_tree) and not is_exempt and file not in self._exempt

    def _in_checkout(self, stray: ModuleSpec) -> ModuleSpec:
        """The revision's own module in place of this one."""
        file, name = os.path.realpath(str(stray.origin)), stray.name
        folder = os.path.dirname(file)
        folder = os.path.dirname(folder) if stray.submodule_search_locations else folder
        if _within(folder, self._tree):
            own = os.path.join(self._checkout, os.path.relpath(folder, self._tree))
            if (spec := PathFinder.find_spec(name, [os.path.normpath(own)])) and spec.loader:
                return spec
        if isinstance(stray.loader, ExtensionFileLoader):
            self._unbuilt.append(file)  # The project may quietly do without it.
        raise ModuleNotFoundError(f"No module named '{name}' in this revision", name=name)


class _Loader(SourceFileLoader):
    """Keeps bytecode in the experiment's own folder.

    So each file is compiled once even where Python is told not to write, and the working tree gets
    no new files.
    """

    def __init__(self, name: str, file: str, folder: str) -> None:
        super().__init__(name, file)
        self._folder = folder

    def get_code(self, fullname: str) -> CodeType | None:
        before = sys.pycache_prefix, sys.dont_write_bytecode
        sys.pycache_prefix, sys.dont_write_bytecode = self._folder, False
        try:
            return super().get_code(fullname)
        finally:
            sys.pycache_prefix, sys.dont_write_bytecode = before


def _spec_at(name: str, place: str) -> ModuleSpec:
    """For a file, or for a folder with or without `__init__.py`."""
    is_package = os.path.isdir(place)
    file = os.path.join(place, "__init__.py") if is_package else place
    if os.path.isfile(file):
        spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
        spec.has_location = True
    else:
        spec = ModuleSpec(name, None)
    spec.submodule_search_locations = [place] if is_package else None
    return spec


def _within(path: str, folder: str) -> bool:
    return bool(folder) and (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)
