"""A runner on a cluster's worker."""

import asyncio
import fcntl
import os
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import dask.config
import distributed

import harness
from harness.errors import HarnessError, UsageError
from harness.measure.builds import snapshots
from harness.measure.host import host_facts
from harness.measure.recording import Survey
from harness.measure.runner import Runner
from harness.measure.schedule import Replication
from harness.model import Caveat, Design, Run
from harness.spec.source import SpecSource
from harness.spec.workload import check_spec

_OPEN: dict[str, ExitStack] = {}
_CLOSED: dict[str, threading.Event] = {}


@dataclass(frozen=True)
class WorkerTask:
    token: str
    version: str
    spec: dict[str, Any]
    spec_name: str
    folder: str
    design: Design
    commits: Mapping[str, str]
    share_hosts: bool


@dataclass(frozen=True)
class Readiness:
    facts: Mapping[str, object]
    programs: Mapping[str, str]
    scripts: Mapping[str, str]
    caveats: tuple[Caveat, ...]


def users_environment() -> dict[str, str]:
    """The worker's environment without what dask set for itself, such as OMP_NUM_THREADS."""
    settings = (dask.config.get(f"distributed.nanny.{k}") for k in ("environ", "pre-spawn-environ"))
    dasks = {"PYTHONHASHSEED", *(name for each in settings for name in each)}
    return {k: v for k, v in os.environ.items() if k not in dasks and not k.startswith("DASK_")}


async def close_worker(token: str) -> None:
    """Also in the middle of a run, and without stalling the worker's own loop."""
    if stack := _OPEN.pop(token, None):
        await asyncio.to_thread(stack.close)


def await_close(token: str) -> None:
    """A task that lasts as long as the experiment, and takes no CPU time or worker's slot."""
    distributed.secede()
    if closed := _CLOSED.pop(token, None):
        closed.wait()


class Worker:
    """A dask actor: it stays on its worker, which calls one of its methods at a time."""

    def __init__(self, assignment: WorkerTask, host: str) -> None:
        self._assignment, self._host = assignment, host
        self._stack = _OPEN[assignment.token] = ExitStack()
        closed = _CLOSED[assignment.token] = threading.Event()
        self._stack.callback(closed.set)
        self._warm: set[tuple[str, str]] = set()  # By benchmark and variant.
        # When the harness is killed, the scheduler lets go of its actors.
        weakref.finalize(self, self._stack.close)

    def prepare(self, uncommitted: Mapping[str, Mapping[str, bytes]]) -> Readiness:
        """Builds and sets up. `uncommitted` has the files of each snapshot, by commit."""
        task = self._assignment
        if task.version != harness.__version__:
            raise UsageError(f"{self._host} has harness {harness.__version__}, not {task.version}")
        with self._turn():
            if not Path(task.folder).is_dir():
                raise UsageError(
                    f"{self._host} has no folder {task.folder}; copy or mount it there"
                )
            workload = check_spec(SpecSource(task.spec, task.spec_name), Path(task.folder))
            workload = replace(workload, design=task.design)
            for commit, files in uncommitted.items():
                snapshots.receive(commit, files)
            self._runner = runner = Runner(
                workload, task.commits, self._stack, environment=users_environment()
            )
            return Readiness(host_facts(), runner.programs, runner.scripts, tuple(runner.caveats))

    def survey(self) -> Survey:
        with self._turn():
            return self._runner.survey()

    def measure(self, replication: Replication) -> list[Run]:
        if self._assignment.token not in _OPEN:
            return []
        wanted = {(slot.benchmark, slot.variant) for slot in replication}
        with self._turn():
            # The stored warm-ups may have gone to another host.
            if wanted - self._warm and replication[0].replication >= 0:
                for _ in range(self._assignment.design.warmup):
                    list(
                        self._runner.submit(tuple(replace(s, replication=-1) for s in replication))
                    )
            self._warm |= wanted
            return [replace(run, host=self._host) for run in self._runner.submit(replication)]

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Keeps other experiments' workers off this host meanwhile."""
        try:
            with ExitStack() as held:
                if not self._assignment.share_hosts:
                    path = Path(tempfile.gettempdir(), f"harness-measuring-{os.getuid()}.lock")
                    fcntl.flock(held.enter_context(path.open("a")), fcntl.LOCK_EX)
                yield
        except OSError as error:  # Dask raises the same for a worker that is gone.
            raise HarnessError(f"on {self._host}: {error}") from error
