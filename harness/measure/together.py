"""Whether variants may share one core at the same time, as runs made alone show.

Two programs that take turns on a core meet the same drift, so their CPU times differ by little but
their code (Bulej et al., "Duet benchmarking", ICPE 2020, use two cores to the same end). That holds
only for single threads that compute, and that do not push each other out of the cache.
"""

from collections.abc import Callable, Iterable, Sequence
from statistics import median

from harness.measure.schedule import Replication, Slot, derive_seed
from harness.model import Run
from harness.spec.workload import Workload
from harness.units import format_percent

_ROUNDS = 3  # Each is one replication alone and one together. Noise seldom spoils all three.
_SLOWED = 0.04  # Twice the drift between two runs. Programs that live in the cache lose far more.

Measure = Callable[[Replication], Sequence[Run]]


def obstacle_in_spec(workload: Workload) -> str:
    """Why the runs cannot overlap, or nothing."""
    if any(job.steps["prepare"] or job.steps["conclude"] or job.serve for job in workload.jobs):
        return "`prepare`, `conclude` and `serve` need one run at a time"
    if any(job.parse for job in workload.jobs) or workload.printed_metrics:
        return "a program's own clock would count the other's time"
    if not set(workload.design.decide_on) <= {"wall", "cpu", "user"}:
        return "it only measures CPU time"
    if len(workload.design.variants) < 2:
        return "there is only one variant"
    return ""


def obstacle_in_runs(benchmark: str, variants: Sequence[str], alone: Measure, both: Measure) -> str:
    """Why these variants do not qualify, or nothing. The first round only warms up."""
    seed = derive_seed("together", benchmark)
    slots = tuple(
        Slot(benchmark, -1, name, place, seed, len(variants), 0, warmup=True)
        for place, name in enumerate(variants)
    )
    alone(slots)
    apart: list[Run] = []
    shared: list[Run] = []
    for _ in range(_ROUNDS):
        apart += alone(slots)
        if failed := next((run for run in apart if run.status != "ok"), None):
            return f"{failed.variant} failed"
        if not (why := _first(_unfit(name, apart) for name in variants)):
            shared += both(slots)
            if not (why := _first(_slowed(name, apart, shared) for name in variants)):
                break
    return why


def _first(reasons: Iterable[str]) -> str:
    return next(filter(None, reasons), "")


def _unfit(name: str, apart: Sequence[Run]) -> str:
    own = [run for run in apart if run.variant == name]
    if not all(run.one_thread for run in own):
        return f"{name} has several threads or processes"
    if not any(run.computes for run in own):
        idle = 1 - own[-1].metrics["cpu"] / own[-1].own_time
        return f"{name} sleeps or waits for {format_percent(idle)} of its time"
    return ""


def _slowed(name: str, apart: Sequence[Run], shared: Sequence[Run]) -> str:
    if failed := next((run for run in shared if run.status != "ok"), None):
        return f"{failed.variant} failed beside the other: {failed.message.splitlines()[0]}"
    alone, beside = (
        [run.metrics["cpu"] for run in runs if run.variant == name] for runs in (apart, shared)
    )
    # Each against its own round's, since a machine can drift by more than this between rounds.
    loss = median(new / old - 1 for old, new in zip(alone[-len(beside) :], beside, strict=True))
    if loss > _SLOWED:
        return f"{name} takes {format_percent(loss)} more CPU time beside the other than alone"
    return ""
