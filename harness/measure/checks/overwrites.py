"""Files that one variant's build or setup wrote, and another's then wrote otherwise."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from string import Template

from harness.files import digest
from harness.measure.checks.file_watch import Accesses, FileWatch, tree
from harness.spec.conflicts import overwritten
from harness.spec.jobs import Job
from harness.spec.template import words_in

# Where `make install`, `cargo install`, `go install` and `pip install --user` write by default.
_PREFIXES = ("/usr/local/bin", "/usr/local/lib", "~/.local/bin", "~/.cargo/bin", "~/go/bin")
_ABSOLUTE = re.compile(r"(?:^|[=,:]|^-\w)([/~][^\s,:]*)")  # Also in PREFIX=/opt and -L/opt/lib.
_FOLDERS_IN_A_PREFIX = 30  # Nearest first, which reaches bin/ and lib/.


class Overwrites:
    def __init__(self, watch: FileWatch) -> None:
        self._watch = watch
        self.latest = Accesses()  # Those of the last step.
        self._versions: dict[Path, dict[str, tuple[Job, str, int, str]]] = defaultdict(dict)

    @contextmanager
    def noting(self, job: Job, step: str, identity: str) -> Iterator[None]:
        """Records what a step writes. `identity` is equal for steps that do the same work."""
        self._watch.take()
        with self._watch.collecting():
            yield
        self.latest = self._watch.take()
        for path in self.latest.written:
            with suppress(OSError):
                if path.is_file():
                    self._versions[path][identity] = job, step, path.stat().st_size, digest(path)

    def fault(self, identities: Iterable[str], seen: Accesses) -> str:
        for path in sorted((seen.opened - seen.written) & self._versions.keys()):
            versions = self._versions[path]
            own = [versions[name] for name in identities if name in versions]
            other, step, *_ = next(reversed(versions.values()))
            with suppress(OSError):
                # What was only added to, as a log is, has lost nothing.
                if own and own[-1][0] is not other and digest(path, own[-1][2]) != own[-1][3]:
                    return f"{path.name}: {overwritten(own[-1][0], other, step)}"
        return ""


def shared_folders(jobs: Iterable[Job], environment: Mapping[str, str]) -> Iterator[Path]:
    """Yields the folders outside the project in which builds and setups may write."""
    yield from (Path(os.path.expanduser(each)) for each in _PREFIXES)  # noqa: PTH111
    steps = {step for job in jobs for kind in ("build", "setup") for step in job.steps[kind]}
    words = {Template(w).safe_substitute(environment) for step in steps for w in words_in(step)}
    for name in {name for word in words for name in _ABSOLUTE.findall(word)}:
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (the user may not exist)
        yield from islice(filter(os.path.isdir, path.parents), 1)  # It tells of new folders.
        yield from islice(tree(path), _FOLDERS_IN_A_PREFIX)
