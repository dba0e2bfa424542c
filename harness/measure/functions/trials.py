"""One benchmark in one process of each variant: from the fork and the setup to the teardown."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.measure.builds.cache import folder_name
from harness.measure.functions.catalogue import Case
from harness.measure.functions.interpreter import Failure
from harness.measure.functions.pace import Batch
from harness.measure.functions.workers import TIMEOUT, Worker, start_all
from harness.measure.schedule import Slot


@dataclass(eq=False)
class Trial:
    """After a failure it asks for nothing more, so the other variants simply go on."""

    slot: Slot
    worker: Worker
    case: Case
    timeout: float
    failure: Failure | None = None
    settings: dict[str, float] = field(default_factory=dict)  # Its attributes after the setup.

    @property
    def folder(self) -> Path:
        """asv's benchmarks run in an empty folder, where `setup_cache` may leave files."""
        invocation = self.worker.invocation
        if not self.case.cache and (self.case.kind == "bench" or invocation.job.cwd):
            return Path(invocation.launch.cwd)
        (folder := self.worker.folder / folder_name(self.case.cache)).mkdir(exist_ok=True)
        return folder

    def ask(self, *request: object) -> None:
        if not self.failure:
            self.worker.interpreter.ask(*request)

    def receive(self, more_seconds: float = 0.0) -> Any:
        """Returns the answer, or None after a failure. The process is paused until the next."""
        if self.failure:
            return None
        try:
            return self.worker.interpreter.receive(self.timeout + more_seconds)
        except Failure as failure:
            self.failure = failure
            return None
        finally:
            self.worker.interpreter.pause()

    def batches(self, calls: int, more_seconds: float = 0.0) -> list[Batch]:
        """Receives the answer to `time`."""
        return [Batch(calls, *times) for times in self.receive(more_seconds) or ()]


def ask_all(trials: Sequence[Trial], *request: object, more_seconds: float = 0.0) -> list[Any]:
    for trial in trials:
        trial.ask(*request)
    return [trial.receive(more_seconds) for trial in trials]


@contextmanager
def set_up(trials: Sequence[Trial], between_setups: int) -> Iterator[None]:
    """Nothing is timed during setups and teardowns, so they go on side by side."""
    for trial in trials:
        if trial.case.cache and not trial.failure:
            trial.failure = _cache_failure(trial)
    with _forked(trials):
        for trial, settings in zip(trials, ask_all(trials, "set_up", between_setups), strict=True):
            trial.settings = settings or {}
        yield


def _cache_failure(trial: Trial) -> Failure | None:
    """`setup_cache` runs once for each variant, in a process of its own."""
    caches = trial.worker.caches
    if trial.case.cache not in caches:
        seconds = max(trial.case.cache_timeout, trial.timeout)
        maker = Trial(trial.slot, trial.worker, trial.case, seconds)
        with _forked([maker]):
            ask_all([maker], "make_cache")
        caches[trial.case.cache] = maker.failure
    return caches[trial.case.cache]


@contextmanager
def _forked(trials: Sequence[Trial]) -> Iterator[None]:
    live = [trial for trial in trials if not trial.failure]
    for trial in live:
        trial.worker.interpreter.await_end(TIMEOUT)
    start_all({t.worker: t.slot for t in live if not t.worker.interpreter.is_running})
    for trial in live:
        trial.failure = trial.worker.failure
        if not trial.failure:
            trial.worker.interpreter.begin(trial.case.key, trial.folder, trial.slot.seed)
    for trial in live:
        trial.worker.interpreter.child = trial.receive(TIMEOUT) or 0
    yield
    # One that has raised is torn down too, and keeps that first failure.
    first: Mapping[Trial, Failure | None] = {trial: trial.failure for trial in live}
    alive = [trial for trial in live if trial.worker.interpreter.child]
    for trial in alive:
        trial.failure = None
    ask_all(alive, "tear_down")
    for trial in alive:
        trial.failure = first[trial] or trial.failure
        trial.worker.interpreter.end()
