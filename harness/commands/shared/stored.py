"""The result of a stored experiment."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness import settings, store
from harness.direction import directed, meant_by_option
from harness.errors import UsageError
from harness.measure.search import schedule_of
from harness.model import Design, Direction, Experiment, Run
from harness.names import one_of
from harness.profiles.explanation import stored_in
from harness.report.verdict.context import Context
from harness.report.verdict.result import VerdictResult
from harness.stopping.states import State, outcome_of, state_of
from harness.tracks import tracks_of


def result_of(
    state: State, experiment: Experiment, folder: Path, *, interrupted: bool = False
) -> VerdictResult:
    unfinished = schedule_of(state).next() is not None
    context = Context(experiment, folder, interrupted, unfinished, caveats=experiment.caveats)
    outcome = outcome_of(state)
    if any(each.code == "together" for each in experiment.caveats):  # It has been tried.
        untried = [each for each in outcome.caveats if each.code != "try-together"]
        outcome = replace(outcome, caveats=untried)
    return VerdictResult(outcome, replace(context, explanations=stored_in(folder, outcome)))


def reanalyse(
    folder: Path,
    decision: dict[str, Any],
    *,
    paired: bool | None,
    baseline: str | None,
    metric: Sequence[str],
    better: Direction | None = None,
) -> VerdictResult:
    """The stored runs, decided again with whatever is given here in place of what was stored."""
    experiment, runs = store.load(folder)
    stored = experiment.design
    if paired and not stored.paired:
        raise UsageError(f"{folder}: these runs were not made in pairs")
    if paired is False:
        decision = decision | {"design": "unpaired", "rank": False}
    if baseline is not None:
        decision = decision | {"baseline": baseline, "rank": False}
    design = settings.redecided(stored, decision)
    if metric:
        design = replace(
            design, decide_on=tuple(one_of(m, _metrics(runs), "metric") for m in metric)
        )
    if better:
        design = _with_better(design, runs, better)
    result = result_of(state_of(design, runs), experiment, folder)
    if design != stored:  # Whether the experiment ran to its end is a matter of its own design.
        unfinished = schedule_of(state_of(stored, runs)).next() is not None
        result.context = replace(result.context, unfinished=unfinished)
    return result


def _with_better(design: Design, runs: Sequence[Run], better: Direction) -> Design:
    meant = meant_by_option(each.metric for each in tracks_of(design, runs) if each.decides)
    metrics = {metric.name: metric for metric in design.metrics}
    metrics |= {metric.name: directed(metric, better) for metric in meant}
    return replace(design, metrics=tuple(metrics.values()))


def _metrics(runs: Sequence[Run]) -> list[str]:
    names = {name for run in runs for name in run.metrics}
    return sorted(names | {reading.metric for run in runs for reading in run.readings})
