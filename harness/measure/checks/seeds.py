"""Does a program's work depend on the seed? If it plainly does not, fewer runs can do."""

import mmap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from harness.measure.checks.programs import is_code
from harness.measure.invocation import Invocation
from harness.spec.template import placeholders

_VARIABLES = (b"HARNESS_SEED", b"HARNESS_REPLICATION", b"HYPERFINE_ITERATION")
_ARCHIVES = (".jar", ".pyz", ".zip", ".whl")  # Their code is packed, and cannot be searched.
_LARGEST_DATA = 2**22  # Bytes. A smaller file may be a script or a makefile, whatever its name.


def ignores_seed(invocation: Invocation, opened: Iterable[Path]) -> bool:
    """Searches the job, the files that it names, and the files that it opened."""
    job, launch = invocation.job, invocation.launch
    text = repr(job)
    if {"seed", "replication"} & set(placeholders(text)) or any(
        name in text.encode() for name in _VARIABLES
    ):
        return False
    named = (
        Path(launch.cwd, name) for name in (launch.argv[0], *job.files_read(invocation.values))
    )
    return not any(map(_may_read_seed, {*named, *opened}))


def _may_read_seed(path: Path) -> bool:
    with suppress(OSError, ValueError):
        is_small = path.is_file() and path.stat().st_size <= _LARGEST_DATA
        if is_small or path.suffix in _ARCHIVES or is_code(path):
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
                return path.suffix in _ARCHIVES or any(data.find(n) >= 0 for n in _VARIABLES)
    return False
