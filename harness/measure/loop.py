"""The one loop behind commands, Python callables, bisection and clusters."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Protocol

from harness.measure.schedule import Replication, Schedule
from harness.measure.search import SearchSchedule
from harness.model import Run


class Executor(Protocol):
    @property
    def capacity(self) -> int:
        """The number of replications that it can work on at once."""

    def submit(self, replication: Replication) -> Iterable[Run]:
        """Its runs, each as it ends. Nothing need happen until they are asked for."""


def measure(
    schedule: Schedule | SearchSchedule,
    executor: Executor,
    on_run: Callable[[Run], None] = lambda run: None,
    on_replication: Callable[[], None] = lambda: None,
) -> None:
    """Run until the state has enough.

    Replications count in their planned order, not as they finish: the quick ones finish first.
    """
    under_way: deque[tuple[Replication, Iterable[Run]]] = deque()
    while True:
        started_ahead = bool(under_way)
        while len(under_way) < executor.capacity and (replication := schedule.next()):
            under_way.append((replication, executor.submit(replication)))
        if not under_way:
            return
        replication, pending = under_way.popleft()
        if started_ahead and not schedule.wants(replication):
            continue
        runs = []
        for run in pending:
            on_run(run)
            runs.append(run)
        schedule.state.add(runs)
        on_replication()
