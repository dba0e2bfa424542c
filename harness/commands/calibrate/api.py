"""This is the Python call `harness.calibrate`."""

import random
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from harness import settings, store
from harness.commands.calibrate.calibration import Calibration, score_gate
from harness.commands.calibrate.page import page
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

RECORDING_SECONDS = 10.0  # This is long enough to catch some drift, and short enough to wait for.
_FEWEST_RECORDED = 30  # With fewer runs, every replay would meet the same few values.
_MOST_RECORDED = 2000  # This is several times what one replay can use.
_MOST_REPLAYED = 300  # Replications. A longer experiment sees drift that the recording has not.
_FEWEST_TRIALS = 10  # A share of fewer replays says next to nothing.


@dataclass(repr=False)
class CalibrateResult(Result):
    calibration: Calibration
    folder: Path

    def document(self, *, detailed: bool = False) -> Document:
        return page(self.calibration, self.folder, detailed)

    def data(self) -> Any:
        return self.calibration


def calibrate(
    target: Target,
    *,
    trials: int = 100,
    out: str | PathLike[str] | None = None,
    watcher: Watcher | None = None,
    **options: Any,
) -> CalibrateResult:
    """Record the baseline's noise, and replay it with planted slowdowns through the stopping rule.

    `target` is a spec, a command, or the folder of an earlier recording. `budget` is what the gate
    may spend on one benchmark, and `replications` is how many pairs of runs to record.
    """
    watcher, trials = watcher or Watcher(), at_least(_FEWEST_TRIALS, trials, "trials")
    decision = settings.take(options, settings.DECIDING)
    limits = settings.take(options, ["budget", "replications"])
    seconds, pairs = limits.get("budget"), limits.get("replications")
    is_path = isinstance(target, PathLike) or (isinstance(target, str) and " " not in target)
    folder = experiment_folder(str(target)) if is_path else None
    if folder is None:
        given = SpecInput.of([target])
        seconds = seconds or given.workload(options).design.budget
        folder = _record(given, options | decision, seconds, pairs, out, watcher)
    experiment, runs = store.load(folder)
    stored = settings.redecided(experiment.design, decision)
    subject, tracks = next(each for each in tracks_of(stored, runs).items() if each[0].decides)
    recording = [(value, run.elapsed) for run, value in tracks[stored.variants[0]].values()]
    if len(recording) < _FEWEST_RECORDED or min(value for value, _ in recording) <= 0:
        raise UsageError(f"calibrating takes {_FEWEST_RECORDED} runs, each with a value above zero")
    margin = decision_for(stored, subject, fixed_count=False).margin
    gate = Design(
        ("baseline", "candidate"),
        seed=0,
        metrics=(replace(subject.metric, margin=None),),
        decide_on=(subject.metric.name,),
        decision=replace(stored.decision, precision=None, margin=margin),
        max_replications=_MOST_REPLAYED,
        budget=seconds or DEFAULT_SECONDS,
        warmup=0,
    )
    watcher.announce(f"replaying {len(recording):,} runs with planted slowdowns")
    rng = random.Random(options.get("seed", stored.seed))
    return CalibrateResult(score_gate(recording, gate, trials, rng), folder)


def _record(
    given: SpecInput,
    options: dict[str, Any],
    seconds: float | None,
    pairs: int | None,
    out: str | PathLike[str] | None,
    watcher: Watcher,
) -> Path:
    workload = given.workload(options)
    source = baseline_alone(overlaid(given.source, options), workload.jobs[0])
    # No interval is ever this narrow, so the time or the count ends it.
    limits: dict[str, Any] = {"precision": 1e-12, "budget": min(seconds or 60, RECORDING_SECONDS)}
    limits |= {"min_replications": _FEWEST_RECORDED, "max_replications": _MOST_RECORDED}
    limits["replications"] = max(2 * pairs, _FEWEST_RECORDED) if pairs else "auto"
    out = out or new_folder(results_of(f"calibrate-{given.name(workload)}"))
    watcher.announce(f"recording the noise of {workload.jobs[0].variant}")
    result = start(SpecInput(source, None, given.folder), limits, out, Session(watcher))
    if result.context.interrupted:
        raise KeyboardInterrupt
    for failed in result.comparisons:
        raise HarnessError(failed.caveats[0].message)
    return Path(out)
