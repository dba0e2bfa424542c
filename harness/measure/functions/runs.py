"""The counted part of a replication, once its processes are set up."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from harness.direction import good_direction
from harness.measure.functions.catalogue import Case
from harness.measure.functions.pace import Batch, Pace, shares, turns
from harness.measure.functions.trials import Trial
from harness.measure.services import Service
from harness.model import Direction, Reading
from harness.spec.python import FIRST_CALL, PEAK_MEMORY, VALUE
from harness.units import BYTES, base_unit

_SLACK = 3  # A request of many calls may take so many times what they should, beyond the timeout.
_STATED: dict[str, Direction] = {"lower": "lower", "higher": "higher"}

Outcomes = dict[Trial, dict[str, Any]]  # The fields of each `Run` that has not failed.


def measure_runs(
    group: Sequence[Trial],
    paces: Mapping[str, Pace],
    seconds: float,
    services: Mapping[str, Service],
) -> Outcomes:
    """Timed runs take about so many `seconds` each."""
    timed = {t.slot.variant: t for t in group if t.case.is_timed and not t.failure}
    found = _in_turns(timed, paces, seconds, services) if timed else {}
    for trial in group:
        if not trial.case.is_timed:
            _give_turn(trial, services)
            trial.ask("value")
            if (value := trial.receive()) is not None:
                found[trial] = _figure(trial.case, value)
    return found


def _in_turns(
    trials: Mapping[str, Trial],
    paces: Mapping[str, Pace],
    seconds: float,
    services: Mapping[str, Service],
) -> Outcomes:
    seed = next(iter(trials.values())).slot.seed
    planned = shares(paces, seconds, seed)

    def batch(variant: str, calls: int) -> list[Batch]:
        _give_turn(trial := trials[variant], services)
        trial.ask("time", calls, 1, _home_core(trial.worker.invocation.job.cpus))
        return trial.batches(calls, _SLACK * (calls - 1) * paces[variant].seconds)

    firsts = {variant: batch(variant, 1) for variant in trials if planned[variant].warm_up}
    for variant in trials:
        if planned[variant].warm_up > 1:
            batch(variant, planned[variant].warm_up - 1)
    batches: dict[str, list[Batch]] = defaultdict(list)
    for variant, calls in turns({variant: planned[variant] for variant in trials}, seed):
        batches[variant] += batch(variant, calls)
    return {
        trial: _times(Batch.total(batches[variant]), firsts.get(variant, []))
        for variant, trial in trials.items()
        if not trial.failure
    }


def _give_turn(trial: Trial, services: Mapping[str, Service]) -> None:
    """Only the variant's own servers run."""
    invocation = trial.worker.invocation
    for owner, service in services.items():
        if owner in (invocation.setup, invocation.server):
            service.resume()
        else:
            service.pause()


def _home_core(cpus: Sequence[int]) -> int | None:
    """The last one, since the first tends to serve the interrupts."""
    return max(cpus or os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None


def _times(total: Batch, first: Sequence[Batch]) -> dict[str, Any]:
    metrics = {name: getattr(total, name) / total.calls for name in ("wall", "cpu", "waited")}
    metrics |= {FIRST_CALL.name: first[0].own} if first else {}
    return {"metrics": metrics, "one_thread": total.one_thread, "width": float(total.one_thread)}


def _figure(case: Case, value: float) -> dict[str, Any]:
    if case.kind in ("peakmem", "timeraw"):
        return {"metrics": {PEAK_MEMORY.name if case.kind == "peakmem" else "wall": value}}
    factor, unit = base_unit(BYTES if case.kind == "mem" else case.unit)
    # Where nothing says which way is better, asv takes a rise for a regression.
    subject = case.name.rpartition(".")[2].partition("_")[2]
    better = _STATED.get(case.better) or good_direction(subject, unit) or "lower"
    return {"readings": (Reading("", VALUE, unit, better, True, factor * value),)}
