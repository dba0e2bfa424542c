"""Makes each revision of a Python project import its own code.

An editable install points at the working tree, whichever checkout a command runs in.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCE_FOLDERS = ("src", "lib", "python")
_NOT_THE_PROJECT = {"tests", "test", "examples", "docs", "vendor", "third_party"}


def import_folders(checkout: Path) -> list[Path]:
    """Returns the folders that hold the packages of the checkout's projects."""
    projects = {
        found.parent
        for depth in ("", "*/", "*/*/")
        for name in _PROJECT_FILES
        for found in checkout.glob(depth + name)
        if not any(is_aside(part) for part in found.parent.relative_to(checkout).parts)
    }
    return [
        folder
        for project in sorted(projects)
        for folder in (*(project / name for name in _SOURCE_FOLDERS), project)
        if folder == project or _holds_modules(folder)
    ]


def import_variables(
    checkout: Path, working_tree: Path, words: Sequence[str], inherited: Mapping[str, str]
) -> dict[str, str]:
    """Returns the variables that make Python import from the checkout, for a command's `words`."""
    paths = import_folders(checkout)
    for path in map(Path, filter(None, inherited.get("PYTHONPATH", "").split(os.pathsep))):
        inside = path.is_relative_to(working_tree) and (checkout / path.relative_to(working_tree))
        paths.append(inside if inside and inside.exists() else path)
    variables = {}
    # Python looks in a script's own folder first, which may be in the working tree.
    scripts = [Path(word) for word in words if word.endswith(".py")]
    if outside := [
        s.parent
        for s in scripts
        if s.is_relative_to(working_tree) and not s.is_relative_to(checkout)
    ]:
        variables["PYTHONSAFEPATH"] = "1"
        paths += [*(checkout / folder.relative_to(working_tree) for folder in outside), *outside]
    if paths:
        variables["PYTHONPATH"] = os.pathsep.join(map(str, paths))
    return variables


def is_aside(name: str) -> bool:
    return name.startswith(".") or name in _NOT_THE_PROJECT


def _holds_modules(folder: Path) -> bool:
    return any(folder.rglob("*.py")) and not (folder / "__init__.py").exists()
