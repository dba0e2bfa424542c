"""One session of an experiment: measure what is left, and store each run as it ends."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from harness.measure.host import HostWatch
from harness.measure.loop import Executor, measure
from harness.measure.schedule import Replication
from harness.measure.search import schedule_of
from harness.model import INSTRUCTIONS, Caveat, Design, Run
from harness.stopping.experiment import ExperimentState
from harness.stopping.states import State, ordinary_of
from harness.store import Store


class Survey(NamedTuple):
    """What the first, uncounted runs have shown."""

    absent: tuple[tuple[str, str], ...]
    apart_because: str = ""  # Why runs that were to be together cannot be.
    design: Design | None = None  # With the benchmarks that importing has shown.


class Machines(Executor, Protocol):
    """This machine or a cluster, with the workload built and set up."""

    @property
    def programs(self) -> Mapping[str, str]: ...

    @property
    def caveats(self) -> Sequence[Caveat]: ...

    @property
    def facts(self) -> Mapping[str, object]:
        """What is known about the other hosts that measure."""

    def survey(self) -> Survey: ...


@dataclass(frozen=True)
class Watcher:
    """The callbacks for showing progress. They are called only between runs."""

    announce: Callable[[str], None] = lambda activity: None
    update: Callable[[ExperimentState], None] = lambda state: None


class _SameUnits:
    """Fails a run whose printed figure is in another kind of unit than the earlier ones."""

    def __init__(self, machines: Machines, past: Sequence[Run]) -> None:
        self._machines = machines
        self._units = {(run.benchmark, k): unit for run in past for k, unit in run.units.items()}

    @property
    def capacity(self) -> int:
        return self._machines.capacity

    def submit(self, replication: Replication) -> Iterator[Run]:
        return map(self._vetted, self._machines.submit(replication))

    def _vetted(self, run: Run) -> Run:
        for name, unit in run.units.items():
            if (known := self._units.setdefault((run.benchmark, name), unit)) != unit:
                message = f"{name} is in {unit or 'no unit'} here, but was in {known or 'none'}"
                return replace(run, status="failed", message=message, units={})
        return run


def measure_and_store(
    state: State, past: Sequence[Run], machines: Machines, store: Store, watcher: Watcher
) -> list[Caveat]:
    """Returns what was noticed about this machine meanwhile."""
    watch, cpu = HostWatch(), 0.0

    def keep(run: Run) -> None:
        nonlocal cpu
        store.append(run)
        cpu += run.metrics.get("cpu", 0.0)
        if state.design.counter and INSTRUCTIONS in run.metrics:  # The counting was our load too.
            cpu += run.elapsed - run.metrics["wall"]

    def update() -> None:
        if ordinary := ordinary_of(state):
            watcher.update(ordinary)

    schedule = schedule_of(state, past, watcher.announce)
    watcher.announce("measuring")
    measure(schedule, _SameUnits(machines, past), keep, update)
    return watch.caveats(cpu)
