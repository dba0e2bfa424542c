"""Many builds at once, where they keep out of each other's way.

`make` in the project's own folder would mix the objects of two builds without a word. So builds run
one at a time, and are watched, until two have succeeded without writing the same file.
"""

import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue

from harness.files import digest
from harness.measure.checks.file_watch import FileWatch, is_installed, tree
from harness.measure.steps import Steps

Task = Callable[[Steps], bool]  # It builds with these steps, and tells whether it has succeeded.
_SECONDS_BETWEEN_LOOKS = 0.02


class ParallelBuilds:
    """`folders` are those in which a build is expected to write, beside its own."""

    def __init__(
        self,
        jobs: int | None,
        folders: Callable[[], Iterable[Path]],
        environment: Mapping[str, str],
        scratch: Path,
        announce: Callable[[str], None],
    ) -> None:
        self._jobs, self._folders = jobs, folders
        self._environment, self._scratch, self._announce = environment, scratch, announce
        self._visited: set[Path] = set()  # The working folders of the builds' processes.
        self._first: dict[Path, tuple[int, str] | None] | None = None  # What one build wrote.
        self.obstacle = ""

    def run(self, tasks: Sequence[Task]) -> None:
        """It returns once all have ended, and nothing that they started is left."""
        waiting = deque(tasks)
        while waiting and self._jobs is None:
            self._watch(waiting.popleft())
        if waiting:
            with self._pool(min(self._jobs or 1, len(waiting))) as (pool, start):
                list(pool.map(start, waiting))

    @contextmanager
    def _pool(self, size: int) -> Iterator[tuple[ThreadPoolExecutor, Callable[[Task], bool]]]:
        idle: SimpleQueue[Steps] = SimpleQueue()

        def start(task: Task) -> bool:
            steps = idle.get()
            try:
                return task(steps)
            finally:
                idle.put(steps)

        # On an interrupt, the queue is emptied, the builds are killed, and so the threads end.
        with ThreadPoolExecutor(size) as pool, ExitStack() as stack:
            for _ in range(size):
                logs = Path(tempfile.mkdtemp(dir=self._scratch))
                idle.put(Steps(self._environment, logs, stack, self._announce))
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            yield pool, start

    def _watch(self, task: Task) -> None:
        with ExitStack() as stack:
            files = FileWatch()
            stack.callback(files.close)
            files.add(self._folders())
            for folder in self._visited:
                files.add(tree(folder, is_installed))
            with self._pool(1) as (pool, start):
                building = pool.submit(start, task)
                while wait([building], _SECONDS_BETWEEN_LOOKS).not_done:
                    for folder in self._working_folders() - self._visited:
                        self._visited.add(folder)
                        files.add(tree(folder, is_installed))
                    files.collect()
            written = {each for each in files.take().written if self._scratch not in each.parents}
        if not files.complete:
            self._jobs, self.obstacle = 1, "not all the files that they write could be watched"
        elif building.result() and self._first is None:
            self._first = {path: _version(path) for path in written}
        elif building.result() and self._first is not None:
            shared = sorted(p for p in written & self._first.keys() if not _grew(p, self._first[p]))
            self._jobs = 1 if shared else _cores()
            self.obstacle = f"each writes {shared[0].name}, outside {{build}}" if shared else ""
        building.result()

    def _working_folders(self) -> set[Path]:
        """A script may change into the sources' folder, which no word of the spec then names."""
        import psutil

        found = set()
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.ppid() != os.getpid():  # Our launchers stay in our own folder.
                    found.add(Path(process.cwd()))
        return {each for each in found if each.is_absolute() and self._scratch not in each.parents}


def _cores() -> int:
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return len(cores) or os.cpu_count() or 1


def _version(path: Path) -> tuple[int, str] | None:
    with suppress(OSError):
        return path.stat().st_size, digest(path)
    return None


def _grew(path: Path, before: tuple[int, str] | None) -> bool:
    """Was it only added to, as a log is?"""
    now = _version(path)
    return bool(before and now and now[0] > before[0] and digest(path, before[0]) == before[1])
