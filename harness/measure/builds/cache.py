"""Built checkouts, kept by commit and build command in a folder that CI can save."""

import fcntl
import hashlib
import json
import os
import platform
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG
from typing import IO

from harness.errors import UsageError
from harness.files import cache_folder, replace_file
from harness.spec.jobs import is_build_variable

KEPT_BUILDS = 20  # A bisection of 1,000 commits needs 12.
_TOOLS = ("cc", "c++", "clang", "rustc", "go", "javac", "python3")
_READ_BY_TOOLS = re.compile(
    r"GO(OS|ARCH|AMD64|ARM\w*|EXPERIMENT|TOOLCHAIN)|CGO_\w+|CARGO_(PROFILE|BUILD)_\w+|RUSTUP_TOOLCHAIN"
    r"|CMAKE_\w+|NODE_(ENV|OPTIONS)|(LD_)?LIBRARY_PATH|PKG_CONFIG_PATH|CPATH|\w+_INCLUDE_PATH|LD|AR"
    r"|(MAVEN|GRADLE|JAVA)_OPTS|JAVA_TOOL_OPTIONS|PYTHONOPTIMIZE"
)
_MANIFEST = "built.json"
_SECONDS = "seconds"


def folder_name(*parts: object) -> str:
    """Hashes the parts to a name of one length, since a path's length shifts memory layout."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def toolchain(environment: Mapping[str, str]) -> list[object]:
    """Changes with the compilers, so that no cached old build meets one by a newer compiler."""
    tools = (shutil.which(name, path=environment.get("PATH")) for name in _TOOLS)
    return [
        platform.system(),
        platform.machine(),
        *((Path(tool).resolve().name, Path(tool).stat().st_size) for tool in tools if tool),
        *sorted(item for item in environment.items() if _READ_BY_TOOLS.fullmatch(item[0])),
        *sorted(item for item in environment.items() if is_build_variable(item[0])),
    ]


@contextmanager
def cached(name: str, build: Callable[[Path], bool]) -> Iterator[Path]:
    """The entry's folder, filled by `build` if need be. Only one whose build succeeded is kept."""
    root = cache_folder() / "builds"
    entry = root / name
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)  # A build of `.` has untracked files.
        building, using = ((root / f"{name}.{kind}").open("w") for kind in ("building", "using"))
    except OSError as error:
        raise UsageError(f"{root}: {error.strerror}; name another in HARNESS_CACHE") from error
    with using, building:
        try:
            fcntl.flock(building, fcntl.LOCK_EX)
            # An entry that another variant or harness is using is taken as it is.
            if _lock_if_free(using) and not _restore(entry):
                shutil.rmtree(entry, ignore_errors=True)
            fcntl.flock(using, fcntl.LOCK_SH)
            if not (entry / _MANIFEST).exists() and _build_anew(entry, build):
                replace_file(entry / _MANIFEST, json.dumps(_contents(entry)).encode())
            fcntl.flock(building, fcntl.LOCK_UN)
            yield entry
        finally:
            fcntl.flock(using, fcntl.LOCK_UN)
            _prune(root)


def note_seconds(entry: Path, seconds: float | None) -> None:
    (entry / _SECONDS).write_text(json.dumps(seconds))


def seconds_of(entry: Path) -> float | None:
    """What the entry's build took. Version 0.1 did not note it."""
    with suppress(OSError, ValueError):
        return float((entry / _SECONDS).read_text())
    return None


def _build_anew(entry: Path, build: Callable[[Path], bool]) -> bool:
    shutil.rmtree(entry, ignore_errors=True)
    return build(entry)


def _lock_if_free(file: IO[str]) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _contents(entry: Path) -> dict[str, list[int]]:
    """Each path, with a regular file's size and time."""
    found = {}
    for folder, folders, files in os.walk(entry):
        folders[:] = (name for name in folders if name != ".git")
        for path in (Path(folder, name) for name in (*folders, *files)):
            status = path.lstat()
            stamp = [status.st_size, status.st_mtime_ns] if S_ISREG(status.st_mode) else []
            found[str(path.relative_to(entry))] = stamp
    found.pop(_MANIFEST, None)
    return found


def _restore(entry: Path) -> bool:
    """Remove what earlier runs added, lest an aged baseline meet a fresh candidate.

    False if they changed what the build made.
    """
    with suppress(OSError, ValueError):
        built, now = json.loads((entry / _MANIFEST).read_bytes()), _contents(entry)
        for name, stamp in built.items():
            whole_seconds = stamp and [
                stamp[0],
                stamp[1] // 10**9 * 10**9,
            ]  # As archives keep them.
            if now.get(name) not in (stamp, whole_seconds):
                return False
        for path in (entry / name for name in sorted(now.keys() - built.keys(), reverse=True)):
            (shutil.rmtree if path.is_dir() and not path.is_symlink() else os.unlink)(path)
        (entry / _MANIFEST).touch()
        return True
    return False


def _prune(root: Path) -> None:
    def last_used(entry: Path) -> float:
        with suppress(OSError):
            return (entry / _MANIFEST).stat().st_mtime
        return 0.0

    entries = sorted(filter(Path.is_dir, root.iterdir()), key=last_used, reverse=True)
    for index, entry in enumerate(entries):
        if index >= KEPT_BUILDS or not last_used(entry):
            with suppress(OSError), entry.with_suffix(".using").open("w") as lock:
                if _lock_if_free(lock):
                    (entry / _MANIFEST).unlink(missing_ok=True)
                    shutil.rmtree(entry)
