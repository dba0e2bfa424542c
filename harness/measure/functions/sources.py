"""Where a worker finds its modules: benchmarks in the working tree, the rest in its variant."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from harness.errors import UsageError
from harness.measure.builds.python_paths import import_folders
from harness.measure.checks.file_watch import is_installed, tree
from harness.measure.invocation import Invocation
from harness.spec import template
from harness.spec.python import DEFINES_BENCHMARK, Target

_FOR_BENCHMARKS = re.compile(
    r"(^|[-_.])((micro)?bench(es|marks?|marking)?|perf|performance|asv|tests?)($|[-_.])", re.I
)
_OTHER_FUNCTION = re.compile(rb"^def (?!bench_|time|peakmem_|mem_|track_|setup|teardown|_)", re.M)
_PROJECT_FILES = ("pyproject.toml", "setup.py", ".git")
_NOT_IMPORTED = ("__main__", "conftest")
_LENT = ("asv_runner", "pympler")  # Suites import the first, and `mem_` needs the second.


@dataclass(frozen=True)
class Module:
    """One module of a suite. Its benchmarks' names begin with `prefix`, as in asv."""

    name: str
    wanted: str
    prefix: str
    file: Path

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.wanted


@dataclass(frozen=True)
class Suite:
    """What one target stands for. `places` has the file or folder for each name that it takes."""

    target: Target
    places: Mapping[str, Path]
    modules: tuple[Module, ...]

    @classmethod
    def of(cls, target: Target, project: Path) -> "Suite":
        path = target.path
        folder = path if path.is_dir() else path.parent
        # A file's neighbours are helpers if the folder is for benchmarks, and else under test.
        homes = [f for f in (folder, *folder.parents) if not project.is_relative_to(f)]
        homes = [f for f in homes if f.is_relative_to(project) or f == folder]
        home = next((each for each in homes if _FOR_BENCHMARKS.search(each.name)), None)
        is_of_asv = any(path.parent.glob("asv.conf.json*"))
        if path.is_dir() and (is_of_asv or not home) and not _holds_project(path, project):
            home = path
        files = _files_in(path) if path.is_dir() else [path]
        places = (
            {_dotted(home): home, _part(home): home} if home else {_dotted(f): f for f in files}
        )
        modules = (
            Module(
                _dotted(file, home),
                target.name,
                ".".join(_parts(file.relative_to(folder))),
                file,
            )
            for file in files
        )
        return cls(target, places, tuple(modules))

    def doubtful_files(self) -> Iterator[Path]:
        """Those that seem to hold code under test, beside their benchmarks."""
        for module in self.modules:
            if any(map(_FOR_BENCHMARKS.search, module.name.split("."))):
                continue
            home = next(at for at in self.places.values() if module.file.is_relative_to(at))
            has_more = home.is_file() and _OTHER_FUNCTION.search(home.read_bytes())
            if has_more or (home.parent / "__init__.py").exists():
                yield module.file

    @property
    def helpers(self) -> list[Path]:
        """The folders in which its files would find their neighbours if run as scripts."""
        return [each for each in self.places.values() if each.is_dir()]


def _holds_project(folder: Path, project: Path) -> bool:
    has_file = any((folder / name).exists() for name in _PROJECT_FILES)
    return has_file or project.is_relative_to(folder) or folder in import_folders(project)


def _files_in(folder: Path) -> list[Path]:
    """In a package, every module, as asv has it. Elsewhere, those that define a benchmark."""
    files = sorted(
        file
        for each in tree(folder, lambda f: is_installed(f) or (f / "pyvenv.cfg").exists())
        for file in each.glob("*.py")
        if file.stem not in _NOT_IMPORTED and not file.name.startswith(".")
    )

    def is_packaged(file: Path) -> bool:
        within = (each for each in file.parents if each.is_relative_to(folder))
        return all((each / "__init__.py").exists() for each in within)

    try:
        return [f for f in files if is_packaged(f) or DEFINES_BENCHMARK.search(f.read_bytes())]
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}") from error


def _part(path: Path) -> str:
    return path.name.removesuffix(".py").replace(".", "_")


def _parts(path: Path) -> list[str]:
    return [_part(Path(part)) for part in path.parts if part != "__init__.py"]


def _dotted(path: Path, home: Path | None = None) -> str:
    """A module's name, within the project's own package if it lies in one."""
    if home:
        return ".".join([_dotted(home), *_parts(path.relative_to(home))])
    parent = path.parent
    if (parent / "__init__.py").exists() and not _FOR_BENCHMARKS.search(parent.name):
        return ".".join([_dotted(parent), *_parts(Path(path.name))])
    # The worker has imported `time` and the like already.
    return _part(path) + "_" * (_part(path) in sys.stdlib_module_names)


def lent_packages() -> dict[str, str]:
    """Our own copies of pure Python packages, for an interpreter that has none."""
    found = ((name, find_spec(name)) for name in _LENT)
    return {name: str(Path(spec.origin).parent) for name, spec in found if spec and spec.origin}


def interpreter_of(
    invocation: Invocation, project: Path, inherited: Mapping[str, str]
) -> list[str]:
    """The one that the spec names; or that of an active environment, of `.venv`, or on the PATH."""
    job, search = invocation.job, invocation.launch.env.get("PATH", inherited.get("PATH"))
    assert job.python
    if given := template.fill_words(job.python.interpreter, invocation.values):
        first, *rest = template.split(given) if isinstance(given, str) else given
        # An environment is in no checkout, so a relative path starts at the spec.
        path = project / Path(first).expanduser()
        if (path / "bin/python").exists():
            return [str(path / "bin/python"), *rest]
        found = shutil.which(path if "/" in first else first, path=search)
        if not found and not invocation.built.failure:
            raise UsageError(f"interpreter: there is no program '{first}'")
        return [str(found or first), *rest]
    active = invocation.launch.env.get("VIRTUAL_ENV", inherited.get("VIRTUAL_ENV", sys.prefix))
    homes = [project / active] if Path(active) != Path(sys.prefix) else []
    for folder in (project, *project.parents) if "PATH" not in job.env else ():
        homes += [folder / ".venv", folder / "venv"]
        if (folder / ".git").exists() or folder == Path.home():
            break
    programs = [*(str(home / "bin/python") for home in homes), "python3", "python"]
    return [next(filter(None, (shutil.which(p, path=search) for p in programs)), sys.executable)]


def own_folders(invocation: Invocation, suites: Iterable[Suite], working_tree: Path) -> list[Path]:
    """Where a variant's own modules are: what its build installed, and then its source."""
    built = invocation.built
    installed = [built.output, *built.output.glob("lib*/python*/site-packages")]
    root = built.root or Path(invocation.launch.cwd)
    beside = (
        place.parent
        for suite in suites
        for place in suite.places.values()
        if place.is_file() and not (place.parent / "__init__.py").exists()
    )
    if built.root:
        beside = (
            root / f.relative_to(working_tree) for f in beside if f.is_relative_to(working_tree)
        )
    folders = [*installed, *import_folders(root), *beside, root / "src", built.folder, root]
    return [each for each in dict.fromkeys(folders) if each.is_dir()]


def top_level_names(folders: Iterable[Path]) -> Iterator[str]:
    for folder in folders:
        with suppress(OSError):
            for path in folder.iterdir():
                name = path.name.partition(".")[0]
                is_module = path.suffix in (".py", ".so") or os.path.exists(path / "__init__.py")  # noqa: PTH110
                if is_module and name not in sys.stdlib_module_names:
                    yield name
