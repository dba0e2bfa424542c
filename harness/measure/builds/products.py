"""What a variant's build has made: how large its program is, and whether it is another's too."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.files import digest
from harness.measure.builds.cache import folder_name
from harness.measure.checks.programs import words_of
from harness.measure.invocation import Invocation
from harness.model import Built
from harness.spec.template import files_read

_LIBRARY = re.compile(r".+\.(so(\.\d+)*|dylib|dll)")
# These record the flags or the folder of a build, and no run reads them unless it names them.
_BY_PRODUCT = re.compile(
    r".+\.(o|a|d|lo|la|log|gcno|cmake|ninja|rlib|rmeta)|Makefile|CMake(Files|Cache\.txt)"
    r"|config\.status|compile_commands\.json|\.ninja_\w+|\.git|\.deps|\.fingerprint"
)
_FOR_COMPILERS = re.compile(r"(\w+_)?(C|CXX|CPP|LD|AS|FC?|RUST|GO)FLAGS")


def built_by(invocations: Sequence[Invocation], *, compared: bool) -> Built | None:
    """For one build of one variant, with an invocation for each benchmark.

    Digests take time, so there are none unless the builds are to be `compared`.
    """
    made = [each for each in invocations if each.job.steps["build"]]
    if not made or any(each.built.failure for each in made):
        return None
    seconds = {each.built.output: each.built.seconds for each in made}
    files = {path for each in made for path in _programs(each)}
    contents = [_contents(each) for each in made] if compared else []
    binary = folder_name(contents) if contents and all(contents) else ""
    return Built(
        None if None in seconds.values() else round(sum(filter(None, seconds.values())), 4),
        sum(path.stat().st_size for path in files) if files else None,
        binary,
        binary and folder_name(binary, [_how_it_runs(each) for each in invocations]),
    )


def _named(invocation: Invocation) -> list[Path]:
    names = [*files_read(words_of(invocation)), invocation.launch.stdin]
    paths = (os.path.realpath(Path(invocation.launch.cwd, name)) for name in names)
    return [Path(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113 (it may be long)


def _programs(invocation: Invocation) -> list[Path]:
    """The built programs that the command names, with the libraries beside them."""
    built, named = invocation.built, _named(invocation)
    inside = [path for path in named if built.output in path.parents]
    programs = [path for path in inside if os.access(path, os.X_OK)]
    if programs:
        folders = {each for path in programs for each in (path.parent, path.parent.parent / "lib")}
        beside = (path for each in folders for path in each.glob("*") if not path.is_symlink())
        return [*programs, *(path for path in beside if _LIBRARY.fullmatch(path.name))]
    if found := [path for path in _files_in(built.output) if _is_program(path)] or inside:
        return found
    return [p for p in named if (built.root or built.folder) in p.parents and _is_program(p)]


def _is_program(path: Path) -> bool:
    is_code = os.access(path, os.X_OK) or _LIBRARY.fullmatch(path.name)
    return bool(is_code) and not path.is_symlink()


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = (name for name in folders if not _BY_PRODUCT.fullmatch(name))
        paths = (Path(parent, name) for name in names if not _BY_PRODUCT.fullmatch(name))
        yield from filter(Path.is_file, paths)


def _contents(invocation: Invocation) -> list[tuple[str, str]]:
    """All in {build} that a run could read. A program may well load a file that lies beside it."""
    output = invocation.built.output
    if invocation.built.root:  # What it made is mixed in with the checkout.
        return []
    files = {*_files_in(output), *(p for p in _named(invocation) if output in p.parents)}
    return [(str(path.relative_to(output)), digest(path)) for path in sorted(files)]


def _how_it_runs(invocation: Invocation) -> str:
    job = invocation.job
    env = {name: value for name, value in job.env.items() if not _FOR_COMPILERS.fullmatch(name)}
    steps = [each for kind, each in job.steps.items() if kind != "build"]
    text = repr((job.command, job.serve, job.cwd, job.stdin, steps, env))
    # A run that does not use {build} gets its program from somewhere that we have not seen.
    return text + job.variant * ("{variant}" in text or "{build}" not in text)
