"""Replications spread over the workers of a dask scheduler, each whole on one host."""

import platform
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import distributed

import harness
from harness.errors import HarnessError, UsageError
from harness.measure.builds import snapshots
from harness.measure.cluster.worker import Readiness, Worker, WorkerTask, await_close, close_worker
from harness.measure.recording import Survey
from harness.measure.schedule import Replication
from harness.model import Caveat, Run
from harness.names import distinct
from harness.spec.workload import Workload

_CONNECT_SECONDS = 15  # A scheduler that was just started is up within this.
_POLL_SECONDS = 0.5  # How soon a lost worker or Ctrl-C is noticed.
_AHEAD = 2  # Replications a worker holds, so that it never waits for the next.


class _LostError(Exception):
    pass


@dataclass(eq=False)
class _Connection:
    address: str
    host: str
    actor: Any
    busy: Any  # A running task. The scheduler sees no calls of actors, and would close as idle.
    calls: list[Any] = field(default_factory=list)

    @property
    def load(self) -> int:
        self.calls = [call for call in self.calls if not call.done()]
        return len(self.calls)


class Cluster:
    def __init__(
        self,
        address: str,
        workload: Workload,
        commits: Mapping[str, str],
        stack: ExitStack,
        announce: Callable[[str], None],
        share_hosts: bool,
    ) -> None:
        self._announce = announce
        self._client = stack.enter_context(_connect(address))
        assignment = WorkerTask(
            secrets.token_hex(8),
            harness.__version__,
            workload.source.data,
            workload.source.name,
            str(workload.folder),
            workload.design,
            commits,
            share_hosts,
        )
        stack.callback(self._close, assignment.token)
        self._workers = [
            self._open(assignment, worker, host)
            for worker, host in self._hosts(share_hosts).items()
        ]
        announce(f"building on {', '.join(worker.host for worker in self._workers)}")
        ready: dict[str, Readiness] = {}
        uncommitted = {
            each: files for each in commits.values() if (files := snapshots.export(each))
        }
        calls = {worker: worker.actor.prepare(uncommitted) for worker in self._workers}
        for worker, call in calls.items():
            with suppress(_LostError):
                ready[worker.host] = self._wait(worker, call)
        first, found = next(iter(ready.items()))
        for host, each in ready.items():
            if each.scripts != found.scripts:
                raise UsageError(f"the scripts on {host} differ from those on {first}; sync them")
        self.programs = found.programs
        self.caveats: list[Caveat] = [caveat for each in ready.values() for caveat in each.caveats]
        self.facts = {
            f"{host}: {name}": value
            for host, each in ready.items()
            for name, value in each.facts.items()
        }

    @property
    def capacity(self) -> int:
        return _AHEAD * len(self._workers)

    def survey(self) -> Survey:
        while True:
            with suppress(_LostError):
                worker = self._workers[0]
                return Survey(*self._wait(worker, worker.actor.survey()))

    def submit(self, replication: Replication) -> Iterator[Run]:
        return self._collect(replication, *self._start(replication))

    def _start(self, replication: Replication) -> tuple[_Connection, Any]:
        worker = min(self._workers, key=lambda each: each.load)
        try:
            call = worker.actor.measure(replication)
        except (RuntimeError, ValueError):  # Dask's word for an actor whose worker is gone.
            self._lose(worker)
            return self._start(replication)
        worker.calls.append(call)
        return worker, call

    def _collect(self, replication: Replication, worker: _Connection, call: Any) -> Iterator[Run]:
        while True:
            try:
                yield from self._wait(worker, call)
                return
            except _LostError:
                worker, call = self._start(replication)

    def _wait(self, worker: _Connection, call: Any) -> Any:
        while True:
            try:
                return call.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                if worker in self._workers and worker.address in self._living():
                    continue
            except (OSError, distributed.CancelledError):
                pass
            self._lose(worker)
            raise _LostError

    def _lose(self, worker: _Connection) -> None:
        if worker in self._workers:
            self._workers.remove(worker)
            self._announce(f"lost {worker.host}; its replications go to the others")
        if not self._workers:
            raise HarnessError(
                "the workers or their scheduler are lost."
                " The runs so far are kept for `harness resume --cluster`"
            )

    def _living(self) -> Mapping[str, int]:
        try:
            living: Mapping[str, int] = self._client.nthreads()
        except (OSError, RuntimeError):
            return {}
        return living

    def _hosts(self, share: bool) -> dict[str, str]:
        """By worker. Unless hosts may be shared, one worker of each is used."""
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise UsageError(
                "the scheduler has no worker; start some with `dask worker`"
            ) from error
        names = dict(sorted(self._client.run(platform.node).items()))
        if not share:
            names = {worker: host for host, worker in {h: w for w, h in names.items()}.items()}
        return dict(zip(names, distinct(names.values()), strict=True))

    def _open(self, assignment: WorkerTask, worker: str, host: str) -> _Connection:
        submit = partial(self._client.submit, workers=[worker], pure=False)
        actor = submit(Worker, assignment, host, actor=True).result()
        return _Connection(worker, host, actor, submit(await_close, assignment.token))

    def _close(self, token: str) -> None:
        with suppress(OSError, RuntimeError):
            self._client.run(close_worker, token, on_error="ignore")


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"no dask scheduler answers at {address}: {error}") from error
