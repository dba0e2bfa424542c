"""Built checkouts, kept by commit and build command in a folder that CI can save."""

import fcntl
import hashlib
import platform
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.errors import UsageError
from harness.files import cache_folder

KEPT_BUILDS = 20
BUILD_VARIABLES = (
    *("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "MAKEFLAGS"),
    *("RUSTFLAGS", "GOFLAGS", "JAVA_HOME", "CMAKE_BUILD_TYPE"),
)
_TOOLS = ("cc", "c++", "clang", "rustc", "go", "javac", "python3")
_DONE = "built"


def folder_name(*parts: object) -> str:
    """Always of one length, since the length of a path can shift a program's memory layout."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def toolchain(environment: Mapping[str, str]) -> list[object]:
    """Changes with the compilers, so that no cached old build meets one by a newer compiler."""
    tools = (shutil.which(name, path=environment.get("PATH")) for name in _TOOLS)
    return [
        platform.system(),
        platform.machine(),
        *((Path(tool).resolve().name, Path(tool).stat().st_size) for tool in tools if tool),
        *(environment.get(name) for name in BUILD_VARIABLES),
    ]


@contextmanager
def cached(name: str, build: Callable[[Path], bool]) -> Iterator[Path]:
    """The entry's folder, filled by `build` if need be. Only one whose build succeeded is kept."""
    root = cache_folder() / "builds"
    entry = root / name
    try:
        root.mkdir(parents=True, exist_ok=True)
        building, using = ((root / f"{name}.{kind}").open("w") for kind in ("building", "using"))
    except OSError as error:
        raise UsageError(f"{root}: {error.strerror}; name another in HARNESS_CACHE") from error
    with using, building:
        fcntl.flock(using, fcntl.LOCK_SH)
        try:
            fcntl.flock(building, fcntl.LOCK_EX)
            if (entry / _DONE).exists() or _rebuild(entry, build):
                (entry / _DONE).touch()
            fcntl.flock(building, fcntl.LOCK_UN)
            yield entry
        finally:
            fcntl.flock(using, fcntl.LOCK_UN)
            _prune(root)


def _rebuild(entry: Path, build: Callable[[Path], bool]) -> bool:
    shutil.rmtree(entry, ignore_errors=True)
    return build(entry)


def _prune(root: Path) -> None:
    def last_used(entry: Path) -> float:
        with suppress(OSError):
            return (entry / _DONE).stat().st_mtime
        return 0.0

    entries = sorted(filter(Path.is_dir, root.iterdir()), key=last_used, reverse=True)
    for index, entry in enumerate(entries):
        if index >= KEPT_BUILDS or not last_used(entry):
            with suppress(OSError), entry.with_suffix(".using").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                (entry / _DONE).unlink(missing_ok=True)
                shutil.rmtree(entry)
