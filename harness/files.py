"""This module reads the files that users hand us, within a size limit, and writes our own."""

import hashlib
import math
import os
import sys
from contextlib import suppress
from pathlib import Path

from harness.errors import UsageError

MAX_DATA_BYTES = 512 * 2**20  # Ten million rows of two numbers with all their digits take 380 MB.
EXPERIMENT_FILE = "experiment.json"
RUNS_FILE = "runs.jsonl"
BISECTION_FILE = "bisect.json"
PROFILES_FILE = "profiles.json"


def read_bytes(path: str | Path, limit: int = MAX_DATA_BYTES) -> bytes:
    """Return the file's bytes. The path `-` stands for standard input."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with Path(path).open("rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    if len(data) > limit:
        raise UsageError(f"{path}: larger than the limit of {limit // 2**20} MB")
    return data


def decode(data: bytes, source: str) -> str:
    """Return the text of a user's file, which is in UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    # The library scores how much a text looks like prose, and tables do not. These settings turn
    # the scoring off, so that valid UTF-8 is always read as UTF-8.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise UsageError(f"{source}: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(match)


def replace_file(path: Path, data: bytes) -> None:
    """Write the file so that a kill or a full disk leaves the old content or the new."""
    draft = path.with_name(f".{path.name[:100]}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest(path: Path, size: int | None = None) -> str:
    """Return a short hash of the file's first `size` bytes, or of the whole file."""
    found, left = hashlib.sha256(), path.stat().st_size if size is None else size
    with path.open("rb") as file:
        while left and (data := file.read(min(left, 2**20))):
            found.update(data)
            left -= len(data)
    return found.hexdigest()[:16]


def cache_folder() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HARNESS_CACHE") or shared / "harness").resolve()
