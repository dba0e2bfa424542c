"""`harness.calibrate`."""

import random
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from harness import settings, store
from harness.commands.calibrate.calibration import Calibration, Replay, score_gate
from harness.commands.calibrate.page import page
from harness.commands.calibrate.replay import replay
from harness.commands.run.api import new_folder, results_of, start
from harness.commands.shared.arguments import at_least
from harness.commands.shared.session import Session
from harness.commands.shared.sources import experiment_folder
from harness.errors import HarnessError, UsageError
from harness.measure.recording import Watcher
from harness.model import Design
from harness.report.document import Document
from harness.report.result import Result
from harness.spec.input import SpecInput, Target
from harness.spec.overrides import baseline_alone, overlaid
from harness.stopping.budget import DEFAULT_SECONDS
from harness.stopping.sequential import decision_for
from harness.tracks import tracks_of
from harness.units import parse_duration

RECORDING_SECONDS = 10.0
_FEWEST_RECORDED = 30
_MOST_RECORDED = 2000
_MOST_REPLAYED = 300  # Replications. A longer experiment sees drift that the recording has not.


@dataclass(repr=False)
class Calibrated(Result):
    calibration: Calibration
    folder: Path

    def document(self, *, detailed: bool = False) -> Document:
        return page(self.calibration, self.folder, detailed)

    def data(self) -> Any:
        return self.calibration


def calibrate(
    target: Target,
    *,
    budget: str | float | None = None,
    replications: int | str = "auto",
    trials: int = 100,
    out: str | PathLike[str] | None = None,
    watcher: Watcher | None = None,
    **options: Any,
) -> Calibrated:
    """Record the baseline's noise, and replay it with planted slowdowns through the stopping rule.

    `target` is a spec, a command, or the folder of an earlier recording. `budget` is what the gate
    may spend on one benchmark, and `replications` is how many pairs of runs to record.
    """
    watcher, trials = watcher or Watcher(), at_least(10, trials, "trials")
    decision = settings.take(options, settings.DECIDING)
    seconds = None if budget is None else parse_duration(budget)
    is_path = isinstance(target, PathLike) or (isinstance(target, str) and " " not in target)
    folder = experiment_folder(str(target)) if is_path else None
    if folder is None:
        given = SpecInput.of([target])
        seconds = seconds or given.workload(options).design.budget
        folder = _record(given, options | decision, seconds, replications, out, watcher)
    experiment, runs = store.load(folder)
    stored = settings.redecided(experiment.design, decision)
    subject, tracks = next(each for each in tracks_of(stored, runs).items() if each[0].decides)
    tape = [(value, run.elapsed) for run, value in tracks[stored.variants[0]].values()]
    if len(tape) < _FEWEST_RECORDED or min(value for value, _ in tape) <= 0:
        raise UsageError(f"calibrating takes {_FEWEST_RECORDED} runs, each with a value above zero")
    gate = replace(
        stored.decision,
        precision=None,
        margin=decision_for(stored, subject, fixed_count=False).margin,
    )
    metric, seconds = replace(subject.metric, margin=None), seconds or DEFAULT_SECONDS
    design = Design(
        (),
        0,
        ("",),
        (metric,),
        (metric.name,),
        max_replications=_MOST_REPLAYED,
        budget=seconds,
        warmup=0,
    )
    rng = random.Random(options.get("seed", stored.seed))

    def play(margin: float, loss: float) -> Replay:
        return replay(
            tape, replace(design, decision=replace(gate, margin=margin)), min(loss, 0.9), rng
        )

    watcher.announce(f"replaying {len(tape):,} runs with planted slowdowns")
    noise = float(np.median(np.abs(np.diff(np.log([value for value, _ in tape])))))
    found = Calibration(
        metric,
        gate.margin,
        gate.confidence,
        seconds,
        _MOST_REPLAYED,
        len(tape),
        noise,
        trials,
        **score_gate(play, gate.margin, gate.confidence, trials),
    )
    return Calibrated(found, folder)


def _record(
    given: SpecInput,
    options: dict[str, Any],
    seconds: float | None,
    replications: int | str,
    out: str | PathLike[str] | None,
    watcher: Watcher,
) -> Path:
    workload = given.workload(options)
    source = baseline_alone(overlaid(given.source, options), workload.jobs[0])
    # No interval is ever this narrow, so the time or the count ends it.
    limits: dict[str, Any] = {"precision": 1e-12, "budget": min(seconds or 60, RECORDING_SECONDS)}
    limits |= {"min_replications": _FEWEST_RECORDED, "max_replications": _MOST_RECORDED}
    pairs = settings.take({"replications": replications})["replications"]
    limits["replications"] = max(2 * pairs, _FEWEST_RECORDED) if pairs else "auto"
    out = out or new_folder(results_of(f"calibrate-{given.name(workload)}"))
    watcher.announce(f"recording the noise of {workload.jobs[0].variant}")
    result = start(SpecInput(source, None, given.folder), limits, out, Session(watcher))
    if result.context.interrupted:
        raise KeyboardInterrupt
    for failed in result.comparisons:
        raise HarnessError(failed.caveats[0].message)
    return Path(out)
