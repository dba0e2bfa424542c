"""Which files are opened and written in some folders, by any process. It needs Linux's inotify."""

import os
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from pathlib import Path

# For each tree, nearest first. Older kernels allow a user 8,192 in all, and editors take some.
_MOST_FOLDERS = 2000
_NEAREST = 200  # Folders, which reach build/ and target/release in a few milliseconds.
_SECONDS_BETWEEN_READS = 0.05  # The queue holds 16,384 events.


@dataclass
class Accesses:
    opened: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)


class FileWatch:
    """It is `complete` while it has missed nothing in the folders that it was given."""

    def __init__(self) -> None:
        self.complete = False
        self._folders: dict[int, Path] = {}
        self._seen = Accesses()
        self._inotify = None
        if sys.platform == "linux":
            from inotify_simple import INotify, flags

            self._flags = flags
            self._wanted = flags.OPEN | flags.CLOSE_WRITE | flags.MOVED_TO | flags.CREATE
            with suppress(OSError):
                self._inotify, self.complete = INotify(), True

    def add(self, folders: Iterable[Path]) -> None:
        for count, folder in enumerate(folders if self._inotify else ()):
            assert self._inotify
            try:
                if count >= _MOST_FOLDERS:
                    raise OSError("too many folders")
                self._folders.setdefault(self._inotify.add_watch(folder, self._wanted), folder)
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            except OSError:
                self.complete = False
                return

    def collect(self) -> None:
        """Reads the kernel's queue of events. It is short, so call this now and then."""
        for event in self._inotify.read(timeout=0) if self._inotify else ():
            if event.mask & self._flags.Q_OVERFLOW:
                self.complete = False
            elif folder := self._folders.get(event.wd):
                path = folder / event.name
                if event.mask & self._flags.OPEN:
                    self._seen.opened.add(path)
                elif not event.mask & self._flags.ISDIR:
                    self._seen.written.add(path)
                else:  # A new folder, such as __pycache__, which may hold files already.
                    self.add(made := list(islice(tree(path), _MOST_FOLDERS)))
                    self._seen.written.update(each for new in made for each in new.glob("*"))

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Collects in the background, during a step that may open any number of files."""
        done = threading.Event()

        def keep_up() -> None:
            while not done.wait(_SECONDS_BETWEEN_READS):
                self.collect()

        (reader := threading.Thread(target=keep_up)).start()
        try:
            yield
        finally:
            done.set()
            reader.join()

    def take(self) -> Accesses:
        """Returns the accesses since the last call."""
        self.collect()
        seen, self._seen = self._seen, Accesses()
        return seen

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify = None


def tree(root: Path, skipped: Callable[[Path], bool] = lambda folder: False) -> Iterator[Path]:
    """The folder and those in it, nearest first. Of a git repository's own, only the top."""
    queue = deque([root])
    while queue:
        yield (folder := queue.popleft())
        with suppress(OSError), os.scandir(folder) as entries:
            inner = (Path(each) for each in entries if each.is_dir(follow_symlinks=False))
            queue.extend(filterfalse(skipped, inner) if folder.name != ".git" else ())


def nearest_folders(project: Path) -> Iterator[Path]:
    return islice(tree(project, is_installed), _NEAREST)


def is_installed(folder: Path) -> bool:
    """Does it hold what the project has installed, and not what it has written or built?"""
    return bool(re.fullmatch(r"\..+|node_modules|v?env\d*|vendor|site-packages", folder.name))
